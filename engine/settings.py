"""The user's settings, shared by the window, the command line and the API."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, get_type_hints

from engine.errors import ChainringError
from engine.jsonfile import editing_json, read_json
from engine.paths import home

DEFAULT_MODEL = "llama3.1:8b"
CONTEXT_LENGTHS = range(512, 1_048_577)


@dataclass(frozen=True)
class Settings:
    model: str = ""  # empty until the user has chosen one
    ollama_host: str = ""  # OLLAMA_HOST comes first
    server_address: str = ""  # of an OpenAI-compatible server; CHAINRING_SERVER comes first
    context_length: int = 8192
    temperature: float | int = 0.2
    top_p: float | int = 0.9
    offline: bool = False
    allow_cloud_models: bool = False
    theme: str = "system"
    text_scale: float | int = 1.0


def settings_path() -> Path:
    return home() / "settings.json"


def load_settings() -> Settings:
    stored = read_json(settings_path())
    return _checked(Settings(**{name: stored[name] for name in asdict(Settings()) if name in stored}))


def update_settings(**changes: Any) -> Settings:
    settings = _checked(replace(load_settings(), **changes))
    with editing_json(settings_path()) as stored:
        stored.update(changes)
    return settings


def _checked(settings: Settings) -> Settings:
    for name, kind in get_type_hints(Settings).items():
        value = getattr(settings, name)
        if not isinstance(value, kind) or (name == "context_length" and value not in CONTEXT_LENGTHS):
            raise ChainringError(
                f"The setting {name} cannot be {value!r}. Give it a value such as "
                f"{getattr(Settings, name)!r} in {settings_path()}."
            )
    return settings
