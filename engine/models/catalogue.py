"""The models that Chainring knows how to fetch, as listed in resources/models.toml."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

from engine.paths import home
from resources import read_toml


@dataclass(frozen=True)
class CatalogueModel:
    name: str
    title: str
    summary: str
    licence: str
    repository: str
    file: str
    size: int
    sha256: str
    cache_per_token: int
    longest_context: int
    revision: str = "main"
    built_size: int = 0
    for_tests: bool = False
    ollama_name: str = ""
    published_as: str = ""

    @property
    def path(self) -> Path:
        return models_folder() / f"{self.name}.gguf"

    @property
    def workshop(self) -> Path:
        """Where an unfinished download or build is kept."""
        return models_folder() / f"{self.name}.unfinished"

    @property
    def gguf_size(self) -> int:
        return self.built_size or self.size


def models_folder() -> Path:
    return home() / "models"


@cache
def catalogue() -> dict[str, CatalogueModel]:
    entries = read_toml("models")
    return {name: CatalogueModel(name, **entry) for name, entry in entries.items()}


def catalogue_model(name: str) -> CatalogueModel | None:
    return catalogue().get(name.lower())
