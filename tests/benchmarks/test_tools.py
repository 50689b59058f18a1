"""The command line, with Ollama's own tool calling against a scripted server."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from xml.etree import ElementTree

import pytest
from typer.testing import CliRunner

from benchmarks.__main__ import app


@pytest.fixture
def requests(monkeypatch):
    """The server cancels order A-3358, then repeats what the tool said."""
    received = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            received.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            last = received[-1]["messages"][-1]
            call = {"function": {"name": "cancel_order", "arguments": {"order_id": "A-3358"}}}
            reply = {"content": last["content"]} if last["role"] == "tool" else {"content": "", "tool_calls": [call]}
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"message": {"role": "assistant", **reply}}).encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        monkeypatch.setenv("OLLAMA_HOST", f"127.0.0.1:{server.server_port}")
        yield received
        server.shutdown()


def run(folder, *arguments):
    return (
        CliRunner().invoke(app, [*arguments, "--half", "tuning", "--out", str(folder)], catch_exceptions=False).stdout
    )


def measure(folder, *arguments):
    return run(folder, "tools", "--model", "tiny:1b", "--client", "ollama", *arguments)


def test_the_peer_sees_full_schemas_and_tool_errors(tmp_path, requests):
    assert "solved 1 of 1" in measure(tmp_path, "--only", "shop-10")
    tools = {tool["function"]["name"]: tool["function"] for tool in requests[0]["tools"]}
    assert tools["switch_device"]["parameters"]["properties"]["state"]["enum"] == ["on", "off"]
    assert "The price in dollars" in tools["product_info"]["description"]
    assert requests[1]["messages"][-1]["content"] == "Error: This order has already shipped."


def test_a_second_run_does_only_what_is_left(tmp_path, requests):
    measure(tmp_path, "--only", "shop-10")
    assert "solved 1 of 2" in measure(tmp_path, "--only", "shop-10", "--only", "shop-1")
    assert len(requests) == 4


def test_the_report_keeps_labels_apart(tmp_path, requests):
    measure(tmp_path, "--only", "shop-10", "--only", "shop-1")
    measure(tmp_path, "--only", "shop-1", "--label", "<new>")
    assert "| **Tasks solved** | 50% (1/2) | 0% (0/1) |" in run(tmp_path, "report", "--chart", str(tmp_path / "a.svg"))
    assert "Ollama, all tools (<new>)" in ElementTree.parse(tmp_path / "a.svg").getroot().itertext()
