"""Fixtures that stand in, on loopback, for the web, a mail server and the keyring."""

import json
import os
import socket
import ssl
import threading
from dataclasses import dataclass
from email import message_from_bytes, policy
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest
import trustme
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from tests.keyrings import MemoryKeyring, use_keyring
from toolkits.builtin.email import Settings


@pytest.fixture
def keyring(monkeypatch):
    return use_keyring(monkeypatch, MemoryKeyring())


@pytest.fixture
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


class Inbox(list):
    hangs_up = False

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address.startswith("nobody@"):
            return "550 No such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        self.append((envelope.rcpt_tos, message_from_bytes(envelope.content, policy=policy.default)))
        if self.hangs_up:
            server.transport.abort()
        return "250 OK"


def check_password(server, session, envelope, mechanism, login):
    return AuthResult(success=(login.login, login.password) == (b"jo@example.com", b"hunter2"), handled=False)


@pytest.fixture
def mail_server(tls):
    servers = []

    def start(security="STARTTLS", password="hunter2", encrypts=True):
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        inbox = Inbox()
        options = {"ssl_context" if security == "TLS" else "tls_context": tls if encrypts else None}
        server = Controller(
            inbox,
            "127.0.0.1",
            port,
            server_hostname="mail",
            authenticator=check_password,
            auth_require_tls=False,
            **options,
        )
        server.start()
        servers.append(server)
        Settings(sender="Jo <jo@example.com>", host="127.0.0.1", port=port, security=security, password=password).save()
        return inbox

    yield start
    for server in servers:
        server.stop()
