"""One session with an MCP server. The client is asynchronous, so it lives on a thread of its own."""

import asyncio
import logging
import os
import shutil
import threading
from collections.abc import AsyncIterator, Callable, Coroutine
from concurrent.futures import CancelledError, Future
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager, suppress
from typing import Any, TypeVar

import anyio
import httpx2
from anyio.from_thread import start_blocking_portal
from mcp import Client, MCPError, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.client.subscriptions import ListenNotSupportedError, SubscriptionLost
from mcp.shared.exceptions import ConnectionClosedError
from mcp_types import CallToolResult, Tool, ToolListChangedNotification

from engine.errors import ChainringError
from engine.network import connecting
from engine.settings import load_settings
from engine.stop import StopToken
from toolkits.output import OutputTail
from toolkits.scripts.guard import guarded_command
from toolkits.servers.config import ServerConfig

MAX_TOOLS = 10_000
MAX_PAGES = 2_000
PASSED_ON = {
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS"),
    *("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"),
}
NO_PACKAGE_INDEX = {"UV_OFFLINE": "1", "npm_config_offline": "true"}

T = TypeVar("T")

# Failures reach the user as messages. Without a handler, the client would print their tracebacks too.
for _name in ("mcp", "client"):
    logging.getLogger(_name).addHandler(logging.NullHandler())


class Connection:
    def __init__(self, config: ServerConfig, on_tools_changed: Callable[[], None]) -> None:
        self.alive = True
        self.refusal = ""  # the last HTTP error, which the client does not pass on
        self._config, self._has_opened = config, False
        self._on_tools_changed = on_tools_changed
        self._output: OutputTail | None = None
        self._client: Future[Client] = Future()
        self._resources = ExitStack()
        self._closing = threading.Lock()
        self._portal = self._resources.enter_context(start_blocking_portal(name=f"MCP {config.name}"))
        self._session = self._portal.start_task_soon(self._hold)

    def list_tools(self, timeout: float, stop: StopToken) -> list[Tool]:
        async def pages(client: Client) -> list[Tool]:
            tools: list[Tool] = []
            cursor = None
            for _ in range(MAX_PAGES):
                page = await client.list_tools(cursor=cursor, cache_mode="refresh")
                tools += page.tools
                if len(tools) > MAX_TOOLS:
                    break
                if not (cursor := page.next_cursor):
                    return tools
            raise ChainringError(f"its list has over {MAX_TOOLS:,} tools or {MAX_PAGES:,} pages")

        return self._run(pages, timeout, stop)

    def call(self, name: str, arguments: dict[str, Any], stop: StopToken) -> CallToolResult:
        return self._run(lambda client: client.call_tool(name, arguments), self._config.timeout, stop)

    def may_have_acted(self, error: Exception) -> bool:
        """Whether a call that failed so could have reached a server that then gave no answer."""
        if not self._has_opened or self.refusal.startswith("HTTP 4"):
            return False
        if isinstance(error, MCPError) and not self.refusal:
            return isinstance(error, ConnectionClosedError)
        return True

    def close(self) -> str:
        """End the session and the process. Returns the end of what it wrote to stderr."""
        with self._closing:
            self.alive = False
            self._session.cancel()
            self._resources.close()
        return self._output.final_text() if self._output else ""

    def _run(self, request: Callable[[Client], Coroutine[Any, Any, T]], timeout: float, stop: StopToken) -> T:
        async def bounded() -> T:
            with anyio.fail_after(timeout):
                return await request(await asyncio.shield(asyncio.wrap_future(self._client)))

        stop.raise_if_stopped()
        pending = self._portal.start_task_soon(bounded)
        try:
            with stop.interrupting(pending.cancel):
                return pending.result()
        except CancelledError:
            stop.raise_if_stopped()
            raise ConnectionError("the connection closed") from None
        finally:
            pending.cancel()

    async def _hold(self) -> None:
        """The client must be entered and left in one task."""
        try:
            client = Client(self._transport(), message_handler=self._notified, validate_tool_results=False)
            async with client:
                self._has_opened = True
                self._client.set_result(client)
                await self._follow_changes(client)
                await anyio.sleep_forever()
        except Exception as error:  # noqa: BLE001  # whatever a foreign server causes, in groups of any depth
            if not self._client.done():
                self._client.set_exception(error)
        finally:
            self.alive = False
            self._client.cancel()

    async def _notified(self, message: object) -> None:
        if isinstance(message, ToolListChangedNotification):
            self._on_tools_changed()

    async def _follow_changes(self, client: Client) -> None:
        """Newer servers announce changes only to a client that listens."""
        tools = client.server_capabilities.tools
        with suppress(ListenNotSupportedError, MCPError):
            while self.alive and tools and tools.list_changed:
                with suppress(SubscriptionLost):
                    async with client.listen(tools_list_changed=True) as changes:
                        self._on_tools_changed()  # what changed before this is not replayed
                        async for _ in changes:
                            self._on_tools_changed()
                await anyio.sleep(5)

    @asynccontextmanager
    async def _transport(self) -> AsyncIterator[Any]:
        async with AsyncExitStack() as stack:
            incoming, outgoing = await (self._open_http(stack) if self._config.url else self._open_stdio(stack))
            relay, relayed = anyio.create_memory_object_stream[Any]()

            async def watch() -> None:
                """Notices a server that ends while idle, so that the next call can start it again."""
                with relay, suppress(anyio.BrokenResourceError, anyio.ClosedResourceError):
                    async for message in incoming:
                        await relay.send(message)
                    self.alive = False

            with relayed:
                async with anyio.create_task_group() as tasks:
                    tasks.start_soon(watch)
                    yield relayed, outgoing
                    tasks.cancel_scope.cancel()

    async def _open_stdio(self, stack: AsyncExitStack) -> Any:
        config = self._config
        reading, writing = os.pipe()
        self._output = OutputTail(os.fdopen(reading, "rb"))
        command, folder = [os.path.expanduser(config.command), *config.args], os.path.expanduser(config.cwd)
        program = os.path.join(folder, command[0]) if os.path.dirname(command[0]) else command[0]
        if shutil.which(program, path=config.env.get("PATH")):  # or the client is left to say what is missing
            command = guarded_command(command)
        env = _environment(config.env)
        parameters = StdioServerParameters(command=command[0], args=command[1:], env=env, cwd=folder or None)
        with os.fdopen(writing, "w") as errors:
            return await stack.enter_async_context(stdio_client(parameters, errors))

    async def _open_http(self, stack: AsyncExitStack) -> Any:
        async def gate(request: httpx2.Request) -> None:
            """The client also sends requests of its own: to listen, to reconnect and to end the session."""
            connecting(str(request.url), "use an MCP server")

        async def note(response: httpx2.Response) -> None:
            if response.request.method == "POST":
                self.refusal = f"HTTP {response.status_code} {response.reason_phrase}" if response.is_error else ""

        timeout = httpx2.Timeout(30, read=None)  # each request has a deadline of its own
        http = httpx2.AsyncClient(
            headers=self._config.headers, timeout=timeout, event_hooks={"request": [gate], "response": [note]}
        )
        await stack.enter_async_context(http)
        return await stack.enter_async_context(streamable_http_client(self._config.url, http_client=http))


def _environment(own: dict[str, str]) -> dict[str, str]:
    """What a server gets beside the client's basic variables, such as PATH."""
    wanted = PASSED_ON - set(map(str.upper, own))  # an inherited https_proxy would outrank its own HTTPS_PROXY
    inherited = {name: value for name, value in os.environ.items() if name.upper() in wanted}
    return inherited | own | (NO_PACKAGE_INDEX if load_settings().offline else {})
