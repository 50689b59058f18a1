"""What all backends promise, on a real model."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import jsonschema
import pytest

from engine import ChainEngine, ChainringError, ChatTool
from engine.backends.base import Ending, Message, Piece, PromptTooLong, Request
from engine.backends.scheduler import Priority, shared_model
from engine.calling.grammar import call_schema
from engine.calling.writer import Writer
from engine.errors import Stopped
from engine.settings import Settings
from engine.stop import StopToken

pytestmark = pytest.mark.real_model

CONTEXT = 2048
COUNT = (Message("user", "Count from 1 to 9."),)
ODD_PARAMETERS = {
    "choices": {"x": {"enum": ["é", 'a"b', 3, None]}},
    "nested": {"x": {"type": "object", "properties": {"on": {"type": ["boolean", "null"]}}, "required": ["on"]}},
    "lookahead": {"x": {"type": "boolean"}, "y": {"type": "string", "pattern": "^(?!a)"}, "untyped": {}},
}


@pytest.fixture(params=["test_model", "ollama_model", "served_model"])
def name(request):
    return str(request.getfixturevalue(request.param))


@pytest.fixture
def writer(name):
    model = shared_model(name, Settings(context_length=CONTEXT))
    loading = model.load(StopToken())
    try:
        while True:
            next(loading)
    except StopIteration as loaded:
        return Writer(model, loaded.value, StopToken())


def test_an_opening_a_schema_and_odds_work_together(writer):
    info = writer.info
    assert (info.family.name, info.context_length, info.native) == ("smollm2", CONTEXT, False)
    assert (info.can_open, info.can_constrain, info.can_weigh) == (True, True, True)
    assert "<|im_start|>" in info.special_tokens
    pieces = list(writer.write(Request(COUNT, "1, 2, 3, ", {"enum": [4, 7]}, weigh=True)))
    assert "".join(piece.text for piece in pieces).strip() == "4"
    assert max(pieces[0].odds, key=pieces[0].odds.get) == "4"
    assert not writer.ending.cut_short


def test_odd_schemas_constrain_a_call(writer):
    for label, properties in ODD_PARAMETERS.items():
        parameters = {"type": "object", "properties": properties, "required": ["x"]}
        tool = ChatTool.from_schema({"name": label, "parameters": parameters}, print)
        schema = call_schema([tool], writer.info.family) | {"maxItems": 1}
        schema["items"] = schema["items"]["anyOf"][0]  # without the way out, which would skip the parameters
        request = Request((Message("user", f"Call {label}."),), "<tool_call>", schema, max_tokens=60)
        jsonschema.validate(json.loads(writer.ask(request)), schema)


def test_a_prompt_is_never_cut(writer, name):
    with pytest.raises(PromptTooLong):
        writer.ask(Request((Message("user", "word " * CONTEXT), Message("assistant", "Yes."), *COUNT)))
    with pytest.raises(ChainringError, match="context of 2,048"):
        ChainEngine(name, context_length=CONTEXT).chain("word " * CONTEXT)


def test_a_request_straight_after_a_stop_is_answered(writer):
    stop = StopToken()
    endless = {"type": "array", "items": {"type": "integer"}, "minItems": 500}
    long = Request((Message("user", "word " * 100),), schema=endless)
    with closing(writer.model.generate(long, stop)) as outputs, pytest.raises(Stopped):  # noqa: PT012
        threading.Timer(0.1, stop.stop).start()
        list(outputs)
    outputs = list(writer.model.generate(Request(COUNT, "1, 2, 3, 4,", max_tokens=2), StopToken()))
    assert "".join(output.text for output in outputs if isinstance(output, Piece)) == " 5"
    assert isinstance(outputs[-1], Ending)
    assert outputs[-1].cut_short


def test_llama_server_tells_its_slots_and_answers_rows_together(served_model):
    def row(number):
        request = Request(COUNT, f"{number}, {number + 1}, {number + 2},", max_tokens=2)
        return Writer(model, info, StopToken(), Priority.BACKGROUND).ask(request)

    model = shared_model(served_model, Settings())
    info = model.ready(StopToken(), Priority.BACKGROUND)
    assert (info.slots, info.context_length) == (2, CONTEXT)
    with ThreadPoolExecutor(3) as threads:
        assert list(threads.map(row, (1, 2, 3))) == [" 4", " 5", " 6"]
