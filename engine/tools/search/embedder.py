"""Fetching the multilingual model that turns a text into a vector, and loading it once it is there."""

from __future__ import annotations

import functools
import subprocess
import sys
import threading
from pathlib import Path
from typing import TYPE_CHECKING

from engine.errors import ChainringError
from engine.models.download import download, hub_url
from engine.models.machine import require_disk_space
from engine.models.progress import Progress, Report
from engine.paths import home
from engine.stop import StopToken

if TYPE_CHECKING:
    from engine.tools.search.encoder import Embedder

REPOSITORY = "ibm-granite/granite-embedding-107m-multilingual"
REVISION = "d6cffd338414d6a1c1f5decfad5fec62eebc90d5"
SOURCES = {  # size and SHA-256
    "model.safetensors": (214_000_232, "ae6f20cc5dc433041118c900b652d87532e1335dade78c37765f0b94d1161283"),
    "tokenizer.json": (9_081_382, "7fc9e475f2ac473f070052d92b0c46ec2b91d9cd672935feb6fd837a65d33f78"),
}
ENCODER, VOCABULARY, CACHE = "encoder.onnx", "vocabulary.db", "embeddings.db"
CONVERTED_SIZE = 135_000_000

_loading = threading.Lock()


def embedder_folder() -> Path:
    return home() / "embedder"


def embedder_present() -> bool:
    return all((embedder_folder() / name).is_file() for name in (ENCODER, VOCABULARY))


def get_embedder(stop: StopToken, progress: Report | None = None) -> None:
    """Download and convert the embedder unless it is there. A download that was stopped is resumed."""
    if embedder_present():
        return
    from filelock import FileLock, Timeout

    folder = embedder_folder()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / "lock", timeout=0):
            _install(folder, stop, progress or (lambda _: None))
    except Timeout as error:
        raise ChainringError("The tool search model is being downloaded already. Wait for that to finish.") from error
    except OSError as error:
        raise ChainringError(
            f"Could not save the tool search model in {folder}: {error}. "
            "Check that the disk has room and the folder is writable."
        ) from error


def loaded_embedder() -> Embedder | None:
    """The one copy that all toolkits share, or None until it has been downloaded."""
    with _loading:
        return _load(embedder_folder()) if embedder_present() else None


@functools.lru_cache(maxsize=1)
def _load(folder: Path) -> Embedder:
    from engine.tools.search.encoder import Embedder

    try:
        return Embedder(folder / ENCODER, folder / VOCABULARY, folder / CACHE)
    except Exception as error:  # onnxruntime's errors share no narrower class
        raise ChainringError(
            f"The tool search model could not be loaded: {error}. Delete {folder} to have it downloaded again."
        ) from error


def _install(folder: Path, stop: StopToken, report: Report) -> None:
    purpose = "download the tool search model"
    weights, tokenizer = (
        download(
            hub_url(REPOSITORY, name, REVISION), folder / name, stop, report, size=size, sha256=digest, purpose=purpose
        )
        for name, (size, digest) in SOURCES.items()
    )
    report(Progress("Preparing"))
    encoder, vocabulary = folder / f"{ENCODER}.new", folder / f"{VOCABULARY}.new"
    vocabulary.unlink(missing_ok=True)
    require_disk_space(folder, CONVERTED_SIZE)
    _convert([weights, tokenizer, encoder, vocabulary], stop)
    vocabulary.replace(folder / VOCABULARY)
    encoder.replace(folder / ENCODER)
    weights.unlink()
    tokenizer.unlink()


def _convert(files: list[Path], stop: StopToken) -> None:
    """In a child process, since the work would leave this one 80 MB larger and make the window stutter."""
    command = [sys.executable, "-P", "-m", "engine.tools.search.conversion", *map(str, files)]
    with (
        subprocess.Popen(command, stderr=subprocess.PIPE, text=True, errors="replace") as child,
        stop.interrupting(child.kill),
    ):
        complaint = child.communicate()[1].strip().rpartition("\n")[2]
    stop.raise_if_stopped()
    if child.returncode:
        raise OSError(complaint or f"the conversion ended with status {child.returncode}")
