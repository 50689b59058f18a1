import pytest

from engine.backends.ollama.server import OllamaServer
from engine.errors import ChainringError
from engine.settings import Settings


@pytest.mark.parametrize(
    ("given", "address"),
    [
        ("", "http://127.0.0.1:11434"),
        (":8000", "http://127.0.0.1:8000"),
        ("0.0.0.0", "http://127.0.0.1:11434"),
        ("[::1]:8000", "http://[::1]:8000"),
        (' "https://localhost/ollama/" ', "https://localhost:443/ollama"),
    ],
)
def test_the_host_is_read_as_ollama_reads_it(given, address, monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", given)
    assert OllamaServer(Settings()).address == address


@pytest.mark.parametrize("given", ["localhost:port", "ftp://localhost", "[::1"])
def test_a_malformed_host_says_how_to_write_it(given, monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", given)
    with pytest.raises(ChainringError, match="host:port"):
        OllamaServer(Settings())


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_a_server_that_is_down_says_how_to_start_it(scheme, closed_address, monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", f"{scheme}://{closed_address}")
    with pytest.raises(ChainringError, match="ollama serve"):
        OllamaServer(Settings()).request("GET", "/api/version")
