"""Brings a catalogue model onto this machine: a download, and for some a build."""

import shutil
import subprocess
import sys
from pathlib import Path

from engine.errors import ChainringError
from engine.models.catalogue import CatalogueModel
from engine.models.download import download, hub_url, partial_path, writing_alone
from engine.models.gguf_header import read_header
from engine.models.machine import require_disk_space, require_llama
from engine.models.progress import Progress, Report
from engine.models.publication import Publication
from engine.stop import StopToken

_DESCRIPTIONS = ("config.json", "tokenizer_config.json", "tokenizer.json")
_QUANTISED_SHARE = 0.4  # of the 16-bit size, at most


def fetch(model: CatalogueModel, stop: StopToken, report: Report) -> None:
    """Does nothing if the model is here and whole. A damaged copy is replaced."""
    require_llama(model.title)
    with writing_alone(model.path):
        if is_whole(model.path):
            return
        scratch = model.size + model.built_size if model.built_size else 0
        require_disk_space(model.workshop, model.size - downloaded_size(model) + scratch)
        url = hub_url(model.repository, model.file, model.revision)
        finished = download(url, model.workshop / model.file, stop, report, size=model.size, sha256=model.sha256)
        if model.built_size:
            for name in _DESCRIPTIONS:
                (model.workshop / name).unlink(missing_ok=True)  # they have no checksum, so a bad copy must not stay
                download(hub_url(model.repository, name, model.revision), model.workshop / name, stop)
            finished = build(model.title, model.workshop, model.workshop, stop, report)
        finished.replace(model.path)
        shutil.rmtree(model.workshop)


def discard(model: CatalogueModel) -> None:
    """Delete the model, and any unfinished download of it."""
    with writing_alone(model.path):
        model.path.unlink(missing_ok=True)
        shutil.rmtree(model.workshop, ignore_errors=True)


def downloaded_size(model: CatalogueModel) -> int:
    """Bytes that an unfinished attempt has left for the next."""
    file = model.workshop / model.file
    return _size(file) or _size(partial_path(file))


def build(
    title: str, weights: Path, workshop: Path, stop: StopToken, report: Report, adapter: Path | None = None
) -> Path:
    """Make a GGUF in `workshop` of the published model in the folder `weights`, with any LoRA adapter merged in."""
    unquantised, quantised, log = (workshop / name for name in ("f16.gguf", "q4_k_m.gguf", "build.log"))
    size = sum(map(_size, Publication(weights).weight_files))
    require_disk_space(workshop, int(size * (1 + _QUANTISED_SHARE)))
    quantised.unlink(missing_ok=True)
    # In a process of its own, llama.cpp can be stopped at any moment, and can log or crash harmlessly.
    paths = filter(None, (weights, unquantised, quantised, adapter))
    command = [sys.executable, "-P", "-m", "engine.models.convert", *map(str, paths)]
    with (
        log.open("wb") as output,
        subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output) as builder,
    ):
        try:
            while builder.poll() is None:
                if quantised.exists():
                    report(Progress("Quantising", _size(quantised), int(size * _QUANTISED_SHARE)))
                else:
                    report(Progress("Converting", min(_size(unquantised), size), size))
                stop.sleep(0.2)
        finally:
            builder.kill()
            builder.wait()
            unquantised.unlink(missing_ok=True)
    if builder.returncode or not is_whole(quantised):
        raise ChainringError(
            f"Building {title} failed (exit code {builder.returncode}); {log} says why. "
            "Check that the computer has memory and disk space to spare, and try again."
        )
    return quantised


def is_whole(path: Path) -> bool:
    try:
        read_header(path)
    except ChainringError:
        return False
    return True


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0
