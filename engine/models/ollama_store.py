"""The GGUF files in Ollama's own folder, which llama.cpp can run while no server does."""

import json
import os
from pathlib import Path

_LINUX_SERVICE_STORE = Path("/usr/share/ollama/.ollama/models")
_WEIGHTS = "application/vnd.ollama.image.model"
_ADAPTER = "application/vnd.ollama.image.adapter"


def store_folder() -> Path:
    if moved := os.environ.get("OLLAMA_MODELS"):
        return Path(moved).expanduser()
    own = Path.home() / ".ollama" / "models"
    return next((store for store in (own, _LINUX_SERVICE_STORE) if os.path.isdir(store / "manifests")), own)


def full_name(name: str) -> str:
    """The form in which two spellings of an Ollama name compare equal."""
    return _as_listed((name if ":" in name.rpartition("/")[2] else f"{name}:latest").lower())


def _as_listed(name: str) -> str:
    return name.removeprefix("registry.ollama.ai/").removeprefix("library/")


def stored_models() -> dict[str, Path]:
    """Each model's GGUF, by the name Ollama lists it under."""
    store = store_folder()
    found = {}
    for manifest in sorted(store.glob("manifests/*/*/*/*")):
        try:
            layers = {layer["mediaType"]: layer["digest"] for layer in json.loads(manifest.read_bytes())["layers"]}
            weights = store / "blobs" / layers[_WEIGHTS].replace(":", "-")
        except (OSError, ValueError, LookupError, TypeError):
            continue  # a stray file, a cloud model, or one that is not a GGUF
        # Without its adapter, a fine-tuned model would quietly be its base model.
        if _ADAPTER not in layers and weights.is_file():
            name = _as_listed("/".join(manifest.parts[-4:-1]))
            found[f"{name}:{manifest.name}"] = weights
    return found


def stored_model(name: str) -> Path | None:
    return next((path for stored, path in stored_models().items() if full_name(stored) == full_name(name)), None)
