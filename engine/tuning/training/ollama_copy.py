"""Gives a GGUF to an Ollama server, with the template that its family has on llama.cpp."""

import hashlib
from pathlib import Path

from engine.backends.family import Family
from engine.backends.http_server import SILENCE_SECONDS
from engine.backends.ollama.server import OllamaServer
from engine.errors import ChainringError
from engine.settings import load_settings
from engine.stop import StopToken
from resources import read_toml


def copy_to_ollama(gguf: Path, name: str, family: Family, stop: StopToken) -> None:
    import httpx

    server = OllamaServer(load_settings())
    if not server.is_local:  # a tuned model can repeat what it was trained on
        raise ChainringError(f"Ollama at {server.address} is on another computer, and the model stays on this one.")
    server.request("GET", "/api/version", stop=stop)
    with gguf.open("rb") as file:
        digest = f"sha256:{hashlib.file_digest(file, 'sha256').hexdigest()}"
        file.seek(0)
        blob = f"{server.address}/api/blobs/{digest}"
        try:
            with httpx.Client(timeout=SILENCE_SECONDS, trust_env=False) as client:
                if not client.head(blob).is_success:
                    client.post(blob, content=file).raise_for_status()
        except httpx.HTTPError as error:
            raise ChainringError("Ollama did not take the file. Check that its disk has room.") from error
    templates = read_toml("ollama_templates")
    recipe = {"files": {gguf.name: digest}, "template": templates.get(family.name, templates["chatml"])}
    server.request("POST", "/api/create", {"model": name, "stream": False, **recipe}, stop)
