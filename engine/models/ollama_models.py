"""Listing, pulling and deleting the models of an Ollama server."""

from typing import Any

from engine.backends.ollama_server import OllamaServer
from engine.errors import ChainringError
from engine.models import machine
from engine.models.gguf_header import GgufHeader
from engine.models.info import ModelInfo
from engine.models.ollama_store import store_folder
from engine.models.progress import Progress, Report
from engine.network import connecting
from engine.settings import Settings
from engine.stop import StopToken

_descriptions: dict[str, dict[str, Any]] = {}  # by digest, which changes whenever the model does


def served_models(settings: Settings, stop: StopToken) -> list[ModelInfo]:
    """The models one can chat with. Raises if the server does not answer."""
    server = OllamaServer(settings)
    models = []
    for listed in server.request("GET", "/api/tags", stop=stop).get("models") or []:
        name = listed["name"]
        if listed.get("remote_host") or _has_cloud_tag(name):
            if settings.allow_cloud_models:
                summary = "Runs on Ollama's servers: your messages leave this computer."
                models.append(ModelInfo(name, name, "ollama", summary=summary, cloud=True))
            continue
        description = _describe(server, listed, stop)
        if "completion" in description.get("capabilities", ["completion"]):
            header = GgufHeader(description.get("model_info") or {}, listed.get("size", 0))
            memory = machine.memory_for(header, settings.context_length) if server.is_local else 0
            licence = description.get("license", "").strip().partition("\n")[0].strip()[:60] or header.licence
            models.append(ModelInfo(name, name, "ollama", licence=licence, size=header.file_size, memory=memory))
    return sorted(models, key=lambda model: model.name)


def pull(name: str, settings: Settings, stop: StopToken, report: Report) -> None:
    """Ollama keeps what it has received, so a second pull resumes the first."""
    if _has_cloud_tag(name) and not settings.allow_cloud_models:
        raise ChainringError(
            f"{name} runs on Ollama's servers, so your messages would leave this computer. "
            "Allow cloud models in Settings if you want that."
        )
    server = OllamaServer(settings)
    connecting(server.address, "have Ollama download a model")  # not as the model server: a pull goes further
    layers: dict[str, tuple[int, int]] = {}
    report(Progress("Asking Ollama"))
    for update in server.stream("/api/pull", {"model": name}, stop):
        status = update.get("status", "")
        if status == "success":
            return
        if "digest" not in update:
            report(Progress(status.capitalize()))
            continue
        done, total = update.get("completed", 0), update.get("total", 0)
        # Only the server knows the size, and says it as the layer begins.
        if update["digest"] not in layers and server.is_local and store_folder().is_dir():
            machine.require_disk_space(store_folder(), total - done)
        layers[update["digest"]] = done, total
        report(Progress("Downloading", *map(sum, zip(*layers.values(), strict=True))))
    raise ChainringError(f"Ollama stopped before {name} was complete. Try again; the download resumes.")


def delete(name: str, settings: Settings) -> None:
    OllamaServer(settings).request("DELETE", "/api/delete", {"model": name})


def _has_cloud_tag(name: str) -> bool:
    _, colon, tag = name.lower().rpartition(":")
    return bool(colon) and (tag == "cloud" or tag.endswith("-cloud"))


def _describe(server: OllamaServer, listed: dict[str, Any], stop: StopToken) -> dict[str, Any]:
    digest = listed.get("digest") or listed["name"]
    if digest not in _descriptions:
        try:
            _descriptions[digest] = server.request("POST", "/api/show", {"model": listed["name"]}, stop)
        except ChainringError:
            return {}  # one damaged model should not hide the others
    return _descriptions[digest]
