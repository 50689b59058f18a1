"""From a model's name to the file that llama.cpp loads, or to a server."""

import os
from contextlib import suppress
from pathlib import Path

from engine.errors import ChainringError
from engine.models import machine
from engine.models.catalogue import catalogue_model
from engine.models.gguf_header import read_header
from engine.models.info import ListedModel
from engine.models.ollama_store import stored_model
from engine.models.progress import format_size
from engine.settings import load_settings

SERVED = "server:"


def served_name(name: str) -> str | None:
    """What the user's model server calls the model, if it is one of its own."""
    return name.removeprefix(SERVED) if name.startswith(SERVED) else None


def names_a_file(name: str) -> bool:
    if name.startswith(("hf.co/", "huggingface.co/", SERVED)):  # servers' names may end in .gguf
        return False
    return name.lower().endswith(".gguf") or name.startswith(("~", "./", "../")) or Path(name).is_absolute()


def gguf_path(name: str) -> Path | None:
    """The file to load with llama.cpp, or None for a model that a server should run."""
    if name.startswith(SERVED):
        return None
    if model := catalogue_model(name):
        if not model.path.is_file():
            raise ChainringError(
                f"{model.title} has not been downloaded yet. Get it on the Models screen, "
                f"or run `chainring models get {model.name}`."
            )
        return model.path
    if names_a_file(name):
        path = Path(os.path.expanduser(name)).absolute()
        if not os.path.isfile(path):
            raise ChainringError(
                f"There is no model file at {path}. Check the path, or run `chainring models list` to choose another."
            )
        return path
    from engine.models.ollama_models import local_server_is_down  # the window needs only the names at launch

    stored = stored_model(name)
    return stored if stored and machine.has_llama() and local_server_is_down(load_settings()) else None


def check_loadable(path: Path, context_length: int) -> None:
    """Say what is wrong in plain words, before llama.cpp says it in a crash."""
    machine.require_llama(path.name)
    needed = machine.memory_for(read_header(path), context_length)
    if machine.memory_fit(needed) == "too large" and not machine.llama_uses_graphics_memory():
        raise ChainringError(
            f"There is too little memory for {path.name}: with a context of {context_length:,} tokens it needs about "
            f"{format_size(needed)}, and this computer has {format_size(machine.total_memory())}. "
            "Choose a smaller model, or a shorter context length in Settings."
        )


def display_name(name: str) -> str:
    """As in "llama3.1:8b · Ollama". Asks no server, so the window's thread may call it."""
    if catalogue_model(name):
        return f"{name} · llama.cpp"
    if names_a_file(name):
        return f"{Path(name).stem} · llama.cpp"
    served = served_name(name)
    return ListedModel(name, served or name, "ollama" if served is None else "server", host=other_machine(name)).label


def other_machine(name: str) -> str:
    """Where the model's messages go, or empty if they stay here. Asks no server."""
    if catalogue_model(name) or names_a_file(name):
        return ""
    from engine.backends.ollama.server import CLOUD_NAME, OllamaServer
    from engine.backends.served.server import ModelServer

    if CLOUD_NAME.search(name) and not name.startswith(SERVED):
        return "ollama.com"
    with suppress(ChainringError):  # with no valid address, nothing goes anywhere
        return (ModelServer if name.startswith(SERVED) else OllamaServer)(load_settings()).other_machine
    return ""
