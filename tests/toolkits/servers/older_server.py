"""An MCP server of the first protocol version, with one tool on each page."""

import json
import os
import sys

tools = [
    {"name": "untyped", "inputSchema": {"type": "object", "properties": {"value": {}}}},
    {"name": "look/ahead", "inputSchema": {"type": "object", "properties": {"code": {"pattern": "^(?!x)"}}}},
    *({"name": name, "inputSchema": {"type": "object"}} for name in ("grow", "crash", "pid", "ignore")),
]


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


print("Starting up")
for request in map(json.loads, sys.stdin):
    method, params = request["method"], request.get("params") or {}
    if method == "initialize":
        about = {"capabilities": {"tools": {"listChanged": True}}, "serverInfo": {"name": "older", "version": "1"}}
        send(id=request["id"], result={"protocolVersion": "2024-11-05", **about})
    elif method == "tools/list":
        page = int(params.get("cursor", 0))
        more = {"nextCursor": str(page + 1)} if page + 1 < len(tools) else {}
        send(id=request["id"], result={"tools": [tools[page]], **more})
    elif method == "tools/call" and params["name"] != "ignore":
        if params["name"] == "crash":
            sys.exit(f"gave up on {os.environ.get('API_TOKEN')}")
        if params["name"] == "grow":
            tools.append({"name": "grown", "inputSchema": {"type": "object"}})
            send(method="notifications/tools/list_changed")
        text = json.dumps(os.getpid() if params["name"] == "pid" else params["arguments"])
        send(id=request["id"], result={"content": [{"type": "text", "text": text}]})
    elif method != "tools/call" and "id" in request:
        send(id=request["id"], error={"code": -32601, "message": "Method not found"})
