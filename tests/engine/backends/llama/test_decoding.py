import json
import threading

import pytest

from engine.backends.base import GenerationError, Message, Piece, Request

llama_cpp = pytest.importorskip("llama_cpp")
pytestmark = [
    pytest.mark.real_model,
    pytest.mark.filterwarnings("ignore:llama_.* is deprecated:DeprecationWarning"),  # llguidance calls older names
]

from engine.backends.llama.contexts import Contexts  # noqa: E402
from engine.backends.llama.decoding import decode  # noqa: E402
from engine.backends.llama.model import LoadedModel  # noqa: E402

HELLO = (Message("user", "Say hello."),)


@pytest.fixture(scope="module")
def model(test_model):
    model = LoadedModel(test_model, 512)
    llama_cpp.llama_set_n_threads(model._llama.ctx, 1, 1)  # threads spin against each other on a busy machine
    yield model
    model._llama.close()


def generate(model, request):
    reading, *pieces, ending = decode(model, Contexts(model), request, threading.Event())
    assert all(isinstance(piece, Piece) for piece in pieces)
    return reading, "".join(piece.text for piece in pieces), ending


def test_a_growing_prompt_is_read_only_from_where_it_grew(model):
    _, text, _ = generate(model, Request(HELLO, max_tokens=5))
    grown = Request((*HELLO, Message("assistant", text), Message("user", "Again.")), max_tokens=1)
    assert generate(model, grown)[0].tokens < len(model.prompt_tokens(grown)) - len(model.prompt_tokens(Request(HELLO)))
    assert generate(model, grown)[0].tokens == 1


def test_forced_tokens_are_read_in_one_batch(model, monkeypatch):
    forced, read, batches = "a long and quite unlikely name, 日本語 🙂", model.read, []
    monkeypatch.setattr(model, "read", lambda tokens, cancelled: batches.append(tokens) or read(tokens, cancelled))
    properties = {"first": {"type": "boolean"}, "name": {"const": forced}, "last": {"type": "boolean"}}
    schema = {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}
    _, text, ending = generate(model, Request(HELLO, schema=schema, temperature=1.5))
    assert (json.loads(text)["name"], ending.cut_short) == (forced, False)
    assert any(forced.encode() in model.text_of(batch) for batch in batches)


def test_a_schema_that_does_not_compile_is_a_message(model):
    with pytest.raises(GenerationError, match="cannot be decoded"):
        generate(model, Request(HELLO, schema={"$ref": "#/nowhere"}))


@pytest.mark.parametrize(("in_template", "in_settings"), [(True, True), (True, False), (False, True), (False, False)])
def test_the_first_token_comes_once_if_anything_asks_for_it(in_template, in_settings, model, monkeypatch):
    template = "{{ bos_token }}" * in_template + "{{ messages[0].content }}"
    monkeypatch.setattr(model, "_formatter", model.formatter(template))
    monkeypatch.setattr(llama_cpp, "llama_vocab_get_add_bos", lambda vocabulary: in_settings)
    first = b"<|im_start|>" if in_template or in_settings else b""
    assert model.text_of(model.prompt_tokens(Request(HELLO))) == first + b"Say hello."
