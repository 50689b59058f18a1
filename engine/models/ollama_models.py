"""Listing, pulling and deleting the models of an Ollama server."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from engine.backends.http_server import ServerRefusal
from engine.backends.ollama.server import OllamaServer, OllamaUnreachable
from engine.errors import ChainringError, Stopped
from engine.models import machine
from engine.models.gguf_header import GgufHeader
from engine.models.info import ListedModel
from engine.models.locate import served_name
from engine.models.ollama_store import full_name, store_folder
from engine.models.progress import Progress, Report
from engine.network import connecting
from engine.settings import Settings
from engine.stop import StopToken

PATIENCE = 10.0  # seconds for a question that a healthy server answers at once

_descriptions: dict[str, dict[str, Any]] = {}  # by digest, which changes whenever the model does


def local_server_is_down(settings: Settings) -> bool:
    server = OllamaServer(settings)
    try:
        if server.is_local:
            with _patience(server, StopToken()) as stop:
                server.request("GET", "/api/version", stop=stop)
    except OllamaUnreachable:
        return True
    return False


def served_models(settings: Settings, stop: StopToken) -> list[ListedModel]:
    """The models one can chat with. Raises if the server does not answer."""
    server = OllamaServer(settings)
    models = []
    for listed in _listed(server, stop):
        name = listed["name"]
        if listed.get("remote_host") or _has_cloud_tag(name):
            if settings.allow_cloud_models:
                summary = "Runs on Ollama's servers: your messages leave this computer."
                models.append(ListedModel(name, name, "ollama", summary=summary, cloud=True))
            continue
        description = _describe(server, listed, stop)
        if "completion" in description.get("capabilities", ["completion"]):
            header = GgufHeader(description.get("model_info") or {}, listed.get("size", 0))
            memory = machine.memory_for(header, settings.context_length) if server.is_local else 0
            licence = description.get("license", "").strip().partition("\n")[0].strip()[:60] or header.licence
            size, host = header.file_size, server.other_machine
            models.append(ListedModel(name, name, "ollama", licence=licence, size=size, memory=memory, host=host))
    return sorted(models, key=lambda model: model.name)


def pull(name: str, settings: Settings, stop: StopToken, report: Report) -> None:
    """Does nothing if Ollama has the model. Ollama keeps what it has received, so a second pull resumes the first."""
    if served_name(name) is not None:
        raise ChainringError(f"{name} is a model server's, so there is nothing to get. Use it with --model {name}.")
    if _has_cloud_tag(name) and not settings.allow_cloud_models:
        raise ChainringError(
            f"{name} runs on Ollama's servers, so your messages would leave this computer. "
            "Allow cloud models in Settings if you want that."
        )
    server = OllamaServer(settings)
    try:
        if all(full_name(listed["name"]) != full_name(name) for listed in _listed(server, stop)):
            _follow_pull(server, name, stop, report)
    except OllamaUnreachable as error:
        raise ChainringError(
            f"{name} is not in Chainring's catalogue, so it has to come from Ollama. {error}"
        ) from error
    except ServerRefusal as refusal:
        if "file does not exist" in refusal.reason or "invalid model name" in refusal.reason:
            raise ChainringError(
                f"There is no model called {name}, here or in Ollama's library. "
                "Check the spelling at ollama.com/library, or see `chainring models list`."
            ) from refusal
        raise ChainringError(
            f"Ollama could not download {name}: {refusal.reason}. Check the connection and the disk, then try again."
        ) from refusal


def delete(name: str, settings: Settings) -> None:
    OllamaServer(settings).request("DELETE", "/api/delete", {"model": name})


def _listed(server: OllamaServer, stop: StopToken) -> list[dict[str, Any]]:
    with _patience(server, stop) as limited:
        return server.request("GET", "/api/tags", stop=limited).get("models") or []


def _follow_pull(server: OllamaServer, name: str, stop: StopToken, report: Report) -> None:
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
        all_done, all_total = map(sum, zip(*layers.values(), strict=True))
        report(Progress("Downloading", all_done, all_total))
    raise ChainringError(f"Ollama stopped before {name} was complete. Try again; the download resumes.")


@contextmanager
def _patience(server: OllamaServer, stop: StopToken) -> Iterator[StopToken]:
    """A token that also stops by itself, so that a hung server cannot hide the models that need no server."""
    limited = StopToken()
    timer = threading.Timer(PATIENCE, limited.stop)
    timer.start()
    try:
        with stop.interrupting(limited.stop):
            yield limited
    except Stopped:
        stop.raise_if_stopped()
        raise OllamaUnreachable(f"Ollama at {server.address} does not reply. Restart it and try again.") from None
    finally:
        timer.cancel()


def _has_cloud_tag(name: str) -> bool:
    _, colon, tag = name.lower().rpartition(":")
    return bool(colon) and (tag == "cloud" or tag.endswith("-cloud"))


def _describe(server: OllamaServer, listed: dict[str, Any], stop: StopToken) -> dict[str, Any]:
    digest = listed.get("digest") or listed["name"]
    if digest not in _descriptions:
        try:
            with _patience(server, stop) as limited:
                _descriptions[digest] = server.request("POST", "/api/show", {"model": listed["name"]}, limited)
        except ServerRefusal:
            return {}  # one damaged model should not hide the others
    return _descriptions[digest]
