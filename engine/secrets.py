"""Passwords and keys. They live in the system keyring or the environment, never in a file of ours."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from engine.errors import ChainringError

if TYPE_CHECKING:
    from keyring.backend import KeyringBackend

SERVICE = "chainring"
SHORTEST_GUESS = 8  # characters of a value that may be no secret at all, such as a sort key or a LOG_LEVEL
_SECRET_NAME = re.compile(r"(?i)(?:^|_)(?:(?:api)?key|token|secret|pass(?:w(?:or)?d)?|credentials?)(?:$|_)")
_PLAINLY_SECRET_NAME = re.compile(r"(?i)(?:password|passwd|secret|api_?key|(?:access|auth|api)_?token)$")


def secrets_in_environment() -> set[str]:
    return {value for name, value in os.environ.items() if _SECRET_NAME.search(name) and len(value) >= SHORTEST_GUESS}


def looks_secret(name: str, value: object) -> bool:
    """For a parameter's default, which may have come from the environment."""
    if not (isinstance(value, str) and value):
        return False
    is_code = len(value) >= SHORTEST_GUESS and any(map(str.isdigit, value))
    is_named = _PLAINLY_SECRET_NAME.search(name) or (is_code and _SECRET_NAME.search(name))
    has_login = re.search(r"://[^/:@\s]+:[^/@\s]+@", value)
    return bool(is_named or has_login) or any(secret in value for secret in secrets_in_environment())


def environment_name(key: str) -> str:
    """The variable that supplies a secret: CHAINRING_EMAIL_PASSWORD for "email.password"."""
    return "CHAINRING_" + re.sub(r"[^A-Z0-9]+", "_", key.upper())


def get_secret(key: str, scope: str = "") -> str | None:
    """The environment comes first. None if the secret is not set. The keyring keeps one for each `scope`."""
    if value := os.environ.get(environment_name(key)):
        return value
    with _keyring(key) as keyring:
        return keyring.get_password(SERVICE, _entry(key, scope)) if keyring else None


def set_secret(key: str, value: str, scope: str = "") -> None:
    if os.environ.get(environment_name(key), value) not in (value, ""):
        raise ChainringError(f"{environment_name(key)} is set and comes before the keyring. Change or unset it.")
    with _keyring(key) as keyring:
        if keyring is None:
            raise ChainringError(
                "This computer has no keyring, and Chainring writes no secret to a file. Install one, such as "
                f"GNOME Keyring or KWallet, or set the environment variable {environment_name(key)}."
            )
        keyring.set_password(SERVICE, _entry(key, scope), value)


def delete_secret(key: str, scope: str = "") -> None:
    with _keyring(key) as keyring:
        if keyring and keyring.get_password(SERVICE, _entry(key, scope)) is not None:
            keyring.delete_password(SERVICE, _entry(key, scope))


def _entry(key: str, scope: str) -> str:
    return f"{key} {scope}" if scope else key


@contextmanager
def _keyring(key: str) -> Iterator[KeyringBackend | None]:
    from keyring import get_keyring
    from keyring.errors import KeyringError

    try:
        backend = get_keyring()
        yield backend if backend.priority >= 1 else None  # lower ones fail, forget, or write a plain file
    except KeyringError as error:
        raise ChainringError(
            f"The keyring refused: {error}. Unlock it, or set the environment variable {environment_name(key)}."
        ) from error
