"""A loopback stand-in for the chat endpoint of Ollama, and a real llama-server."""

import json
import os
import shutil
import socket
import subprocess
from contextlib import suppress

import pytest

from engine.backends import scheduler
from engine.backends.served.server import ModelServer
from engine.errors import ChainringError
from engine.settings import Settings
from tests.conftest import _skip_except_in_ci
from tests.model_sources import Handler, Source
from tests.toolkits.waiting import until


class ChatHandler(Handler):
    def answer(self):
        ollama = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "{}")
        status, lines = 200, [{"version": "0.24.0"}]
        if self.path == "/api/show":
            status, lines = (200, [ollama.shown]) if ollama.shown else (404, [{"error": "model not found"}])
        elif self.path == "/api/ps":
            running = {"name": "model:latest", "digest": "abc", "size": 10, "size_vram": 4, "context_length": 4096}
            lines = [{"models": [running]}]
        elif self.path == "/api/tags":
            lines = [{"models": [{"name": "model:latest", "digest": ollama.digest}]}]
        elif self.path == "/api/chat":
            ollama.requests.append(body)
            reply = self.chat(body)
            status, lines = reply if isinstance(reply, tuple) else (200, reply)
        content = "".join(f"{line if isinstance(line, str) else json.dumps(line)}\n" for line in lines).encode()
        self.reply(status, content)

    def chat(self, body):
        ollama = self.server
        if not body["messages"]:
            return ollama.loading
        if not is_probe(body) and body.get("logprobs") and body["options"]["num_predict"] == 1:
            return [{"done": True}]  # a look at the odds uses up no reply
        if not is_probe(body):
            ollama.chats.append(body)
            ollama.stall = not ollama.replies
            return ollama.replies.pop(0) if ollama.replies else []
        if refusal := ollama.refuse_probe(body):
            return refusal
        odds = [{"top_logprobs": [{"token": "5", "logprob": 0}]}] if body.get("logprobs") else None
        return [{"message": {"content": '"fig"' if "format" in body else " 5"}, "logprobs": odds, "done": True}]

    do_GET = do_POST = answer


def is_probe(body):
    return body["messages"][0]["role"] == "user"  # a chat begins with a system message


@pytest.fixture
def ollama(monkeypatch):
    """Serves `model`. Each of `replies` is a list of lines, or a status and one; past them it falls silent."""
    with Source(ChatHandler).running() as server:
        server.shown = {"capabilities": ["completion", "tools"], "template": "<|im_start|>"}
        server.loading, server.refuse_probe = [{"done": True, "done_reason": "load"}], lambda body: None
        server.replies, server.chats, server.digest = [], [], "abc"
        monkeypatch.setenv("OLLAMA_HOST", server.url)
        monkeypatch.setattr(scheduler, "_schedulers", {})  # an earlier test's server may have had this port
        yield server


@pytest.fixture(scope="session")
def real_llama_server(request):
    """The address of a llama-server from PATH, with the test model in two slots of 2,048 tokens."""
    if not (program := shutil.which("llama-server")):
        _skip_except_in_ci("There is no llama-server on PATH.")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = f"--alias smol --host 127.0.0.1 --port {port} --threads 1 --parallel 2 --ctx-size 4096 --api-key sesame"
    command = [program, "--model", request.getfixturevalue("test_model"), *options.split()]
    server = ModelServer(Settings(server_address=f"127.0.0.1:{port}"))

    def is_up():
        assert process.poll() is None, "llama-server ended as it started"
        with suppress(ChainringError):
            return server.request("GET", "/health")

    environment = os.environ | {"OMP_THREAD_LIMIT": "1"}
    with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            until(is_up)
            yield server.address
        finally:
            process.kill()


@pytest.fixture
def served_model(real_llama_server, monkeypatch):
    """The test model's name on that server, which the environment points at for this test."""
    monkeypatch.setenv("CHAINRING_SERVER", real_llama_server)
    monkeypatch.setenv("CHAINRING_SERVER_KEY", "sesame")
    return "server:smol"


@pytest.fixture(scope="module", autouse=True)
def own_models():
    scheduler.unload_models()  # some of these tests count the worker processes
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(scheduler, "_schedulers", {})
        patch.setenv("OMP_THREAD_LIMIT", "1")  # threads spin against each other on a busy machine
        yield
        scheduler.unload_models()
