"""The address and key of the server that the user chose, and HTTP to it."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from http.client import HTTPResponse
from typing import Any

from engine.backends.http_server import HttpServer
from engine.errors import ChainringError
from engine.secrets import delete_secret, environment_name, get_secret, set_secret
from engine.settings import Settings
from engine.stop import StopToken

ADDRESS_VARIABLE = "CHAINRING_SERVER"
KEY = "server.key"
KEY_VARIABLE = environment_name(KEY)


def chosen_address(settings: Settings) -> str:
    return (os.environ.get(ADDRESS_VARIABLE) or settings.server_address).strip().strip("\"'")


class ModelServer(HttpServer):
    title = "the model server"
    advice = "Check that it is running and that its address in Settings is right, or choose another model."

    def __init__(self, settings: Settings) -> None:
        if not (given := chosen_address(settings)):
            raise ChainringError(f"No model server is set. Give its address in Settings or in {ADDRESS_VARIABLE}.")
        try:
            if not re.fullmatch(r"[!-~]+", given) or re.search(r"[@?#]", given):
                raise ValueError
            super().__init__(re.sub(r"/v1(/chat/completions|/models)?/*$", "", given), usual_port=8080)
        except ValueError:
            raise ChainringError(  # without the address, which may hold a password
                f"That is not an address for a model server. Write it as http://host:port in {ADDRESS_VARIABLE} or "
                "in Settings, with no password or key in it."
            ) from None
        self._key: str | None = None  # until it has been looked up

    def models(self, stop: StopToken) -> dict[str, dict[str, Any]]:
        listed = self.request("GET", "/v1/models", stop=stop).get("data")
        if not isinstance(listed, list):
            raise ChainringError(f"The server at {self.address} lists no models. Check its address in Settings.")
        return {str(entry["id"]): entry for entry in listed if isinstance(entry, dict) and "id" in entry}

    def key(self) -> str:
        """A stored key belongs to one address, so no other server is ever sent it."""
        if self._key is None:
            self._key = ""
            with suppress(ChainringError):  # a locked keyring is no obstacle to a server that wants no key
                self._key = (get_secret(KEY, self.address) or "").strip()
        return self._key

    def save_key(self, key: str) -> None:
        if key:
            set_secret(KEY, _checked(key), self.address)
        else:
            delete_secret(KEY, self.address)
        self._key = None

    def _headers(self) -> dict[str, str]:
        key = self.key()
        return super()._headers() | ({"Authorization": f"Bearer {_checked(key)}"} if key else {})

    def _documents(self, response: HTTPResponse) -> Iterator[bytes]:
        if response.headers.get_content_type() != "text/event-stream":
            yield response.read()
            return
        for line in response:
            field, _, value = line.strip().partition(b":")
            if value.strip() == b"[DONE]":
                return
            if field == b"data" and value:
                yield value

    def _refusal(self, status: int, error: Any, retry_after: str = "") -> ChainringError:
        if status in (401, 403):
            problem = "did not accept the API key" if self._key else "wants an API key"
            self._key = None  # the user may be about to store another
            return ChainringError(f"The server at {self.address} {problem}. Give it in Settings or in {KEY_VARIABLE}.")
        if isinstance(error, dict):
            error = error.get("message", error)
        reason = str(error).replace(self._key, "[the key]") if self._key else error
        return super()._refusal(status, reason, retry_after)


def _checked(key: str) -> str:
    if not re.fullmatch(r"[ -~]+", key):
        raise ChainringError(
            f"The API key holds a line break or an odd character. Copy it again to Settings or {KEY_VARIABLE}."
        )
    return key
