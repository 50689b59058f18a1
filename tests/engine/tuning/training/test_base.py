import json

import pytest

from engine.errors import ChainringError
from engine.network import OfflineError, connection_log
from engine.settings import update_settings
from engine.tuning.training.base import find_base
from engine.tuning.training.recipe import Recipe
from engine.tuning.training.run import Tuning


@pytest.mark.parametrize("name", ["qwen3-4b", "mistral:7b", "models/mine.gguf", "./absent"])
def test_a_model_without_usable_weights_is_refused_with_the_choices(name):
    with pytest.raises(ChainringError, match=r"cannot be tuned.*llama-3\.1-8b, smollm2-1\.7b"):
        find_base(name)


@pytest.mark.parametrize(("kind", "fault"), [(None, r"lacks config\.json"), ("gemma3", "cannot make a GGUF")])
def test_a_folder_that_could_not_be_converted_is_refused_before_training(tmp_path, kind, fault):
    for name in ["model.safetensors", "tokenizer.json", "tokenizer_config.json", *["config.json"] * bool(kind)]:
        (tmp_path / name).write_text(json.dumps({"model_type": kind}))
    with pytest.raises(ChainringError, match=fault):
        find_base(str(tmp_path))


def test_offline_nothing_is_downloaded():
    update_settings(offline=True)
    with pytest.raises(OfflineError):
        find_base("nobody/nothing")
    assert not connection_log()


def test_a_hub_that_does_not_answer_is_a_message():
    with pytest.raises(ChainringError, match="Could not download nobody/nothing"):
        find_base("nobody/nothing")


@pytest.mark.tune
def test_offline_a_downloaded_model_is_found_by_either_name(published):
    update_settings(offline=True)
    assert find_base("SmolLM2-135M") == find_base("HuggingFaceTB/SmolLM2-135M-Instruct")
    assert find_base("smollm2-135m").publication == published


def test_without_the_extra_the_way_to_get_it_is_given(write_chats, monkeypatch):
    monkeypatch.setattr("engine.tuning.training.run.find_spec", lambda name: None)
    with pytest.raises(ChainringError, match=r"uv tool install .*\[tune\]"):
        Tuning(write_chats([("user", "Hi"), ("assistant", "Hello")]), "smollm2-135m", Recipe())
