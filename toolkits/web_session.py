"""HTTP for toolkits: behind the offline switch, logged, limited in time and size, and ended by Stop."""

import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any
from urllib.parse import urlsplit

import requests
from requests.adapters import HTTPAdapter
from urllib3.connection import HTTPConnection
from urllib3.exceptions import HTTPError, NameResolutionError, NewConnectionError

from engine.errors import ToolError
from engine.execution.addresses import host_of, is_private
from engine.network import connecting
from engine.stop import current_stop

SECONDS = 30
CONNECT_SECONDS = 10
MAX_BYTES = 20_000_000
MAX_REDIRECTS = 8

PrivatePolicy = Callable[[str, int], bool]  # whether this host and port may be a private address


@contextmanager
def web_session(purpose: str, may_be_private: PrivatePolicy = lambda host, port: True) -> Iterator[requests.Session]:
    """A session for one call of a tool. Failures become ToolErrors, without the address's query or any header."""
    adapter = _GuardedAdapter(purpose, may_be_private)
    deadline = threading.Timer(SECONDS, adapter.cut)
    deadline.daemon = True
    with requests.Session() as session, current_stop().interrupting(adapter.cut):
        session.verify = session.merge_environment_settings("", {}, None, None, None)["verify"]
        session.trust_env = False  # or the user's .netrc passwords would go to addresses that a model chose
        session.max_redirects = MAX_REDIRECTS
        session.headers["User-Agent"] = "Mozilla/5.0 (compatible; Chainring)"
        session.mount("http://", adapter)
        session.mount("https://", adapter)
        deadline.start()
        try:
            yield session
        except (requests.RequestException, HTTPError) as error:
            current_stop().raise_if_stopped()
            reason = "it took too long" if adapter.was_cut else _reason(error)
            raise ToolError(f"Could not {purpose}: {reason}.") from None
        finally:
            deadline.cancel()


def _reason(error: Exception) -> str:
    match error:
        case requests.HTTPError(response=requests.Response() as response):
            return f"the server answered HTTP {response.status_code} {response.reason}".strip()
        case requests.Timeout():
            return "it took too long"
        case requests.exceptions.SSLError():
            return "the secure connection failed, or its certificate is not trusted"
        case requests.TooManyRedirects():
            return "it redirects without end"
        case requests.JSONDecodeError():
            return "the reply is not JSON"
        case ValueError():
            return "that is not a valid http or https address"
    return "the server cannot be reached, or broke off"


class _GuardedAdapter(HTTPAdapter):
    def __init__(self, purpose: str, may_be_private: PrivatePolicy) -> None:
        super().__init__()
        self.was_cut = False
        self._purpose, self._may_be_private = purpose, may_be_private
        self._sockets: list[socket.socket] = []

    def cut(self) -> None:
        self.was_cut = True
        for opened in tuple(self._sockets):
            with suppress(OSError):
                opened.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        super().close()
        for opened in self._sockets:
            opened.close()

    def send(self, request: requests.PreparedRequest, *_: Any, **options: Any) -> requests.Response:
        url = request.url or ""
        connecting(url, self._purpose)
        proxies = requests.utils.get_environ_proxies(url)
        if requests.utils.select_proxy(url, proxies):
            self._check_for_proxy(url)
        options |= {"proxies": proxies, "timeout": (CONNECT_SECONDS, SECONDS)}
        with closing(super().send(request, **options)) as response:
            body = bytearray()
            for chunk in response.iter_content(65536):
                body += chunk
                if len(body) > MAX_BYTES:
                    raise ToolError(f"Could not {self._purpose}: the reply is over {MAX_BYTES // 10**6} MB.")
            if self.was_cut:  # a reply with no stated length looks complete when it is cut
                raise requests.Timeout
            response._content = bytes(body)  # read here, so that the limits hold for redirects too
        return response

    def get_connection_with_tls_context(self, request: Any, verify: Any, proxies: Any = None, cert: Any = None) -> Any:
        pool: Any = super().get_connection_with_tls_context(request, verify, proxies, cert)
        is_direct = not requests.utils.select_proxy(request.url, proxies)
        opener = {"_new_conn": lambda connection: self._open(connection, is_direct)}
        pool.ConnectionCls = type("GuardedConnection", (type(pool).ConnectionCls,), opener)
        return pool

    def _open(self, connection: HTTPConnection, is_direct: bool) -> socket.socket:
        """Connect to the very numbers that were checked, since a second look-up could give others."""
        try:
            found = socket.getaddrinfo(connection.host, connection.port, type=socket.SOCK_STREAM)
        except (socket.gaierror, UnicodeError) as error:
            raise NameResolutionError(connection.host, connection, socket.gaierror(error)) from error
        if is_direct:
            self._check(connection.host, connection.port, [str(entry[4][0]) for entry in found])
        for family, kind, protocol, _, address in found:
            with suppress(OSError):
                opened = socket.socket(family, kind, protocol)
                self._sockets.append(opened)
                if self.was_cut:
                    break
                opened.settimeout(CONNECT_SECONDS)
                opened.connect(address)
                return opened.dup()  # TLS takes over the socket that it is given, and `cut` needs one
        raise NewConnectionError(connection, "no answer")

    def _check_for_proxy(self, url: str) -> None:
        """A proxy does its own look-up, so ours is the best check there is."""
        host, parts = host_of(url), urlsplit(url)
        names = [host]
        with suppress(socket.gaierror, UnicodeError):
            names += [str(entry[4][0]) for entry in socket.getaddrinfo(host, None)]
        self._check(host, parts.port or (443 if parts.scheme == "https" else 80), names)

    def _check(self, host: str, port: int, numbers: list[str]) -> None:
        if any(map(is_private, numbers)) and not self._may_be_private(host, port):
            raise ToolError(f"{host}:{port} is a private address, which opens only if the user types it.")
