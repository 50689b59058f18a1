import json
import os
from contextlib import closing
from dataclasses import replace

import pytest
from typer.testing import CliRunner

from desktop.cli import app
from engine.errors import ChainringError
from engine.store.chats import ChatStore
from engine.turn import Call, CallState, Correction, Step, Turn, TurnState
from tests.scripted import script


def tune_data(out, *options):
    CliRunner().invoke(app, ["tune", "data", "--out", str(out), *map(str, options)], catch_exceptions=False)
    return [json.loads(line)["messages"] for line in out.read_text("utf-8").splitlines()]


def save(*turns):
    with closing(ChatStore()) as store:
        for before, turn in zip([None, *turns], turns, strict=False):
            turn.parent_id, turn.state, turn.tools_enabled = before and before.id, TurnState.DONE, 2
            store.save_turn("chat", turn)


def counting(correction=None, result=240, **turn):
    made = Call("count_reams", {"size": "A4"}, state=CallState.DONE, result=result, correction=correction)
    steps = [Step(signatures={"count_reams": "count_reams(size: str)"}, calls=[made]), Step(text="There are 240.")]
    return Turn("How much A4?", steps=steps, **turn)


def learnt(messages):
    return [one["content"] for one in messages if one["role"] == "assistant" and one.get("weight", 1)]


def test_examples_are_written_with_no_model_and_nothing_is_changed(tmp_path, shop):
    examples = tune_data(tmp_path / "data.jsonl", "--tools", shop, "--count", 60)
    assert len(examples) == 60
    assert any('{"name": "place_order", "parameters"' in text for one in examples for text in learnt(one))
    assert not shop.with_name("orders.txt").exists()


def test_only_the_marked_reply_is_learnt_from_a_chat(tmp_path, shop):
    save(Turn("Hello", steps=[Step(text="Hm.")]), counting(good=True), Turn("Bye", steps=[Step(text="Go.")]))
    (example,) = tune_data(tmp_path / "data.jsonl", "--tools", shop, "--count", 0)
    assert learnt(example) == ['{"name": "count_reams", "parameters": {"size": "A4"}}', "There are 240."]
    assert tune_data(tmp_path / "data.jsonl", "--tools", shop, "--count", 0, "--no-chats") == []


def test_a_correction_is_learnt_in_place_of_its_call(tmp_path, shop):
    other = Correction("weigh", {"size": "A3"}, "weigh(size: str)")
    save(counting(other), counting(Correction(reply="Plenty."), good=True))
    first, second, good = tune_data(tmp_path / "data.jsonl", "--tools", shop, "--count", 0)
    assert learnt(first) == [first[-1]["content"]] == ['{"name": "weigh", "parameters": {"size": "A3"}}']
    assert "weigh(size: str)" in first[1]["content"]
    assert (learnt(second), learnt(good)) == (["Plenty."], ["There are 240."])


def test_a_call_that_had_to_be_put_right_is_not_learnt_from_a_good_reply(tmp_path, shop):
    turn = counting(good=True)
    turn.steps.insert(0, Step(calls=[Call("count_reams", {"size": "a four"}, state=CallState.FAILED, error="No such")]))
    save(turn)
    (example,) = tune_data(tmp_path / "data.jsonl", "--tools", shop, "--count", 0)
    assert learnt(example) == ['{"name": "count_reams", "parameters": {"size": "A4"}}', "There are 240."]


def test_an_example_is_what_the_engine_sent_to_llama(tmp_path, shop, monkeypatch):
    asked = '{"name": "count_reams", "parameters": {"size": "A4"}}'
    backend = script(monkeypatch, asked, "There are 240.", family="<|start_header_id|>")
    CliRunner().invoke(app, ["ask", "How many reams of A4?", "--tools", str(shop)], catch_exceptions=False)
    with closing(ChatStore()) as store:
        (chat,) = store.chats()
        (turn,) = store.all_turns(chat.id)
        store.save_turn(chat.id, replace(turn, good=True))
    (example,) = tune_data(tmp_path / "data.jsonl", "--tools", shop, "--count", 0)
    assert [one["role"] for one in example] == ["system", "user", "assistant", "tool", "assistant"]
    sent = [[{"role": m.role, "content": m.content} for m in request.messages] for request in backend.requests]
    assert example[:-1] in sent


@pytest.mark.parametrize("parameter", ["api_key: str", "key", "token: str | None"])
def test_a_key_in_a_default_is_not_written(tmp_path, parameter):
    toolkit = tmp_path / "sky.py"
    toolkit.write_text(f'def get_sky(city: str, {parameter} = "9f8e7d6c5b4a") -> str: ...')
    text = json.dumps(tune_data(tmp_path / "data.jsonl", "--tools", toolkit, "--count", 15))
    assert "get_sky" in text
    assert "9f8e7d6c5b4a" not in text


def test_only_earlier_training_data_is_replaced(tmp_path, shop):
    source = shop.read_text()
    with pytest.raises(ChainringError, match="is not training data"):
        tune_data(shop, "--tools", shop)
    with pytest.raises(ChainringError, match="is a folder"):
        tune_data(tmp_path, "--tools", shop)
    assert shop.read_text() == source
    tune_data(tmp_path / "data.jsonl", "--tools", shop, "--count", 3)
    assert len(tune_data(tmp_path / "data.jsonl", "--tools", shop, "--count", 2)) == 2


def test_a_file_beside_the_data_is_neither_lost_nor_lends_its_rights(tmp_path, shop):
    out, beside = tmp_path / "data.jsonl", tmp_path / "data.jsonl.part"
    beside.write_text("mine")
    tune_data(out, "--tools", shop, "--count", 1)
    assert {path: path.read_text() for path in tmp_path.glob("*.part")} == {beside: "mine"}
    assert os.name == "nt" or out.stat().st_mode & 0o777 == 0o600


def test_no_secret_is_written(tmp_path, shop, monkeypatch):
    monkeypatch.setenv("CHAINRING_EMAIL_PASSWORD", 'o"pen sesame')
    monkeypatch.setenv("SHOP_API_KEY", "k-1234567890")
    result = {"note": 'o"pen sesame', "url": "https://me:tiger99@shop.example/?k=k-1234567890", "password": "hunter"}
    turn = counting(result=result, good=True)
    turn.steps[-1].text = "It says hunter. My api key is zz9plural."
    save(turn)
    text = json.dumps(tune_data(tmp_path / "data.jsonl", "--tools", shop, "--count", 0))
    assert "shop.example" in text
    assert [secret for secret in ("sesame", "tiger99", "1234567890", "hunter", "zz9plural") if secret in text] == []


@pytest.mark.parametrize(("option", "asks"), [("--reword", True), ("--no-reword", False)])
def test_a_model_sets_the_format_and_a_rewording_that_loses_a_value_is_dropped(
    tmp_path, shop, monkeypatch, option, asks
):
    backend = script(monkeypatch, *["what a lovely morning"] * 500)
    text = json.dumps(tune_data(tmp_path / "data.jsonl", "--tools", shop, "--count", 20, "--model", "any", option))
    assert bool(backend.requests) is asks
    assert "<tool_call>" in text
    assert "lovely morning" not in text


def test_a_place_that_cannot_be_written_is_named(tmp_path, shop):
    with pytest.raises(ChainringError, match=r"Could not write .*missing"):
        tune_data(tmp_path / "missing" / "data.jsonl", "--tools", shop)
