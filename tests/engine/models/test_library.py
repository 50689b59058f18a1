import pytest

from engine.errors import ChainringError, Stopped
from engine.models.library import added_files, get_model, remove_model
from engine.models.locate import gguf_path
from engine.network import OfflineError
from engine.settings import load_settings, update_settings
from engine.stop import StopToken


def get(name, stop=None):
    steps = []
    get_model(name, stop or StopToken(), steps.append)
    return steps


def test_only_the_first_model_becomes_the_chosen_one(offered_model, tiny_gguf):
    get("Qwen3-4B")
    get(str(tiny_gguf))
    assert load_settings().model == "qwen3-4b"
    assert gguf_path("qwen3-4b").read_bytes() == tiny_gguf.read_bytes()


def test_the_embedder_is_asked_for_and_its_failure_is_only_a_warning(offered_model, hub):
    steps = get("qwen3-4b")
    assert len(hub.requests) == 2
    assert steps[-1].warning
    assert "keywords only" in steps[-1].stage


def test_removing_the_chosen_model_deletes_it_and_unchooses_it(offered_model):
    get("qwen3-4b")
    remove_model("qwen3-4b")
    assert not offered_model.path.exists()
    assert load_settings().model == ""


def test_the_users_own_file_is_forgotten_but_never_deleted(tiny_gguf, monkeypatch):
    monkeypatch.chdir(tiny_gguf.parent)
    get("Tiny.gguf")
    assert added_files() == [load_settings().model] == [str(tiny_gguf)]
    remove_model("Tiny.gguf")
    assert added_files() == []
    assert tiny_gguf.exists()


def test_a_pull_sums_its_layers(ollama_library):
    ollama_library.pull_updates[1:1] = [
        {"digest": "a", "total": 900},
        {"digest": "a", "total": 900, "completed": 900},
        {"digest": "b", "total": 100, "completed": 50},
    ]
    assert [(step.done, step.total) for step in get("qwen3:8b") if step.total] == [(0, 900), (900, 900), (950, 1000)]
    remove_model("qwen3:8b")
    assert ollama_library.models == {}


@pytest.mark.parametrize(
    ("last_update", "message"),
    [
        ({"status": "writing manifest"}, "stopped before tiny was complete"),
        ({"error": "pull model manifest: file does not exist"}, "no model called tiny"),
        ({"error": "max retries exceeded"}, "could not download tiny: max retries"),
        ({"digest": "a", "total": 10**18}, "too little disk space"),
    ],
)
def test_a_pull_that_does_not_succeed_says_why_and_chooses_nothing(ollama_library, last_update, message):
    ollama_library.pull_updates[-1] = last_update
    with pytest.raises(ChainringError, match=message):
        get("tiny")
    assert load_settings().model == ""


def test_a_pull_can_be_stopped(ollama_library):
    ollama_library.pull_updates.pop()
    stop = StopToken()
    with pytest.raises(Stopped):
        get_model("tiny", stop, lambda step: step.stage == "Pulling manifest" and stop.stop())


def test_offline_a_model_that_ollama_has_is_ready_and_no_other_is_pulled(ollama_library):
    ollama_library.models["mine:latest"] = {}
    update_settings(offline=True)
    get("mine")
    with pytest.raises(OfflineError):
        get("other")
    assert load_settings().model == "mine"
    assert list(ollama_library.models) == ["mine:latest"]


def test_a_cloud_model_is_not_pulled_unknowingly(ollama_library):
    with pytest.raises(ChainringError, match="leave this computer"):
        get("gpt-oss:120b-CLOUD")
    assert not ollama_library.requests


def test_an_unknown_name_without_ollama_names_both_causes():
    with pytest.raises(ChainringError, match=r"not in Chainring's catalogue.*Ollama is not answering"):
        get("smolm2-1.7b")
