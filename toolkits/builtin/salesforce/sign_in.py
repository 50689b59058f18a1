"""OAuth for Salesforce: in the browser with PKCE, or with an app's own credentials."""

import base64
import hashlib
import secrets
import threading
import time
from urllib.parse import parse_qsl, urlencode, urlsplit

from pydantic import Field, SecretStr

from engine.errors import ChainringError, ToolError
from engine.network import require_online
from engine.secrets import delete_secret, get_secret, set_secret
from engine.stop import current_stop
from toolkits.settings import SecureAddress, ToolkitSettings, action

PURPOSE = "sign in to Salesforce"
REFRESH_TOKEN = "salesforce.refresh_token"
WAIT_SECONDS = 180

_grants: dict[str, tuple[str, str]] = {}  # access tokens stay in memory
_renewing = threading.Lock()  # an org may accept each refresh token only once


class Settings(ToolkitSettings):
    section = "salesforce"
    required = ("login_url", "consumer_key")

    login_url: SecureAddress = Field(
        default="https://login.salesforce.com",
        title="Login address",
        description="Or your org's own, as in https://acme.my.salesforce.com",
    )
    consumer_key: str = Field(
        default="", title="Consumer key", description="Of an External Client App with the scopes api and refresh_token."
    )
    consumer_secret: SecretStr = Field(
        default=SecretStr(""), title="Consumer secret", description="Only if the app requires one."
    )
    client_credentials: bool = Field(
        default=False,
        title="Sign in as the app",
        description="Use the client credentials flow, with no browser. It needs the secret and your org's own address.",
    )
    callback_port: int = Field(
        default=1717,
        ge=1,
        le=65535,
        title="Callback port",
        description="The app's callback URL must be http://localhost:1717/callback, with this port.",
    )

    def missing(self) -> str:
        if needs := super().missing():
            return needs
        if self.client_credentials:
            return "" if self.consumer_secret else "Fill in its settings: Consumer secret."
        return "" if get_secret(REFRESH_TOKEN) else "Press Sign in, in its settings."

    @action("Sign in")
    def sign_in(self) -> str:
        if needs := super().missing():
            raise ChainringError(needs)
        require_online(PURPOSE)
        verifier, callback = secrets.token_urlsafe(64), f"http://localhost:{self.callback_port}/callback"
        try:
            if self.client_credentials:
                access(self, renew=True)
            else:
                code = _code_from_browser(self, verifier, callback)
                grant = {"code": code, "code_verifier": verifier, "redirect_uri": callback}
                if "refresh_token" not in _request_token(self, grant_type="authorization_code", **grant):
                    raise ChainringError("Salesforce gave no lasting sign-in. Add the scope refresh_token to the app.")
        except ToolError as error:
            raise ChainringError(str(error)) from error
        return "Signed in to Salesforce."

    @action("Sign out")
    def sign_out(self) -> str:
        delete_secret(REFRESH_TOKEN)
        _grants.clear()
        return "Signed out on this computer."


def access(settings: Settings, *, renew: bool = False) -> tuple[str, str]:
    """The org's address and an access token for it."""
    with _renewing:
        if renew or repr(settings) not in _grants:
            if settings.client_credentials:
                _request_token(settings, grant_type="client_credentials")
            else:
                _request_token(settings, grant_type="refresh_token", refresh_token=get_secret(REFRESH_TOKEN) or "")
        return _grants[repr(settings)]


def _request_token(settings: Settings, **grant: str) -> dict[str, str]:
    from toolkits.web_session import web_session

    form = grant | {"client_id": settings.consumer_key, "client_secret": settings.consumer_secret.get_secret_value()}
    with web_session(PURPOSE) as session:
        filled = {name: value for name, value in form.items() if value}
        response = session.post(f"{settings.login_url}/services/oauth2/token", filled, allow_redirects=False)
        if response.status_code not in (400, 401):
            response.raise_for_status()
        reply: dict[str, str] = response.json()
    if "access_token" not in reply:
        reason = reply.get("error_description", "no reason given")
        raise ToolError(f"Salesforce refused the sign-in ({reason}). Check the toolkit's settings and sign in again.")
    if "refresh_token" in reply and reply["refresh_token"] != grant.get("refresh_token"):
        set_secret(REFRESH_TOKEN, reply["refresh_token"])
    _grants[repr(settings)] = reply["instance_url"], reply["access_token"]
    return reply


def _code_from_browser(settings: Settings, verifier: str, callback: str) -> str:
    import webbrowser
    from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

    challenge = base64.urlsafe_b64encode(hashlib.sha256(verifier.encode()).digest()).decode().rstrip("=")
    state = secrets.token_urlsafe()
    query = urlencode(
        {"response_type": "code", "client_id": settings.consumer_key, "redirect_uri": callback, "state": state}
        | {"scope": "api refresh_token", "code_challenge": challenge, "code_challenge_method": "S256"}
    )
    answer: dict[str, str] = {}

    class Callback(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            fields = dict(parse_qsl(urlsplit(self.path).query))
            if fields.get("state") != state:
                self.send_error(404)
                return
            answer.update(fields)
            self.send_response(200)
            self.send_header("Content-Type", "text/plain")
            self.end_headers()
            self.wfile.write(b"You can close this tab and go back to Chainring.")

        def log_message(self, format: str, *args: object) -> None:
            """The request's line holds the code, so it is not printed."""

    try:
        server = ThreadingHTTPServer(("127.0.0.1", settings.callback_port), Callback)
    except OSError as error:
        raise ChainringError(f"Port {settings.callback_port} is in use. Choose another callback port.") from error
    with server:
        server.timeout, deadline = 0.1, time.monotonic() + WAIT_SECONDS
        if not webbrowser.open(f"{settings.login_url}/services/oauth2/authorize?{query}"):
            raise ChainringError("No browser could be opened. Set a default browser, or sign in as the app.")
        while not answer and time.monotonic() < deadline:
            current_stop().raise_if_stopped()
            server.handle_request()
    if "code" not in answer:
        reason = answer.get("error_description", "it was not finished in the browser")
        raise ChainringError(f"The sign-in failed: {reason}. Press Sign in to try again.")
    return answer["code"]
