"""HTTP to a model server, with reads that Stop interrupts. No proxy is used and no redirect is followed."""

import ipaddress
import json
import socket
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException, HTTPResponse, HTTPSConnection
from typing import Any
from urllib.parse import urlsplit

from engine.backends.base import GenerationError
from engine.errors import ChainringError
from engine.network import connecting
from engine.stop import StopToken

CONNECT_SECONDS = 3.0
SILENCE_SECONDS = 1800.0  # a server sends nothing while it loads a model and reads a prompt
STATUS_SECONDS = 15.0  # for a request that never waits for a model


class ServerUnreachable(ChainringError):
    pass


class ServerRefusal(ChainringError):
    """The server answered with an error. `status` is 200 if it came in mid-stream."""

    def __init__(self, title: str, status: int, reason: str, retry_after: str = "") -> None:
        super().__init__(
            f"{title[0].upper()}{title[1:]} reported an error: {reason.rstrip('.')}. Its log may say more."
        )
        self.status, self.reason, self.retry_after = status, reason, retry_after


class HttpServer(ABC):
    title: str  # as it stands in the middle of a sentence
    advice: str  # for when it does not answer
    unreachable: type[ServerUnreachable] = ServerUnreachable

    def __init__(self, given: str, usual_port: int) -> None:
        """Raises ValueError if `given` is no address."""
        url = urlsplit(given if "://" in given else f"//{given}")
        if url.scheme not in ("", "http", "https"):
            raise ValueError(url.scheme)
        self._port = url.port or {"": usual_port, "http": 80, "https": 443}[url.scheme]
        # A server may be told to listen "everywhere", which is no place to connect to.
        self.host = url.hostname if url.hostname and url.hostname not in ("0.0.0.0", "::") else "127.0.0.1"
        self._secure, self._path = url.scheme == "https", url.path.rstrip("/")
        shown_host = f"[{self.host}]" if ":" in self.host else self.host
        self.address = f"{url.scheme or 'http'}://{shown_host}:{self._port}{self._path}"

    @property
    def is_local(self) -> bool:
        with suppress(ValueError):
            return ipaddress.ip_address(self.host).is_loopback
        return self.host == "localhost"

    @property
    def other_machine(self) -> str:
        """Its name, or empty for this one."""
        return "" if self.is_local else self.host

    def request(
        self, method: str, path: str, body: Mapping[str, Any] | None = None, stop: StopToken | None = None
    ) -> dict[str, Any]:
        replies = list(self._exchange(method, path, body, stop or StopToken()))
        return replies[-1] if replies else {}

    def stream(self, path: str, body: Mapping[str, Any], stop: StopToken) -> Iterator[dict[str, Any]]:
        return self._exchange("POST", path, body, stop)

    @abstractmethod
    def _documents(self, response: HTTPResponse) -> Iterable[bytes]:
        """The JSON texts of a successful response, as they arrive."""

    def _is_quick(self, method: str, path: str, body: Mapping[str, Any] | None) -> bool:
        return method == "GET"

    def _headers(self) -> dict[str, str]:
        return {"Content-Type": "application/json"}

    def _refusal(self, status: int, error: Any, retry_after: str = "") -> ChainringError:
        reason = error.get("message", error) if isinstance(error, dict) else error
        return ServerRefusal(self.title, status, str(reason), retry_after)

    def _exchange(
        self, method: str, path: str, body: Mapping[str, Any] | None, stop: StopToken
    ) -> Iterator[dict[str, Any]]:
        headers = self._headers()
        with closing(self._connect()) as connection:
            channel = connection.sock
            channel.settimeout(STATUS_SECONDS if self._is_quick(method, path, body) else SILENCE_SECONDS)
            try:
                # Hanging up is the only way to cancel a request, and it wakes our blocked read.
                with stop.interrupting(lambda: _hang_up(channel)):
                    connection.request(method, self._path + path, None if body is None else json.dumps(body), headers)
                    with connection.getresponse() as response:
                        yield from self._replies(response, stop)
            except (OSError, HTTPException) as error:
                stop.raise_if_stopped()
                raise GenerationError(
                    f"The connection to {self.title} at {self.address} broke. Check that it is running, then try again."
                ) from error
        stop.raise_if_stopped()

    def _connect(self) -> HTTPConnection:
        connecting(self.address, f"reach {self.title}", model_server=True)
        kind = HTTPSConnection if self._secure else HTTPConnection
        try:
            connection = kind(self.host, self._port, timeout=CONNECT_SECONDS)
            connection.connect()
        except (OSError, UnicodeError, HTTPException) as error:
            distrust = getattr(error, "verify_message", "")
            advice = f"Its certificate is not trusted ({distrust}): name its issuer's in SSL_CERT_FILE."
            raise self.unreachable(
                f"{self.title[0].upper()}{self.title[1:]} is not answering at {self.address}. "
                f"{advice if distrust else self.advice}"
            ) from error
        return connection

    def _replies(self, response: HTTPResponse, stop: StopToken) -> Iterator[dict[str, Any]]:
        if response.status != 200:
            error: Any = response.read(2000).decode(errors="replace")
            if response.headers.get_content_type() == "text/html":  # a proxy's page
                error = ""
            with suppress(ValueError, AttributeError):
                error = (told := json.loads(error)).get("error", told)
            raise self._refusal(response.status, error or response.reason, response.getheader("Retry-After", ""))
        for document in self._documents(response):
            try:
                reply = dict(json.loads(document))
            except (ValueError, TypeError) as garbled:
                stop.raise_if_stopped()
                raise GenerationError(
                    f"The server at {self.address} sent something that {self.title} would not. Check the address."
                ) from garbled
            if reply.get("error"):
                raise self._refusal(200, reply["error"])
            yield reply


def _hang_up(channel: socket.socket) -> None:
    with suppress(OSError):
        channel.shutdown(socket.SHUT_RDWR)
