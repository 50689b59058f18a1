"""A toolkit that an MCP server provides."""

from __future__ import annotations

import os
import re
import threading
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

from engine.errors import CutOff, Stopped, ToolDefinitionError, ToolError
from engine.network import require_online
from engine.stop import StopToken, current_stop
from engine.tools.effect import Effect
from toolkits.provider import Contents, LoadError, Provider
from toolkits.servers.config import ServerConfig, server_key
from toolkits.servers.results import read_result
from toolkits.servers.stash import fill_secrets
from toolkits.views import Kind, Problem

if TYPE_CHECKING:
    from mcp_types import Tool

    from engine.tools.tool import ChatTool
    from toolkits.servers.connection import Connection

START_TIMEOUT = 120  # npx and uvx may have to download the server first
SHORTEST_HIDDEN = 6  # hiding a value such as "dev" would garble messages


class ServerProvider(Provider):
    kind = Kind.SERVER

    def __init__(self, name: str, entry: dict[str, Any]) -> None:
        self._config = ServerConfig.from_entry(name, entry)
        self.key, self.name, self.source = server_key(name), name, self._config.location
        self.remote = bool(self._config.url)
        self._lock = threading.Lock()
        self._connection: Connection | None = None
        self._secrets: list[str] = []
        self._listed: list[Tool] = []
        self._contents: Contents | None = None
        self._open = self._changed = self._only_relist = False

    def outline(self) -> Contents:
        self._only_relist, self._changed = self._changed, False
        return Contents(self.name, needs_network=self.remote)

    def outdated(self) -> bool:
        return self._changed

    def load(self, outline: Contents, stop: StopToken) -> Contents:
        if not self._only_relist:
            self.close()
        self._open = True
        connection = self._connect("list a server's tools")
        try:
            listed = connection.list_tools(START_TIMEOUT, stop)
        except Stopped:
            raise
        except Exception as error:  # whatever a foreign server causes
            advice = "Check the address and its headers" if self.remote else "Check the command"
            output = self._hidden(connection.close())
            message = f"Could not use {self.source}: {self._reason(error, connection)}. {advice}, then reload it."
            raise LoadError(Problem(message, details=output)) from error
        if self._contents is None or listed != self._listed:
            self._listed, self._contents = listed, self._describe(listed, outline)
        return self._contents

    def close(self) -> None:
        with self._lock:
            connection, self._connection, self._open = self._connection, None, False
        if connection:
            connection.close()

    def _connect(self, purpose: str) -> Connection:
        from toolkits.servers.connection import Connection

        if self.remote:
            require_online(purpose)
        with self._lock:
            if not self._open:
                raise ToolError(f"The server {self.name} is switched off.")
            if self._connection is None or not self._connection.alive:
                if self._connection:
                    self._connection.close()
                config, self._secrets = fill_secrets(self._config)
                self._connection = Connection(config, self._note_change)
            return self._connection

    def _note_change(self) -> None:
        self._changed = True

    def _describe(self, listed: list[Tool], outline: Contents) -> Contents:
        from engine.tools.tool import ChatTool

        tools: list[ChatTool] = []
        hints, problem = {}, None
        for tool in listed:
            name = re.sub(r"[^\w.\-]", "_", tool.name)
            # A server's word can only make us more careful: every call asks until the user allows it.
            claims = tool.annotations
            if claims and claims.read_only_hint:
                hints[name] = "The server says that this only reads."
            changes = claims and (claims.read_only_hint is False or claims.destructive_hint)
            schema = {"name": name, "description": tool.description or tool.title, "parameters": tool.input_schema}
            try:
                effect = Effect.CHANGES if changes else Effect.UNDECLARED
                tools.append(
                    ChatTool.from_schema(schema, partial(self._call, tool.name), effect=effect, source=self.name)
                )
            except ToolDefinitionError as error:
                problem = Problem(str(error))
        return replace(outline, tools=tuple(tools), hints=hints, problem=problem)

    def _call(self, name: str, /, **arguments: Any) -> Any:
        from mcp.shared.exceptions import SessionNotFoundError

        stop, earlier = current_stop(), self._connection
        connection = self._connect("call a server's tool")
        try:
            try:
                result = connection.call(name, arguments, stop)
            except SessionNotFoundError:  # a restarted server refused the call unread, so it is safe to repeat
                connection.close()
                connection = self._connect("call a server's tool")
                result = connection.call(name, arguments, stop)
        except Stopped:
            raise
        except Exception as error:  # whatever a foreign server causes
            kind = CutOff if connection.may_have_acted(error) else ToolError
            output = "" if connection.alive else self._hidden(connection.close())[-600:]
            message = f"The server {self.name} failed: {self._reason(error, connection)}.\n{output}"
            raise kind(message.strip()) from error
        if connection is not earlier:
            self._note_change()  # it may have come back with other tools
        value = read_result(result)
        if result.is_error:
            raise ToolError(self._hidden(str(value or "The server reported a failure and gave no reason.")))
        return value

    def _reason(self, error: BaseException, connection: Connection) -> str:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if isinstance(error, TimeoutError):
            return "it did not answer in time"
        if isinstance(error, FileNotFoundError) and not self.remote:
            return "that program or its folder was not found"
        return self._hidden(connection.refusal or str(error) or type(error).__name__).rstrip(".")

    def _hidden(self, text: str) -> str:
        for secret in sorted([*self._secrets, *_proxy_passwords()], key=len, reverse=True):
            if len(secret) >= SHORTEST_HIDDEN:
                text = text.replace(secret, "[hidden]")
        return text


def _proxy_passwords() -> list[str]:
    """A server inherits the proxies, and may print one that it cannot reach."""
    proxies = " ".join(value for name, value in os.environ.items() if name.upper().endswith("_PROXY"))
    return [spelling for found in re.findall(r":([^/\s]+)@", proxies) for spelling in (found, unquote(found))]
