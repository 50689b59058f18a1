"""The model to be tuned: from its name to the publisher's weights, and to the GGUF that it is compared with."""

import hashlib
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from engine.backends.family import Family, family_for
from engine.errors import ChainringError
from engine.models.catalogue import CatalogueModel, catalogue
from engine.models.download import hub
from engine.models.machine import require_disk_space
from engine.models.ollama_store import full_name
from engine.models.publication import Publication
from engine.network import connecting
from engine.tuning.training.tuned import tuned_folder

_DESCRIPTIONS = ("config.json", "tokenizer*.json", "chat_template.jinja", "model.safetensors.index.json")


@dataclass(frozen=True)
class Base:
    title: str
    publication: Publication
    repository: str = ""  # empty for a folder of the user's
    entry: CatalogueModel | None = None

    @property
    def family(self) -> Family:
        return family_for(f"{self.publication.template} {self.publication.splitting}")

    @property
    def identity(self) -> str:
        """Another for another revision, or once a folder's weights are replaced."""
        folder = self.publication.folder
        changed = [] if self.repository else [path.stat().st_mtime_ns for path in self.publication.weight_files]
        return hashlib.sha256(repr((str(folder), changed)).encode()).hexdigest()[:8]

    @property
    def untuned(self) -> Path:
        """Built as the tuned model is. A GGUF from elsewhere is quantised otherwise, and would score otherwise."""
        if self.entry and self.entry.built_size:
            return self.entry.path
        return tuned_folder() / "untuned" / f"{self.title}-{self.identity}.gguf"

    def get_weights(self, size: int) -> None:
        if missing := [path.name for path in self.publication.weight_files if not path.is_file()]:
            require_disk_space(self.publication.folder, size * len(missing) // len(self.publication.weight_files))
            _download(self.repository, missing, self.publication.folder.name)
            _require_weights(self.publication, self.repository)


def find_base(name: str) -> Base:
    """Downloads the model's description, but not yet its weights."""
    folder = Path(os.path.expanduser(name))
    if entry := _entry_for(name):
        repository = _repository_of(entry)
        base = Base(entry.name, _described(repository), repository, entry)
    elif folder.is_dir():
        base = Base(_title(folder.resolve().name), Publication(folder.resolve()))
        _require_weights(base.publication, name)
    elif re.fullmatch(r"\w[\w.-]*/[\w.-]+", name) and not name.lower().endswith(".gguf"):
        base = Base(_title(folder.name), _described(name), name)
    else:
        offered = ", ".join(entry.name for entry in catalogue().values() if _repository_of(entry))
        raise ChainringError(
            f"{name} cannot be tuned: that takes the publisher's weights of a Llama 3 or SmolLM2 model. "
            f"Give --model one of {offered}, a Hugging Face id, or a folder of safetensors."
        )
    base.publication.require_convertible(name)
    return base


def _repository_of(entry: CatalogueModel) -> str:
    return entry.repository if entry.built_size else entry.published_as


def _entry_for(name: str) -> CatalogueModel | None:
    for entry in catalogue().values():
        names = (entry.name, entry.ollama_name, _repository_of(entry))
        if _repository_of(entry) and full_name(name) in map(full_name, filter(None, names)):
            return entry
    return None


def _title(name: str) -> str:
    return re.sub(r"[^a-z0-9.]+", "-", name.lower()).strip("-.")[:40] or "model"


def _require_weights(publication: Publication, name: str) -> None:
    for path in publication.weight_files:
        if not path.is_file():
            raise ChainringError(f"{name} lacks {path.name}. Name a model whose weights are safetensors.")


def _described(repository: str) -> Publication:
    """A whole copy in the cache is used as it is, so that a new revision cannot undo a run that is half done."""
    from huggingface_hub import try_to_load_from_cache

    with suppress(ValueError):  # the download explains a bad id
        if isinstance(config := try_to_load_from_cache(repository, "config.json"), str):
            cached = Publication(Path(config).parent)
            if cached.tokenizer and cached.template and all(path.is_file() for path in cached.weight_files):
                return cached
    return Publication(_download(repository, _DESCRIPTIONS))


def _download(repository: str, files: Sequence[str], revision: str = "main") -> Path:
    """Through Hugging Face's own client, for its sign-in and for the cache that other programs share."""
    from httpx2 import HTTPError
    from huggingface_hub import snapshot_download
    from huggingface_hub.errors import GatedRepoError

    connecting(hub(), "download a model's weights")
    try:
        return Path(snapshot_download(repository, revision=revision, allow_patterns=list(files), endpoint=hub()))
    except GatedRepoError as error:
        raise ChainringError(
            f"{repository} is gated. Accept its licence on Hugging Face, set HF_TOKEN to your token, and try again."
        ) from error
    except (HTTPError, OSError, ValueError) as error:
        reason = str(error).strip().partition("\n")[0]
        raise ChainringError(f"Could not download {repository}: {reason} Check the name and the connection.") from error
