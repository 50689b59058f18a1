import json
from dataclasses import replace

import pytest

from engine.backends.base import Ending, Message, Reading, Request

pytest.importorskip("llama_cpp")
pytestmark = [
    pytest.mark.real_model,
    pytest.mark.filterwarnings("ignore:llama_.* is deprecated:DeprecationWarning"),  # llguidance calls older names
]

from engine.backends.llama import batching, contexts  # noqa: E402

RUBRIC = Message("system", "Repeat the one word that the user gives you, and say nothing more. " * 6)
RUBRIC_TOKENS = 90
WORDS = ["apple", "river", "tiger", "window"]


def row(word, padding=0, **options):
    text = f"The word is {word}. " + "Mind it well. " * padding + f"Again, the word is {word}."
    options = {"opening": "The word is", "max_tokens": 4} | options
    return Request((RUBRIC, Message("user", text)), background=True, **options)


def chat(words, *later):
    return Request((Message("user", "Count the gold. " * (words // 4)), *later), max_tokens=2)


@pytest.fixture(autouse=True)
def no_holding(monkeypatch):
    monkeypatch.setattr(contexts, "HOLD_SECONDS", 0)


def test_rows_share_the_rubric_and_their_passes_but_not_their_words(bench):
    first, *others = replies = [bench.add(row(word)) for word in WORDS]
    bench.finish()
    assert [reply.text.split()[0].strip('".') for reply in replies] == WORDS
    assert all(reply.read < first.read - RUBRIC_TOKENS for reply in others)
    assert max(map(len, bench.passes)) >= 3


def test_each_row_keeps_to_its_own_schema(bench):
    schemas = [{"properties": {word: {"type": "boolean"}}, "required": [word], "type": "object"} for word in WORDS]
    replies = [bench.add(row("x", schema=each | {"additionalProperties": False}, max_tokens=30)) for each in schemas]
    bench.finish()
    assert [list(json.loads(reply.text)) for reply in replies] == [[word] for word in WORDS]


def test_a_cancelled_row_and_a_failed_one_leave_the_others_alone(bench):
    doomed, *others = [bench.add(row(word)) for word in WORDS]
    failed = bench.add(row("word " * 600))
    bench.step_until(lambda: doomed.text and others[-1].outputs)
    doomed.cancelled.set()
    bench.finish()
    assert all(word in reply.text for word, reply in zip(WORDS[1:], others, strict=True))
    assert (doomed.outputs[-1].cut_short, type(failed.outputs[-1]).__name__) == (True, "PromptTooLong")


def test_rows_that_do_not_fit_together_wait(bench):
    replies = [bench.add(row(word, padding=50)) for word in WORDS[:3]]
    bench.finish()
    assert all(word in reply.text for word, reply in zip(WORDS, replies, strict=False))
    assert sum(reply.read for reply in replies) < 3 * replies[0].read - 2 * RUBRIC_TOKENS


def test_replies_that_outgrow_the_cache_take_turns(bench, monkeypatch):
    monkeypatch.setattr(batching, "REPLY_RESERVE", 1)
    schema = {"type": "array", "items": {"enum": ["a rather long phrase of many words " * 3 + end for end in "ab"]}}
    schema |= {"minItems": 8, "maxItems": 8}
    replies = [bench.add(row(word, schema=schema, max_tokens=None)) for word in WORDS[:3]]
    bench.finish()
    assert [len(json.loads(reply.text)) for reply in replies] == [8, 8, 8]
    assert sum(isinstance(output, Reading) for output in replies[-1].outputs) > 1


def test_a_row_keeps_its_place_between_its_generations(bench, monkeypatch):
    monkeypatch.setattr(contexts, "HOLD_SECONDS", 1e9)
    request = row("apple", padding=50, max_tokens=1)
    first, waiting = bench.add(request), bench.add(row("river", padding=50))
    bench.step_until(lambda: first.text)
    bench.batcher.step()
    second = bench.add(replace(request, max_tokens=3))
    bench.step_until(lambda: second.outputs and isinstance(second.outputs[-1], Ending))
    assert (second.read, waiting.outputs) == (0, [])
    monkeypatch.setattr(contexts, "HOLD_SECONDS", 0)
    bench.finish()
    assert "river" in waiting.text


@pytest.mark.parametrize("chat_words", [60, 420], ids=["beside the rubric", "in its place"])
@pytest.mark.parametrize("sequences", [32, 1])
def test_a_chat_and_a_run_take_turns_without_reading_again(chat_words, sequences, bench, monkeypatch):
    monkeypatch.setattr(bench.model.cache, "sequences", bench.model.cache.sequences[:sequences])
    monkeypatch.setattr(bench.model, "info", replace(bench.model.info, slots=min(sequences, 16)))
    before = bench.run(chat(chat_words))
    for word in WORDS[:2]:
        bench.add(row(word))
    bench.finish()
    live = bench.run(chat(chat_words, Message("assistant", before.text), Message("user", "And now?")))
    after = bench.run(row("tiger"))
    assert (live.read < 25, after.read < 30, "tiger" in after.text) == (True, True, True)


def test_a_new_chat_leaves_the_old_one_in_the_cache_uncopied(bench, monkeypatch):
    monkeypatch.delattr(type(bench.model.cache), "snapshot")
    bench.run(chat(100))
    assert bench.run(replace(row("apple"), background=False)).text
    assert bench.run(chat(100)).read == 1


def test_a_run_longer_than_there_are_sequences_reads_the_rubric_once(bench):
    replies = [bench.add(row(str(number), max_tokens=1)) for number in range(len(bench.model.cache.sequences) + 4)]
    bench.finish()
    assert all(reply.text and reply.read < 30 for reply in replies[1:])


def test_what_was_read_ahead_survives_being_cut_short(bench):
    request = replace(chat(140), read_only=True)
    whole = bench.add(request)
    bench.batcher.step()
    whole.cancelled.set()
    bench.finish()
    assert bench.run(request).read == whole.read - batching.SMALL_BATCH
    assert [type(output) for output in bench.run(request).outputs] == [Ending]
