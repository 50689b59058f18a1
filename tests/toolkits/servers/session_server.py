"""An MCP server over HTTP of a protocol version that has sessions, which a test can make it forget."""

import json
import threading
import uuid
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        method, session = request["method"], self.headers.get("Mcp-Session-Id")
        if method == "initialize":
            self.server.sessions.add(session := uuid.uuid4().hex)
            about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "sessions", "version": "1"}}
            result = {"protocolVersion": "2025-06-18", **about}
        elif session not in self.server.sessions:
            return self.reply(404 if session else 400)
        elif method == "tools/list":
            result = {"tools": [{"name": "session", "inputSchema": {"type": "object"}}]}
        elif method == "tools/call":
            self.server.calls += 1
            result = {"content": [{"type": "text", "text": session}]}
        else:
            return self.reply(202)
        return self.reply(200, json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), session)

    def do_GET(self):
        self.reply(405)

    do_DELETE = do_GET

    def reply(self, status, body="", session=None):
        self.server.methods.append(self.command)
        self.send_response(status)
        if session:
            self.send_header("Content-Type", "application/json")
            self.send_header("Mcp-Session-Id", session)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *arguments):
        pass


@contextmanager
def session_server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.sessions, server.methods, server.calls = set(), [], 0
        server.url = f"http://127.0.0.1:{server.server_port}/mcp"
        thread = threading.Thread(target=server.serve_forever, args=[0.01])
        thread.start()
        try:
            yield server
        finally:
            server.shutdown()
            thread.join()
