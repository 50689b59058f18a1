"""Moves a server's secrets to the keyring, and leaves placeholders in what is saved and shown."""

import json
import os
import re
from typing import Any

from engine.errors import ChainringError
from engine.secrets import delete_secret, get_secret, set_secret
from toolkits.servers.config import ServerConfig

_PLACEHOLDER = re.compile(r"\$\{(?:(secret|env|input):)?([\w.\-]+)(?::-([^}]*))?\}")
_HARMLESS = re.compile(r"(?:Bearer |Basic |Token )?\$\{[\w.:\-]+\}|true|false|\d{0,3}", re.IGNORECASE)
_SECRET_WORD = r"[\w\-]*(?:key|token|secret|passw|auth|credential)[\w\-]*"
_SECRET_FLAG = re.compile(f"-{_SECRET_WORD}", re.IGNORECASE)
# The password in an address, and what follows `api_key=` or `Authorization:`.
_SECRET_PART = re.compile(rf"(://[^/:@\s]*:)([^/\s]+)(?=@)|((?:^|[?&;]){_SECRET_WORD}(?:=|: ?))([^&]+)", re.IGNORECASE)


def stash_secrets(config: ServerConfig) -> ServerConfig:
    """Any variable or header may be a secret, so all go, as do the parts of arguments that are marked as one."""
    flagged = {f"arg.{index + 1}" for index, arg in enumerate(config.args) if _SECRET_FLAG.fullmatch(arg)}
    taken = _stashed(config.entry())

    def stash(place: str, text: str) -> str:
        if _HARMLESS.fullmatch(text):
            return text
        label = re.sub(r"[^\w.\-]", "_", place)
        while label in taken:
            label += "_"
        taken.add(label)
        if get_secret(_key(config.name, label)) != text:
            set_secret(_key(config.name, label), text)
        return f"${{secret:{label}}}"

    def hide(place: str, text: str) -> str:
        if place.startswith(("env.", "header.")) or (place in flagged and not text.startswith("-")):
            return stash(place, text)
        if "${secret:" in text:
            return text
        return _SECRET_PART.sub(lambda found: (found[1] or found[3]) + stash(place, found[2] or found[4]), text)

    return config.mapped(hide)


def fill_secrets(config: ServerConfig) -> tuple[ServerConfig, list[str]]:
    """The config to connect with, and the secrets in it, which no message may show."""
    secrets: list[str] = []

    def fill(found: re.Match[str]) -> str:
        origin, name, default = found.groups()
        if origin == "secret":
            stored = get_secret(_key(config.name, name))
            if stored is None:
                raise ChainringError(
                    f"The keyring has no {name} for {config.name}. Edit the server and enter it again."
                )
            value = _PLACEHOLDER.sub(lambda inner: inner[0] if inner[1] == "secret" else fill(inner), stored)
        elif origin == "input" or (name not in os.environ and default is None):
            raise ChainringError(f"{found[0]} has no value. Set that environment variable, or edit the server.")
        else:
            value = os.environ.get(name, default)
        secrets.extend([value, value.rpartition(" ")[2]])
        return value

    return config.mapped(lambda _, text: _PLACEHOLDER.sub(fill, text)), secrets


def stored_secrets(name: str, entry: dict[str, Any]) -> list[str]:
    return [value for label in _stashed(entry) if (value := get_secret(_key(name, label)))]


def forget_secrets(name: str, entry: dict[str, Any], keep: dict[str, Any]) -> None:
    for label in _stashed(entry) - _stashed(keep):
        delete_secret(_key(name, label))


def _stashed(entry: dict[str, Any]) -> set[str]:
    found = _PLACEHOLDER.finditer(json.dumps(entry, ensure_ascii=False))
    return {placeholder[2] for placeholder in found if placeholder[1] == "secret"}


def _key(name: str, label: str) -> str:
    return f"mcp/{name}/{label}"
