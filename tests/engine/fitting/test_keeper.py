import pytest

from engine import events
from engine.turn import TurnState
from tests.engine.cramped import Cramped
from tests.engine.rig import Rig, native_call, reading
from tests.scripted import call


def report():
    return "The quarter went as planned in every region. " * 900


@pytest.mark.parametrize("native", [False, True])
def test_a_large_result_is_shortened_visibly_and_the_rest_remains(native):
    backend = Cramped((native_call if native else call)("report"), "As planned.", native=native)
    rig = Rig(backend=backend, tools=[reading(report)], instructions="Be a pirate.")
    turn = rig.ask("How was the quarter?")
    assert (turn.answer, turn.calls[0].result) == ("As planned.", report())
    assert any(isinstance(event, events.CallFinished) and event.call.shortened for event in rig.events)
    assert "Be a pirate." in backend.prompt
    assert "How was the quarter?" in backend.prompt
    assert len(backend.prompt) < backend.room * 0.85


def test_a_result_is_shortened_further_when_the_estimate_was_too_kind():
    backend = Cramped(call("report"), "As planned.", characters_per_token=1.5)
    assert Rig(backend=backend, tools=[reading(report)]).ask("How was the quarter?").answer == "As planned."


@pytest.mark.parametrize("words", [5_000, 500_000])
def test_a_message_longer_than_the_context_is_kept_and_does_not_spoil_the_chat(words):
    rig = Rig(backend=Cramped("Hello."))
    turn = rig.ask("word " * words)
    assert (turn.state, turn.message) == (TurnState.FAILED, "word " * words)
    assert "4,096" in turn.error
    assert rig.ask("Hi").answer == "Hello."


def test_a_message_that_cannot_fit_does_not_cost_the_chat_its_history():
    rig = Rig(backend=Cramped("Noted.", "Narwhal."))
    rig.ask("The password is narwhal.")
    assert rig.ask("word " * 5_000).state is TurnState.FAILED
    assert rig.ask("What is the password?").answer == "Narwhal."
    assert "narwhal" in rig.backend.prompt
