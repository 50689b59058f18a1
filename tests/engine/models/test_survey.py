import pytest

from engine.models.info import ListedModel
from engine.models.survey import survey
from engine.settings import update_settings
from engine.stop import StopToken


def usable():
    return [model.name for model in survey(StopToken()).usable]


def test_a_first_run_is_ready_if_ollama_has_the_default(ollama_library):
    ollama_library.models["llama3.1:8b"] = {"size": 4_900_000_000, "license": "\n LLAMA 3.1 COMMUNITY LICENSE\nText"}
    found = survey(StopToken())
    assert found.ready
    [model] = [model for model in found.models if model.name == "llama3.1:8b"]
    assert (model.size_text, model.licence) == ("4.9 GB", "LLAMA 3.1 COMMUNITY LICENSE")


def test_a_first_run_is_ready_if_only_ollamas_store_has_the_default(stored_by_ollama):
    stored_by_ollama()
    assert survey(StopToken()).ready


def test_a_running_ollama_is_the_recommended_way_to_the_default(ollama_library, computer):
    computer(memory=16 * 10**9)
    found = survey(StopToken())
    assert (found.ready, found.recommended.label) == (False, "llama3.1:8b · Ollama")


@pytest.mark.parametrize(("gigabytes", "name"), [(16, "llama-3.1-8b"), (8, "qwen3-4b"), (2, "qwen3-1.7b")])
def test_the_recommendation_fits_the_memory(computer, gigabytes, name):
    pytest.importorskip("llama_cpp")
    computer(memory=gigabytes * 10**9)
    assert survey(StopToken()).recommended.name == name


def test_cloud_models_are_listed_only_when_allowed_and_embedders_never(ollama_library):
    ollama_library.models = {
        "big:cloud": {},
        "innocent:latest": {"remote_host": "https://ollama.example"},
        "local:latest": {"capabilities": ["completion"]},
        "vectors:latest": {"capabilities": ["embedding"]},
    }
    assert usable() == ["local:latest"]
    update_settings(allow_cloud_models=True)
    assert usable() == ["big:cloud", "innocent:latest", "local:latest"]


def test_a_file_is_described_without_its_whole_path(tiny_gguf):
    update_settings(model=str(tiny_gguf))
    model = survey(StopToken()).models[-1]
    assert (model.title, model.summary) == (tiny_gguf.stem, f"A file in the folder “{tiny_gguf.parent.name}”.")


def test_a_download_of_unknown_size_states_none():
    assert ListedModel("new:1b", "new:1b", "ollama", installed=False).size_text == ""


def test_a_chosen_file_that_went_missing_is_listed_with_its_problem(tiny_gguf):
    update_settings(model=str(tiny_gguf))
    assert usable() == [str(tiny_gguf)]
    tiny_gguf.unlink()
    found = survey(StopToken())
    assert not found.ready
    assert "Could not read" in found.models[-1].problem


def test_a_hung_server_does_not_hide_the_other_models(ollama_library, tiny_gguf, monkeypatch):
    monkeypatch.setattr("engine.models.ollama_models.PATIENCE", 0.05)
    ollama_library.stall = True
    update_settings(model=str(tiny_gguf))
    found = survey(StopToken())
    assert found.ready
    assert "not answering" in found.ollama_problem


def test_a_bad_address_does_not_hide_the_catalogue(monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", "127.0.0.1:port")
    found = survey(StopToken())
    assert "not an address" in found.ollama_problem
    assert "smollm2-1.7b" in [model.name for model in found.models]


@pytest.mark.real_model
def test_a_real_ollama_describes_the_test_model(ollama_model, test_model):
    [model] = [model for model in survey(StopToken()).usable if model.name == ollama_model]
    assert model.size == pytest.approx(test_model.stat().st_size, rel=0.01)
    assert model.memory == model.size + 23_040 * 8192 + 300_000_000
