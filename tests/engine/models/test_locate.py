import pytest

from engine.errors import ChainringError
from engine.models.locate import check_loadable, display_name, gguf_path, other_machine


def test_a_relative_path_becomes_absolute(tiny_gguf, monkeypatch):
    monkeypatch.chdir(tiny_gguf.parent)
    assert gguf_path("Tiny.gguf") == tiny_gguf


@pytest.mark.parametrize("name", ["llama3.1:8b", "maker/model", "hf.co/maker/Model-GGUF:Model-Q4_K_M.gguf"])
def test_other_names_are_left_to_ollama(name):
    assert gguf_path(name) is None


@pytest.mark.parametrize(
    ("name", "advice"),
    [("gone.GGUF", "no model file at .*gone.GGUF"), ("SmolLM2-1.7b", "`chainring models get smollm2-1.7b`")],
)
def test_a_model_that_is_not_here_comes_with_the_next_step(name, advice):
    with pytest.raises(ChainringError, match=advice):
        gguf_path(name)


@pytest.mark.parametrize(
    ("manifest", "name"),
    [
        ("registry.ollama.ai/library/llama3.1/8b", "llama3.1:8b"),
        ("registry.ollama.ai/maker/Model/latest", "maker/model"),
        ("hf.co/maker/Model/Q4", "hf.co/maker/Model:Q4"),
    ],
)
def test_ollamas_store_is_used_while_no_server_runs(stored_by_ollama, manifest, name):
    blob = stored_by_ollama(manifest)
    assert gguf_path(name) == blob


def test_a_running_server_is_preferred_to_its_store(stored_by_ollama, ollama_library):
    stored_by_ollama()
    assert gguf_path("llama3.1:8b") is None


def test_the_store_is_not_used_without_llama_cpp(stored_by_ollama, without_llama):
    stored_by_ollama()
    assert gguf_path("llama3.1:8b") is None


@pytest.mark.parametrize("kinds", [("model", "adapter"), ("tensor",)])
def test_a_stored_model_that_is_not_one_gguf_is_left_to_ollama(stored_by_ollama, kinds):
    stored_by_ollama(kinds=kinds)
    assert gguf_path("llama3.1:8b") is None


def test_a_missing_extra_is_named(tiny_gguf, without_llama):
    with pytest.raises(ChainringError, match="llama extra"):
        check_loadable(tiny_gguf, 8192)


def test_too_little_memory_depends_on_the_context_length(tiny_gguf, computer):
    computer(memory=4 * 10**9)
    check_loadable(tiny_gguf, 8192)
    with pytest.raises(ChainringError, match=r"65,536 tokens.*8\.9 GB.*has 4\.0 GB.*shorter context"):
        check_loadable(tiny_gguf, 65_536)


def test_display_names_say_what_runs_the_model():
    names = ["llama3.1:8b", "qwen3-4b", "~/models/My model.gguf"]
    assert list(map(display_name, names)) == ["llama3.1:8b · Ollama", "qwen3-4b · llama.cpp", "My model · llama.cpp"]


def test_a_servers_model_is_no_file_and_its_machine_is_named(monkeypatch):
    monkeypatch.setenv("CHAINRING_SERVER", "gpu-box.invalid")
    assert gguf_path("server:/models/My.gguf") is None
    assert display_name("server:My.gguf") == "My.gguf · Server on gpu-box.invalid"
    names = ["server:a", "llama3.1:8b", "qwen3-4b", "big:120b-cloud"]
    assert list(map(other_machine, names)) == ["gpu-box.invalid", "", "", "ollama.com"]
