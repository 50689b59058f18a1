"""Keeps tests away from the developer's data, Ollama, keyring and network, and lends them real models."""

import hashlib
import ipaddress
import os
import socket
from contextlib import suppress
from functools import partial

import pytest
from filelock import FileLock
from hypothesis import settings
from platformdirs import user_cache_path

from engine.errors import ChainringError
from engine.models.catalogue import catalogue
from engine.models.fetch import fetch
from engine.settings import Settings
from engine.stop import StopToken

pytest_plugins = ["tests.checking", "tests.model_sources"]

REAL_OLLAMA_HOST = os.environ.get("OLLAMA_HOST") or "127.0.0.1:11434"
CHATML = (
    "{{ range $i, $m := .Messages }}{{ if $i }}<|im_end|>\n{{ end }}<|im_start|>{{ .Role }}\n{{ .Content }}"
    '{{ if and (eq (len (slice $.Messages $i)) 1) (ne .Role "assistant") }}<|im_end|>\n<|im_start|>assistant\n'
    "{{ end }}{{ end }}"
)

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

settings.register_profile("seeded", derandomize=True, max_examples=100, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """So that `-m "not real_model"` downloads and runs no model, even if a test forgets the mark."""
    for item in items:
        if {"test_model", "real_ollama", "embedder_files"} & set(item.fixturenames):
            item.add_marker(pytest.mark.real_model)


@pytest.fixture
def qtbot(qtbot):
    """pytest-qt gives up after five seconds, which a loaded machine can take."""
    qtbot.waitUntil = partial(qtbot.waitUntil, timeout=60_000)
    qtbot.waitSignal = partial(qtbot.waitSignal, timeout=60_000)
    return qtbot


@pytest.fixture(scope="session")
def closed_address():
    """A loopback address that nothing listens on. It stays bound, so that no other test's server can take it."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{probe.getsockname()[1]}"


@pytest.fixture(scope="session", autouse=True)
def isolated_environment(closed_address, tmp_path_factory):
    """In the environment, so that it holds for child processes and for fixtures of any scope."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CHAINRING_HOME", str(tmp_path_factory.mktemp("user")))
        patch.setenv("OLLAMA_HOST", closed_address)
        patch.setenv("OLLAMA_MODELS", str(tmp_path_factory.mktemp("ollama")))
        patch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.fail.Keyring")
        patch.delenv("CHAINRING_SERVER", raising=False)
        patch.delenv("CHAINRING_SERVER_KEY", raising=False)
        yield


@pytest.fixture(autouse=True)
def user_folder(tmp_path, monkeypatch):
    folder = tmp_path / "user"
    monkeypatch.setenv("CHAINRING_HOME", str(folder))
    return folder


@pytest.fixture(autouse=True)
def loopback_only(monkeypatch, closed_address):
    """Session fixtures are set up before this one, so they alone can download."""
    connect, resolve = socket.socket.connect, socket.getaddrinfo

    def guarded_connect(connection, address):
        if connection.family in (socket.AF_INET, socket.AF_INET6) and not _is_loopback(address[0]):
            raise ConnectionRefusedError(f"tests may not connect to {address[0]}")
        return connect(connection, address)

    def guarded_resolve(host, port, family=0, type=0, proto=0, flags=0):
        lookup = 0 if host in ("localhost", b"localhost") else socket.AI_NUMERICHOST
        return resolve(host, port, family, type, proto, flags | lookup)

    monkeypatch.setattr(socket.socket, "connect", guarded_connect)
    monkeypatch.setattr(socket, "getaddrinfo", guarded_resolve)
    monkeypatch.setenv("HF_ENDPOINT", f"http://{closed_address}")
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


@pytest.fixture(scope="session")
def model_cache():
    """A folder that outlives the run. Set CHAINRING_HOME to it while fetching something large."""
    folder = user_cache_path("chainring-tests", appauthor=False)
    folder.mkdir(parents=True, exist_ok=True)
    return folder


@pytest.fixture(scope="session")
def test_model(model_cache):
    """The path of smollm2-135m, fetched and built as `chainring models get` does it."""
    with pytest.MonkeyPatch.context() as patch, FileLock(model_cache / "tests.lock"):
        patch.setenv("CHAINRING_HOME", str(model_cache))
        model = catalogue()["smollm2-135m"]
        try:
            fetch(model, StopToken(), lambda progress: None)
        except ChainringError as error:
            _skip_except_in_ci(f"The test model is not available. {error}")
        return model.path


@pytest.fixture
def ollama_model(model_on_real_ollama, monkeypatch):
    """The test model's name on a real Ollama server, which OLLAMA_HOST points at for this test."""
    monkeypatch.setenv("OLLAMA_HOST", REAL_OLLAMA_HOST)
    return model_on_real_ollama


@pytest.fixture(scope="session")
def real_ollama():
    from engine.backends.ollama.server import OllamaServer

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OLLAMA_HOST", REAL_OLLAMA_HOST)
        server = OllamaServer(Settings())
    if not server.is_local:
        _skip_except_in_ci("OLLAMA_HOST names another computer, and the tests add a model only to a local Ollama.")
    try:
        server.request("GET", "/api/version")
    except ChainringError as error:
        _skip_except_in_ci(str(error))
    return server


@pytest.fixture(scope="session")
def model_on_real_ollama(real_ollama, test_model):
    import httpx

    name = f"chainring-test-{os.getpid()}:135m"
    weights = test_model.read_bytes()
    digest = f"sha256:{hashlib.sha256(weights).hexdigest()}"
    upload = f"{real_ollama.address}/api/blobs/{digest}"
    with httpx.Client(timeout=120, trust_env=False) as client:
        if not client.head(upload).is_success:
            client.post(upload, content=weights).raise_for_status()
    # One thread: several spin against each other as soon as anything else wants the processor.
    parameters = {"stop": ["<|im_end|>", "<|im_start|>"], "num_thread": 1}
    recipe = {"files": {test_model.name: digest}, "template": CHATML, "parameters": parameters}
    real_ollama.request("POST", "/api/create", {"model": name, "stream": False, **recipe})
    yield name
    real_ollama.request("DELETE", "/api/delete", {"model": name})


def _is_loopback(host):
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"


def _skip_except_in_ci(reason):
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)
