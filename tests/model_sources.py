"""Loopback stand-ins for the places that models come from: Hugging Face, an Ollama server and Ollama's store."""

import hashlib
import json
import threading
from contextlib import contextmanager, suppress
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from engine.models.catalogue import catalogue


class Source(ThreadingHTTPServer):
    def __init__(self, handler):
        super().__init__(("127.0.0.1", 0), handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.stall = False  # fall silent instead of ending a reply
        self.stalled, self.released = threading.Event(), threading.Event()

    @contextmanager
    def running(self):
        thread = threading.Thread(target=self.serve_forever, args=(0.01,))
        thread.start()
        with self:
            yield self
            self.released.set()
            self.shutdown()
        thread.join()


class Handler(BaseHTTPRequestHandler):
    def reply(self, status, content=b"", headers=None):
        with suppress(OSError):
            self.send_response(status)
            for name, value in (headers or {}).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)
        if self.server.stall:
            self.server.stalled.set()
            self.server.released.wait()

    def log_message(self, *arguments):
        pass


class HubHandler(Handler):
    def do_GET(self):
        hub, name = self.server, self.path.rpartition("/")[2]
        if not self.path.startswith("/cdn/"):
            return self.send_redirect(f"/cdn/{name}")
        hub.requests.append((name, self.headers["Range"]))
        if name not in hub.files:
            return self.reply(404)
        start = int(self.headers["Range"][6:-1]) if self.headers["Range"] and hub.resumes else 0
        content = hub.files[name][start:]
        return self.reply(206 if start else 200, content[: hub.cut_after], {"Content-Length": len(content)})

    def send_redirect(self, location):
        self.send_response(302)
        self.send_header("Location", location)
        self.end_headers()


class OllamaHandler(Handler):
    def answer(self):
        ollama = self.server
        name = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "{}").get("model")
        ollama.requests.append((self.path, name))
        lines = [{}]
        if self.path == "/api/tags":
            lines = [{"models": [{"name": n, "digest": f"{ollama.url}{n}", **m} for n, m in ollama.models.items()]}]
        elif self.path == "/api/show":
            lines = [ollama.models[name]]
        elif self.path == "/api/delete":
            del ollama.models[name]
        elif self.path == "/api/pull":
            lines = ollama.pull_updates
            if lines[-1] == {"status": "success"}:
                ollama.models[name] = {"size": 1000}
        self.reply(200, "".join(f"{json.dumps(line)}\n" for line in lines).encode())

    do_GET = do_POST = do_DELETE = answer


@pytest.fixture
def hub(loopback_only, monkeypatch):
    """Serves `files` by their last path segment, behind a redirect as Hugging Face does."""
    with Source(HubHandler).running() as server:
        server.files, server.resumes, server.cut_after = {}, True, None
        monkeypatch.setenv("HF_ENDPOINT", server.url)
        yield server


@pytest.fixture
def ollama_library(monkeypatch):
    """An Ollama server that lists, shows, pulls and deletes `models`."""
    with Source(OllamaHandler).running() as server:
        server.models = {}
        server.pull_updates = [{"status": "pulling manifest"}, {"status": "success"}]
        monkeypatch.setenv("OLLAMA_HOST", server.url)
        yield server


@pytest.fixture
def tiny_gguf(tmp_path):
    """Not a model, but a whole GGUF file, written by the format's own library."""
    gguf = pytest.importorskip("gguf")
    import numpy as np

    writer = gguf.GGUFWriter(tmp_path / "Tiny.gguf", "llama")
    writer.add_license("mit")
    writer.add_block_count(32)
    writer.add_context_length(131_072)
    writer.add_embedding_length(4096)
    writer.add_head_count(32)
    writer.add_head_count_kv(8)
    writer.add_token_list(["a", "é", "end"])
    writer.add_token_scores([0.5] * 2000)
    writer.add_tensor("first", np.ones((8, 64), np.float16))
    writer.add_tensor("last", np.ones(4096, np.float32))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return tmp_path / "Tiny.gguf"


@pytest.fixture
def offered_model(hub, tiny_gguf, monkeypatch):
    """The catalogue's qwen3-4b, with the tiny GGUF on the hub in its place."""
    entry = catalogue()["qwen3-4b"]
    content = hub.files[entry.file] = tiny_gguf.read_bytes()
    entry = replace(entry, size=len(content), sha256=hashlib.sha256(content).hexdigest())
    monkeypatch.setitem(catalogue(), entry.name, entry)
    return entry


@pytest.fixture
def stored_by_ollama(tiny_gguf, tmp_path, monkeypatch):
    """Puts the tiny GGUF in Ollama's store under a manifest's path, and returns the blob."""
    store = tmp_path / "ollama"
    monkeypatch.setenv("OLLAMA_MODELS", str(store))

    def put(manifest_path="registry.ollama.ai/library/llama3.1/8b", kinds=("model", "template")):
        manifest, blob = store / "manifests" / manifest_path, store / "blobs" / "sha256-model"
        for path in (manifest, blob):
            path.parent.mkdir(parents=True, exist_ok=True)
        layers = [{"mediaType": f"application/vnd.ollama.image.{kind}", "digest": f"sha256:{kind}"} for kind in kinds]
        manifest.write_text(json.dumps({"layers": layers}))
        blob.write_bytes(tiny_gguf.read_bytes())
        return blob

    return put


@pytest.fixture
def without_llama(monkeypatch):
    monkeypatch.setattr("engine.models.machine.find_spec", lambda name: None)


@pytest.fixture
def computer(monkeypatch):
    """Sets how much memory and free disk there seems to be."""
    import shutil

    def give(memory=None, disk=None):
        if memory:
            monkeypatch.setattr("engine.models.machine.total_memory", lambda: memory)
            monkeypatch.setattr("engine.models.machine.llama_uses_graphics_memory", lambda: False)
        if disk:
            usage = shutil.disk_usage(".")._replace(free=disk)
            monkeypatch.setattr(shutil, "disk_usage", lambda path: usage)

    return give
