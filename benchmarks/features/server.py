"""An MCP server whose result is as large as asked for."""

from mcp.server.mcpserver import MCPServer

server = MCPServer("records", log_level="CRITICAL")


@server.tool()
def records(count: int) -> dict[str, list[dict[str, int | str]]]:
    return {"records": [{"id": number, "note": f"Parcel {number} left the depot on time"} for number in range(count)]}


if __name__ == "__main__":
    server.run()
