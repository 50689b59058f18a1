"""Which weights a model's name stands for, found out without loading them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from engine.backends.ollama.server import CLOUD_NAME, OllamaServer
from engine.backends.served.backend import weights_of
from engine.backends.served.server import ModelServer
from engine.errors import ChainringError
from engine.models.locate import gguf_path, served_name
from engine.models.ollama_store import full_name
from engine.settings import load_settings
from engine.stop import StopToken


@dataclass(frozen=True)
class Identity:
    weights: str  # the same under each of a model's names, and another once it is replaced
    engine: str
    runs_here: bool = True


class Identifier:
    """Asks Ollama once, for any number of names."""

    def __init__(self, stop: StopToken) -> None:
        self._stop = stop

    def identify(self, name: str) -> Identity:
        self._stop.raise_if_stopped()
        if path := gguf_path(name):
            file = path.stat()
            return Identity(f"{path.resolve().name} {file.st_size} {int(file.st_mtime)}", "llama.cpp")
        if (served := served_name(name)) is not None:
            server = ModelServer(load_settings())
            if entry := server.models(self._stop).get(served):
                return Identity(f"{server.address} {weights_of(entry)}", "server", runs_here=False)
            raise ChainringError(f"The model server has no model called {served}. See `chainring models list`.")
        if identity := self._served.get(full_name(name)):
            return identity
        raise ChainringError(f"Ollama has no model called {name}. Get it with `chainring models get {name}`.")

    @cached_property
    def _served(self) -> dict[str, Identity]:
        server = OllamaServer(load_settings())
        version = server.request("GET", "/api/version", stop=self._stop).get("version")
        listed: list[dict[str, Any]] = server.request("GET", "/api/tags", stop=self._stop).get("models") or []
        return {
            full_name(model["name"]): Identity(
                model.get("digest") or model["name"],
                f"ollama {version}",
                server.is_local and not (model.get("remote_host") or CLOUD_NAME.search(model["name"])),
            )
            for model in listed
        }
