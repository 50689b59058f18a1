import math
import random
from contextlib import suppress

import pytest

from engine.errors import ChainringError, Stopped
from engine.models.publication import Publication
from engine.stop import StopToken
from engine.tuning.training.memory import Device, Plan
from engine.tuning.training.packing import STOPPING_WEIGHT, Reply, pack
from engine.tuning.training.recipe import Recipe

pytestmark = pytest.mark.tune

_dice = random.Random(0)
_CHATS = [[5, 6, 7, *_dice.choices(range(100, 120), k=_dice.randint(12, 30))] for _ in range(6)]
EXAMPLES = [[Reply(tokens[:9], 6), Reply(tokens, 12)] for tokens in _CHATS]


@pytest.fixture
def new_trainer(tiny_llama, tmp_path):
    from engine.tuning.training.trainer import Trainer

    def new(name="checkpoint", bfloat16=False, recompute=False, vnni=False, **settings):
        plan = Plan(Device("cpu", "the CPU", 0, bfloat16, vnni), 0, recompute)
        return Trainer(tiny_llama, Recipe(batch=60, **settings), plan, tmp_path / name)

    return new


def learnt(trainer):
    return [value.tolist() for value in trainer.model.parameters() if value.requires_grad]


def finished(trainer):
    trainer.train(EXAMPLES, StopToken(), lambda standing: None)
    return trainer


@pytest.mark.parametrize(("bfloat16", "tolerance"), [(False, 1e-5), (True, 3e-3)])
def test_a_packs_loss_is_that_of_each_reply_read_alone(new_trainer, tiny_llama, bfloat16, tolerance):
    import torch
    from transformers import LlamaForCausalLM

    plain, total, count = LlamaForCausalLM.from_pretrained(tiny_llama, dtype=torch.float32), 0, 0
    for reply in (reply for example in EXAMPLES for reply in example):
        labels = [-100] * reply.start + reply.tokens[reply.start :]
        taught = len(reply.tokens) - reply.start
        total += taught * plain(torch.tensor([reply.tokens]), labels=torch.tensor([labels])).loss.item()
        count += taught
    assert new_trainer(bfloat16=bfloat16).loss(pack(EXAMPLES)).item() == pytest.approx(total / count, rel=tolerance)


def test_weights_scale_the_loss_and_a_reply_in_words_pays_for_the_odds_of_a_call(new_trainer):
    trainer = new_trainer()

    def loss(*tokens, **weighing):
        return trainer.loss(pack([[Reply([5, 6, *tokens], 2, **weighing)]])).item()

    likeliest = min(range(100, 120), key=loss)
    not_calling = -math.log1p(-math.exp(-loss(likeliest)))
    assert loss(7, 8, weights=[0.5, 0]) == pytest.approx(loss(7))
    paid = 1e-4 * (loss(7, weights=[1e-4], shunned=likeliest) - loss(7))  # a small weight magnifies it
    assert paid == pytest.approx(STOPPING_WEIGHT * not_calling, rel=0.05)


def test_in_8_bits_the_gradients_point_the_same_way(new_trainer):
    import torch

    def gradients(vnni):
        trainer = new_trainer(bfloat16=True, vnni=vnni)
        trainer.loss(pack(EXAMPLES)).backward()
        return torch.cat([value.grad.flatten() for value in trainer.model.parameters() if value.requires_grad])

    assert 0.98 < torch.cosine_similarity(gradients(True), gradients(False), 0) < 1


@pytest.mark.parametrize("ending", [Stopped, KeyboardInterrupt, SystemExit], ids=["stopped", "Ctrl+C", "killed"])
def test_an_interrupted_run_ends_where_an_unbroken_one_does(new_trainer, monkeypatch, ending):
    def interrupt(standing):
        if standing.steps == 4 and ending is not Stopped:
            raise ending
        if standing.steps == 4:
            stop.stop()

    if ending is SystemExit:
        monkeypatch.setattr("engine.tuning.training.trainer.SAVE_EVERY", 0)
    stop = StopToken()
    with suppress(ending):
        new_trainer().train(EXAMPLES, stop, interrupt)
    resumed = new_trainer()
    assert resumed.standing.steps == 4
    assert learnt(finished(resumed)) == learnt(finished(new_trainer("another")))
    assert (resumed.standing.examples, resumed.standing.share) == (12, 1)


def test_a_full_disk_is_explained_and_the_last_checkpoint_stays(new_trainer, monkeypatch, tmp_path):
    resource = pytest.importorskip("resource")
    monkeypatch.setattr("engine.tuning.training.trainer.SAVE_EVERY", 0)
    trainer, limits = new_trainer(), resource.getrlimit(resource.RLIMIT_FSIZE)
    try:
        with pytest.raises(ChainringError, match="disk has room"):
            trainer.train(
                EXAMPLES, StopToken(), lambda _: resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, limits[1]))
            )
        with pytest.raises(ChainringError, match="disk has room"):
            trainer.save_adapter(tmp_path / "adapter")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert not (tmp_path / "adapter").exists()
    assert new_trainer().standing.steps == 1


def test_recomputing_changes_no_result(new_trainer):
    assert learnt(finished(new_trainer(recompute=True, layers=2))) == learnt(finished(new_trainer(layers=2)))


def test_a_time_budget_ends_the_run(new_trainer):
    assert finished(new_trainer(minutes=1e-9)).standing.steps == 1


def test_llama_cpp_computes_what_the_tuned_model_does(new_trainer, tiny_llama, tmp_path):
    import numpy as np
    import torch
    from llama_cpp import Llama

    from engine.models.convert import Adapter, write_gguf

    trainer = finished(new_trainer(learning_rate=0.008))
    trainer.save_adapter(tmp_path / "adapter")
    write_gguf(Publication(tiny_llama), tmp_path / "tuned.gguf", Adapter(tmp_path / "adapter"))
    tokens = [token for chat in _CHATS for token in chat]
    converted = Llama(str(tmp_path / "tuned.gguf"), logits_all=True, n_threads=1, n_threads_batch=1, verbose=False)
    converted.eval(tokens)

    def distance():
        expected = trainer.model(torch.tensor([tokens])).logits[0].detach().numpy()
        return np.abs(converted.scores[: len(tokens)] - expected).mean()

    trainer.model.set_attn_implementation("sdpa")
    assert distance() < 0.02
    with trainer.model.disable_adapter():
        assert distance() > 0.5
