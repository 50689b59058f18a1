import json

import pytest

from engine.errors import ChainringError
from engine.models.publication import Publication
from engine.tuning.training.memory import Device, parameter_count, plan_memory
from engine.tuning.training.recipe import Recipe


@pytest.fixture
def llama_8b(tmp_path):
    sizes = {"vocab_size": 128256, "hidden_size": 4096, "intermediate_size": 14336, "num_hidden_layers": 32}
    (tmp_path / "config.json").write_text(json.dumps(sizes | {"num_attention_heads": 32, "num_key_value_heads": 8}))
    return Publication(tmp_path)


def plan_for(model, gigabytes):
    return plan_memory(model, Recipe(), Device("cuda", "a GPU", int(gigabytes * 1e9), True), [600] * 9, [80] * 9)


def test_the_weights_are_counted_from_the_description(llama_8b):
    assert parameter_count(llama_8b) == pytest.approx(8.03e9, rel=0.001)


def test_activations_are_recomputed_only_where_memory_is_short(llama_8b):
    assert [plan_for(llama_8b, gigabytes).recompute for gigabytes in (80, 24)] == [False, True]


@pytest.mark.parametrize(("gigabytes", "advice"), [(18, "Try --batch 512"), (8, "Choose a smaller model")])
def test_a_run_that_cannot_fit_is_refused_with_advice_that_can_help(llama_8b, gigabytes, advice):
    with pytest.raises(ChainringError, match=rf"needs about 2\d\.\d GB .* {gigabytes}\.0 GB is free\. {advice}"):
        plan_for(llama_8b, gigabytes)
