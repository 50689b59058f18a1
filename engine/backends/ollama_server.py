"""HTTP to an Ollama server.

The `ollama` client cannot send `truncate` or `shift`, hides `remote_host`, and cannot interrupt a read.
"""

import ipaddress
import json
import os
import socket
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException, HTTPResponse, HTTPSConnection
from typing import Any
from urllib.parse import urlsplit

from engine.backends.base import GenerationError
from engine.errors import ChainringError
from engine.network import connecting
from engine.settings import Settings
from engine.stop import StopToken

CONNECT_SECONDS = 3.0
SILENCE_SECONDS = 1800.0  # the server sends nothing while it loads a model and reads a prompt
STATUS_SECONDS = 15.0  # a GET never waits for a model


class OllamaUnreachable(ChainringError):
    pass


class OllamaRefusal(ChainringError):
    """The server answered with an error. `status` is 200 if it came in mid-stream."""

    def __init__(self, status: int, reason: str) -> None:
        super().__init__(f"Ollama reported an error: {reason}. Its log may say more.")
        self.status, self.reason = status, reason


class OllamaServer:
    def __init__(self, settings: Settings) -> None:
        given = (os.environ.get("OLLAMA_HOST") or settings.ollama_host).strip().strip("\"'")
        try:
            url = urlsplit(given if "://" in given else f"//{given}")
            self._port = url.port or {"": 11434, "http": 80, "https": 443}[url.scheme]
        except (ValueError, KeyError) as error:
            raise ChainringError(
                f"{given!r} is not an address for Ollama. Write it as host:port in OLLAMA_HOST or in Settings."
            ) from error
        # The same variable tells the server where to listen, and "everywhere" is no place to connect to.
        self._host = url.hostname if url.hostname and url.hostname not in ("0.0.0.0", "::") else "127.0.0.1"
        self._secure, self._path = url.scheme == "https", url.path.rstrip("/")
        shown_host = f"[{self._host}]" if ":" in self._host else self._host
        self.address = f"{url.scheme or 'http'}://{shown_host}:{self._port}{self._path}"

    @property
    def is_local(self) -> bool:
        with suppress(ValueError):
            return ipaddress.ip_address(self._host).is_loopback
        return self._host == "localhost"

    def request(
        self, method: str, path: str, body: Mapping[str, Any] | None = None, stop: StopToken | None = None
    ) -> dict[str, Any]:
        replies = list(self._exchange(method, path, body, stop or StopToken()))
        return replies[-1] if replies else {}

    def stream(self, path: str, body: Mapping[str, Any], stop: StopToken) -> Iterator[dict[str, Any]]:
        return self._exchange("POST", path, body, stop)

    def _exchange(
        self, method: str, path: str, body: Mapping[str, Any] | None, stop: StopToken
    ) -> Iterator[dict[str, Any]]:
        with closing(self._connect()) as connection:
            channel = connection.sock
            channel.settimeout(STATUS_SECONDS if method == "GET" else SILENCE_SECONDS)
            try:
                # Hanging up is the only way to cancel a request, and it wakes our blocked read.
                with stop.interrupting(lambda: _hang_up(channel)):
                    content = None if body is None else json.dumps(body)
                    connection.request(method, self._path + path, content, {"Content-Type": "application/json"})
                    with connection.getresponse() as response:
                        yield from self._replies(response)
            except (OSError, HTTPException) as error:
                stop.raise_if_stopped()
                raise GenerationError(
                    f"The connection to Ollama at {self.address} broke. Check that it is running, then try again."
                ) from error
        stop.raise_if_stopped()

    def _connect(self) -> HTTPConnection:
        connecting(self.address, "reach Ollama", model_server=True)
        kind = HTTPSConnection if self._secure else HTTPConnection
        connection = kind(self._host, self._port, timeout=CONNECT_SECONDS)
        try:
            connection.connect()
        except (OSError, UnicodeError) as error:
            raise OllamaUnreachable(
                f"Ollama is not answering at {self.address}. Start it with `ollama serve`, "
                "or choose a model that runs without it (`chainring models list`)."
            ) from error
        return connection

    def _replies(self, response: HTTPResponse) -> Iterator[dict[str, Any]]:
        if response.status != 200:
            reason = response.read(2000).decode(errors="replace")
            with suppress(ValueError, KeyError, TypeError):
                reason = json.loads(reason)["error"]
            raise OllamaRefusal(response.status, str(reason or response.reason))
        for line in filter(bytes.strip, response):
            try:
                reply = dict(json.loads(line))
            except (ValueError, TypeError) as error:
                raise GenerationError(
                    f"The server at {self.address} sent something that Ollama would not. Check the address."
                ) from error
            if "error" in reply:
                raise OllamaRefusal(200, str(reply["error"]))
            yield reply


def _hang_up(channel: socket.socket) -> None:
    with suppress(OSError):
        channel.shutdown(socket.SHUT_RDWR)
