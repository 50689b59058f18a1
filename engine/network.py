"""The one gate for connections that the app itself makes: the offline switch and the log."""

import json
import time
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from urllib.parse import urlsplit

from engine.errors import ChainringError
from engine.paths import home
from engine.settings import load_settings

LOG_BYTES = 200_000  # about 1,500 connections; one full file is kept beside the current one


class OfflineError(ChainringError):
    pass


@dataclass(frozen=True)
class Connection:
    time: float
    address: str  # scheme, host and port: the rest of an address can hold secrets
    purpose: str
    model_server: bool


def connecting(address: str, purpose: str, *, model_server: bool = False) -> None:
    """Call before each connection. `purpose` completes "Chainring cannot ...", as in "download a model"."""
    if not model_server:
        require_online(purpose)
    with suppress(OSError):  # a full disk is no reason to stop answering
        _append(Connection(time.time(), _origin(address), purpose, model_server))


def require_online(purpose: str) -> None:
    if load_settings().offline:
        raise OfflineError(f"Chainring is offline, so it cannot {purpose}. Switch Offline off and try again.")


def connection_log() -> list[Connection]:
    """The recent connections of every Chainring process, newest first."""
    connections = []
    for path in _log_folder().glob("*.jsonl"):
        with suppress(FileNotFoundError):
            for line in path.read_bytes().splitlines():
                with suppress(ValueError, TypeError):  # a line cut short by a kill
                    connections.append(Connection(**json.loads(line)))
    return sorted(connections, key=lambda connection: connection.time)[::-1]


def clear_connection_log() -> None:
    for path in _log_folder().glob("*.jsonl"):
        path.unlink(missing_ok=True)


def _append(connection: Connection) -> None:
    # The model server has its own file, or it would soon push out the connections that matter.
    path = _log_folder() / ("model-server.jsonl" if connection.model_server else "other.jsonl")
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a", encoding="utf-8") as log:
        log.write(json.dumps(asdict(connection)) + "\n")
        is_full = log.tell() > LOG_BYTES
    if is_full:
        path.replace(path.with_suffix(".older.jsonl"))


def _origin(address: str) -> str:
    try:
        parts = urlsplit(address if "://" in address else f"//{address}")
    except ValueError:
        return "an invalid address"
    host = parts.netloc.rpartition("@")[2]
    return f"{parts.scheme}://{host}" if parts.scheme else host


def _log_folder() -> Path:
    return home() / "connections"
