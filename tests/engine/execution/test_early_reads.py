"""A read starts as soon as its call is written."""

import json
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.backends.base import GenerationError, Piece
from engine.calling.loose import calls_so_far
from engine.errors import ChainringError
from engine.turn import CallState, TurnState
from tests.engine.calling.eager import EagerBackend
from tests.engine.rig import Rig, reading
from tests.scripted import ScriptedBackend, calls


class Pausing(ScriptedBackend):
    """Does something between the first call and the second."""

    def __init__(self, *replies, between):
        super().__init__(*replies, chunk=1)
        self.between = between

    def generate(self, request, stop):
        text = ""
        for output in super().generate(request, stop):
            yield output
            text += output.text if isinstance(output, Piece) else ""
            if request.schema and text.endswith("}}, ") and text.count("}}") == 1:
                self.between()


@pytest.fixture
def lookup():
    def weather(city: str) -> str:
        weather.cities.append(city)
        weather.ran.set()
        return f"Rain in {city}"

    weather.cities, weather.ran = [], threading.Event()
    return weather


TWO_CITIES = calls(("weather", {"city": "Oslo"}), ("weather", {"city": "Rome"}))


def test_a_read_runs_while_the_next_call_is_written_and_only_once(lookup):
    overlapped = []
    backend = Pausing(TWO_CITIES, "Rain.", between=lambda: overlapped.append(lookup.ran.wait(30)))
    turn = Rig(backend=backend, tools=[reading(lookup)]).ask("Weather in Oslo and Rome?")
    assert overlapped == [True]
    assert sorted(lookup.cities) == ["Oslo", "Rome"]
    assert [call.result for call in turn.calls] == ["Rain in Oslo", "Rain in Rome"]


def test_a_read_behind_a_change_waits_for_it():
    rig = Rig(calls(("send_mail", {"to": "Ada"}), ("find_order", {"customer": "Ada"})))
    rig.ask("Mail Ada and find her order", approve=None)
    assert (rig.states, rig.shop.ran) == ([CallState.WAITING, CallState.PROPOSED], [])


def test_a_read_that_must_ask_does_not_start_early():
    rig = Rig(calls(("find_order", {"customer": "Ada"}), ("find_order", {"customer": "Bo"})))
    rig.shop.asking.add("find_order")
    rig.ask("Find the orders of Ada and Bo", approve=None)
    assert rig.shop.ran == []


def test_a_read_that_began_is_on_record_after_a_stop(lookup):
    def stop_once_it_ran():
        lookup.ran.wait(30)
        rig.stop.stop()

    rig = Rig(backend=Pausing(TWO_CITIES, between=stop_once_it_ran), tools=[reading(lookup)])
    turn = rig.ask("Weather in Oslo and Rome?")
    assert turn.state is TurnState.STOPPED
    assert [call.arguments for call in turn.calls] == [{"city": "Oslo"}]


@pytest.mark.parametrize("kind", [GenerationError, ChainringError])
def test_the_model_goes_on_from_a_read_that_began_before_its_response_broke_off(lookup, kind):
    def break_off():
        raise kind("The server went away.")

    turn = Rig(backend=Pausing(TWO_CITIES, "Rain.", between=break_off), tools=[reading(lookup)]).ask("Oslo and Rome?")
    assert (turn.answer, lookup.cities) == ("Rain.", ["Oslo"])


def test_a_response_is_ended_at_the_first_call_that_only_pads_it():
    script = [("find_order", {"customer": "Ada"}), ("send_mail", {"to": "them"}), ("find_order", {"customer": "Bo"})]
    rig = Rig(backend=EagerBackend(script, unsure={"send_mail": 0.5}))
    rig.ask("Find the order of Ada")
    assert rig.shop.ran == [("find_order", "Ada")]


values = st.recursive(
    st.integers() | st.text("{}[]\",\\' a", max_size=6),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from("ab"), inner),
    max_leaves=4,
)


@given(st.lists(st.dictionaries(st.sampled_from("xy"), values), min_size=1, max_size=3), st.booleans())
def test_a_call_is_never_taken_for_complete_too_soon(arguments, in_list):
    written = [{"name": "tool", "arguments": each} for each in arguments]
    text = json.dumps(written if in_list else written[0])
    for end in range(len(text)):
        found = [call.arguments for call in calls_so_far(text[:end])]
        assert found == arguments[: len(found)]
    assert [call.arguments for call in calls_so_far(text)] == (arguments if in_list else arguments[:1])
