import json

import pytest

from engine.backends.base import GenerationError, Message, Request

pytestmark = [
    pytest.mark.real_model,
    pytest.mark.filterwarnings("ignore:llama_.* is deprecated:DeprecationWarning"),  # llguidance calls older names
]

HELLO = (Message("user", "Say hello."),)


def test_a_growing_prompt_is_read_only_from_where_it_grew(bench):
    first = bench.run(Request(HELLO, max_tokens=5))
    grown = Request((*HELLO, Message("assistant", first.text), Message("user", "Again.")), max_tokens=1)
    assert bench.run(grown).read < len(bench.model.prompt_tokens(grown)) - first.read


@pytest.mark.parametrize(
    "before",
    [{"read_only": True}, {"max_tokens": 1, "weigh": True}, {"max_tokens": 1, "schema": {"enum": [1, 2]}}],
)
def test_a_prompt_that_was_just_read_costs_no_pass(before, bench):
    request = Request(HELLO, max_tokens=1, weigh=True)
    expected = bench.run(request).outputs[1:]
    bench.clear()
    bench.run(Request(HELLO, **before))
    assert (bench.run(request).outputs[1:], len(bench.passes)) == (expected, 1)


def test_forced_tokens_are_read_in_one_batch(bench):
    forced = "a long and quite unlikely name, 日本語 🙂"
    properties = {"first": {"type": "boolean"}, "name": {"const": forced}, "last": {"type": "boolean"}}
    schema = {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}
    reply = bench.run(Request(HELLO, schema=schema, temperature=1.5))
    assert (json.loads(reply.text)["name"], reply.outputs[-1].cut_short) == (forced, False)
    assert any(forced.encode() in bench.model.text_of(tokens) for (tokens,) in bench.passes)


def test_a_schema_that_does_not_compile_is_a_message(bench):
    (error,) = bench.run(Request(HELLO, schema={"$ref": "#/nowhere"})).outputs
    assert isinstance(error, GenerationError)
    assert "cannot be decoded" in str(error)


def test_long_tokens_keep_their_text(model):
    text = "#" + "-" * 200 + "\n" + " " * 200
    tokens = model.prompt_tokens(Request((Message("user", text),)))
    assert max(len(model.text_of([token])) for token in tokens) > 32
    assert text.encode() in model.text_of(tokens)


@pytest.mark.parametrize(("in_template", "in_settings"), [(True, True), (True, False), (False, True), (False, False)])
def test_the_first_token_comes_once_if_anything_asks_for_it(in_template, in_settings, model, monkeypatch):
    template = "{{ bos_token }}" * in_template + "{{ messages[0].content }}"
    monkeypatch.setattr(model, "_formatter", model.formatter(template))
    monkeypatch.setattr(model._weights, "add_bos_token", lambda: in_settings)
    first = b"<|im_start|>" if in_template or in_settings else b""
    assert model.text_of(model.prompt_tokens(Request(HELLO))) == first + b"Say hello."
