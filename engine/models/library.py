"""Getting and removing a model of any kind: from the catalogue, from Ollama, or a file of the user's."""

import os
from dataclasses import replace
from pathlib import Path

from engine.backends.scheduler import shared_model
from engine.errors import ChainringError, Stopped
from engine.jsonfile import editing_json, read_json
from engine.models import ollama_models
from engine.models.catalogue import catalogue_model, models_folder
from engine.models.fetch import discard, fetch
from engine.models.locate import check_loadable, gguf_path, names_a_file
from engine.models.ollama_store import full_name
from engine.models.progress import Progress, Report
from engine.settings import load_settings, update_settings
from engine.stop import StopToken


def get_model(name: str, stop: StopToken, report: Report) -> str:
    """Make `name` usable, and choose it if no model is chosen yet. Returns the name to use it by."""
    name = name.strip()
    if not name:
        raise ChainringError("Name the model to get. `chainring models list` shows some.")
    if entry := catalogue_model(name):
        name = entry.name
        fetch(entry, stop, report)
    elif names_a_file(name):
        name = add_file(name)
    else:
        ollama_models.pull(name, load_settings(), stop, report)
    if not load_settings().model:
        update_settings(model=name)
    _get_embedder(stop, report)
    return name


def remove_model(name: str) -> None:
    """Deletes what Chainring or Ollama downloaded. A file of the user's is only forgotten."""
    if entry := catalogue_model(name):
        if entry.path.is_file():
            shared_model(name, load_settings()).unload()  # an open file would keep its disk space
        discard(entry)
    elif names_a_file(name):
        with editing_json(_files_record()) as record:
            record.pop(canonical_name(name), None)
    else:
        ollama_models.delete(name, load_settings())
    if canonical_name(load_settings().model) == canonical_name(name):
        update_settings(model="")


def added_files() -> list[str]:
    return list(read_json(_files_record()))


def canonical_name(name: str) -> str:
    """The same for every spelling of one model."""
    if entry := catalogue_model(name):
        return entry.name
    return os.path.abspath(os.path.expanduser(name)) if names_a_file(name) else full_name(name)


def add_file(name: str) -> str:
    path = gguf_path(name)
    assert path is not None
    check_loadable(path, load_settings().context_length)
    name = canonical_name(name)
    with editing_json(_files_record()) as record:
        record[name] = {}
    return name


def _files_record() -> Path:
    return models_folder() / "files.json"


def _get_embedder(stop: StopToken, report: Report) -> None:
    """Fetched now, while there is a network. Tool search goes by keywords alone without it."""
    from engine.tools.search.embedder import get_embedder

    try:
        get_embedder(stop, lambda step: report(replace(step, stage=f"Tool search: {step.stage.lower()}")))
    except Stopped:
        pass  # the model itself is complete
    except Exception as error:  # noqa: BLE001 - nothing that goes wrong here may cost the user the model
        report(Progress(f"The model is ready, but tool search will use keywords only. {error}", warning=True))
