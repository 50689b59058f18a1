"""HTTP to an Ollama server.

The `ollama` client cannot send `truncate` or `shift`, hides `remote_host`, and cannot interrupt a read.
"""

import os
import re
from collections.abc import Iterable, Mapping
from http.client import HTTPResponse
from typing import Any

from engine.backends.http_server import HttpServer, ServerUnreachable
from engine.errors import ChainringError
from engine.settings import Settings

CLOUD_NAME = re.compile(r"[:-]cloud$", re.IGNORECASE)


class OllamaUnreachable(ServerUnreachable):
    pass


class OllamaServer(HttpServer):
    title = "Ollama"
    unreachable = OllamaUnreachable
    advice = "Start it (open its app, or run “ollama serve”), or choose a model that runs without it."

    def __init__(self, settings: Settings) -> None:
        given = (os.environ.get("OLLAMA_HOST") or settings.ollama_host).strip().strip("\"'")
        try:
            super().__init__(given, usual_port=11434)
        except ValueError as error:
            raise ChainringError(
                f"{given!r} is not an address for Ollama. Write it as host:port in OLLAMA_HOST or in Settings."
            ) from error

    def _is_quick(self, method: str, path: str, body: Mapping[str, Any] | None) -> bool:
        """Every use of a model begins with `show`, which reads only its header unless it is verbose."""
        return super()._is_quick(method, path, body) or (path == "/api/show" and "verbose" not in (body or {}))

    def _documents(self, response: HTTPResponse) -> Iterable[bytes]:
        return filter(bytes.strip, response)
