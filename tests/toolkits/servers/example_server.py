"""A real MCP server for the tests. It serves stdio, or HTTP on the listening socket whose number it is given."""

import asyncio
import os
import sys

from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp_types import ToolAnnotations

server = MCPServer("example", log_level="CRITICAL")


@server.tool(annotations=ToolAnnotations(read_only_hint=True))
def add(a: int, b: int) -> int:
    return a + b


@server.tool()
def variable(name: str) -> str:
    return os.environ.get(name, "unset")


@server.tool()
def refuse() -> None:
    raise ToolError("out of stock")


@server.tool()
async def hang(marker: str) -> None:
    open(marker, "w").close()
    await asyncio.Event().wait()


@server.tool()
async def grow(context: Context) -> None:
    server.add_tool(lambda: "new", name="grown")
    await context.notify_tools_changed()


async def guarded(scope, receive, send):
    if scope["type"] == "http" and (b"authorization", b"Bearer open-sesame") not in scope["headers"]:
        await send({"type": "http.response.start", "status": 401, "headers": []})
        await send({"type": "http.response.body"})
    else:
        await app(scope, receive, send)


if len(sys.argv) > 1:
    import uvicorn

    app = server.streamable_http_app()
    uvicorn.run(guarded, fd=int(sys.argv[1]), log_level="critical")
else:
    server.run()
