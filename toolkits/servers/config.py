"""How to reach an MCP server, from a form or from the JSON that other clients use."""

from __future__ import annotations

import json
import os
import shlex
import shutil
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from typing import Any
from urllib.parse import urlsplit

from engine.errors import ChainringError
from toolkits.views import Kind

DEFAULT_TIMEOUT = 120
MAX_TIMEOUT = 86_400
EXAMPLE = '{"mcpServers": {"git": {"command": "uvx", "args": ["mcp-server-git"]}}}'


def server_key(name: str) -> str:
    return f"{Kind.SERVER}:{name}"


@dataclass(frozen=True)
class ServerConfig:
    """Either a `command` with `args`, `env` and `cwd`, or a `url` with `headers`."""

    name: str
    command: str = ""
    args: tuple[str, ...] = ()
    env: dict[str, str] = field(default_factory=dict, repr=False)
    cwd: str = ""
    url: str = ""
    headers: dict[str, str] = field(default_factory=dict, repr=False)
    timeout: float = DEFAULT_TIMEOUT  # seconds for a call
    disabled: bool = False

    @classmethod
    def from_entry(cls, name: str, entry: Any) -> ServerConfig:
        def read(key: str, kind: Any, expected: str) -> Any:
            value = entry.get(key)
            if value is not None and not isinstance(value, kind):
                raise ChainringError(f"In the server {name}, “{key}” must be {expected}. Correct it.")
            return value

        def texts(key: str) -> dict[str, str]:
            return {name: _text(value) for name, value in (read(key, dict, "an object") or {}).items()}

        if not isinstance(entry, dict):
            raise ChainringError(f"“{name}” does not describe a server. Write it as in {EXAMPLE}.")
        if entry.get("type", entry.get("transport")) == "sse":
            raise ChainringError(f"{name} uses the retired SSE transport. Use its streamable HTTP address, often /mcp.")
        timeout = read("timeout", int | float, "a number of seconds") or DEFAULT_TIMEOUT
        return cls(
            name=name,
            command=read("command", str, "text") or "",
            args=tuple(map(_text, read("args", list | tuple, "a list") or ())),
            env=texts("env"),
            cwd=read("cwd", str, "text") or "",
            url=next(filter(None, (read(key, str, "text") for key in ("url", "serverUrl", "httpUrl"))), ""),
            headers=texts("headers"),
            timeout=timeout,
            disabled=entry.get("disabled") is True,
        ).checked()

    def checked(self) -> ServerConfig:
        """Also splits a whole command line that was given as the command."""
        if not self.name.strip():
            raise ChainringError("The server needs a name.")
        command, url = self.command.strip(), self.url.strip()
        if bool(command) == bool(url):
            raise ChainringError(f"Give the server {self.name} either a command or a URL.")
        if not 0 < self.timeout <= MAX_TIMEOUT:
            raise ChainringError(f"Give the server {self.name} a timeout of up to {MAX_TIMEOUT} seconds.")
        args = self.args
        try:
            if url and not url.startswith("${") and urlsplit(url).scheme not in ("http", "https"):
                raise ValueError("its URL must start with http:// or https://")
            if " " in command and not args and not shutil.which(os.path.expanduser(command)):
                command, *rest = shlex.split(command.replace("\\", "\\\\") if os.name == "nt" else command)
                args = tuple(rest)
        except ValueError as error:
            raise ChainringError(f"The server {self.name} cannot be added: {error}. Correct it.") from error
        return replace(self, command=command, args=args, url=url)

    def entry(self) -> dict[str, Any]:
        fields = asdict(self) | {"args": list(self.args)}
        return {key: value for key, value in fields.items() if value and key not in ("name", "disabled")}

    def mapped(self, change: Callable[[str, str], str]) -> ServerConfig:
        """With `change(place, text)` applied to each text."""
        return replace(
            self,
            command=change("command", self.command),
            args=tuple(change(f"arg.{index}", arg) for index, arg in enumerate(self.args)),
            env={key: change(f"env.{key}", value) for key, value in self.env.items()},
            cwd=change("cwd", self.cwd),
            url=change("url", self.url),
            headers={key: change(f"header.{key}", value) for key, value in self.headers.items()},
        )

    @property
    def location(self) -> str:
        return self.url or shlex.join([self.command, *self.args])


def parse_servers(text: str) -> list[ServerConfig]:
    """The servers in pasted JSON: under `mcpServers` or `servers`, or bare, with or without the outer braces."""
    text = text.strip().removeprefix("\ufeff").removeprefix("```json").strip("`").strip().rstrip(",")
    try:
        document = json.loads(f"{{{text}}}" if text.startswith('"') else text)
    except (ValueError, RecursionError) as error:
        raise ChainringError(f"That is not valid JSON: {error}. It should look like {EXAMPLE}.") from error
    for wrapper in ("mcp", "mcpServers", "servers"):
        if isinstance(document, dict) and isinstance(inner := document.get(wrapper), dict) and not _is_entry(inner):
            document = inner
    if not isinstance(document, dict) or not document or _is_entry(document):
        raise ChainringError(f"That JSON names no server. It should look like {EXAMPLE}.")
    return [ServerConfig.from_entry(name, entry) for name, entry in document.items()]


def _is_entry(value: dict[str, Any]) -> bool:
    return any(isinstance(value.get(key), str) for key in ("command", "url"))


def _text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value)
