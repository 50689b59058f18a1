import json
import os
import socket
import ssl
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest
import trustme

from tests.keyrings import MemoryKeyring, use_keyring


@pytest.fixture(autouse=True)
def keyring(monkeypatch):
    return use_keyring(monkeypatch, MemoryKeyring())


@pytest.fixture(autouse=True)
def only_loopback(monkeypatch):
    """Every name leads to this computer, so no test can reach another."""
    look_up = socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", lambda host, *rest, **options: look_up("127.0.0.1", *rest, **options))
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


@pytest.fixture
def tls(tmp_path, monkeypatch):
    """A server's context, with a certificate that clients trust."""
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    for name in ("REQUESTS_CA_BUNDLE", "SSL_CERT_FILE"):
        monkeypatch.setenv(name, str(tmp_path / "authority.pem"))
    return context


@dataclass
class Request:
    path: str
    fields: dict
    headers: dict


class Site(BaseHTTPRequestHandler):
    """A route is a body, a (status, headers, body), or a function from the request to either."""

    def do_GET(self):
        address = urlsplit(self.path)
        form = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        request = Request(address.path, dict(parse_qsl(address.query or form)), dict(self.headers))
        self.server.requests.append(request)
        reply = self.server.routes.get(address.path, (404, {}, b""))
        reply = reply(request) if callable(reply) else reply
        status, headers, body = reply if isinstance(reply, tuple) else (200, {}, reply)
        if isinstance(body, dict | list):
            headers, body = {"Content-Type": "application/json"}, json.dumps(body).encode()
        self.send_response(status)
        for name, value in ({"Content-Type": "text/html"} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        for chunk in [body] if isinstance(body, bytes) else body:
            self.wfile.write(chunk)

    do_POST = do_GET

    def log_message(self, *arguments):
        pass


@pytest.fixture
def serve():
    servers = []

    def start(routes, tls=None):
        server = ThreadingHTTPServer(("127.0.0.1", 0), Site)
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.routes, server.requests = routes, []
        server.url = f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        servers.append(server)
        return server

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()
