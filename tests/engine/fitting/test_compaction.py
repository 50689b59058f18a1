from dataclasses import replace

import pytest

from engine import events
from engine.api import ChainEngine
from engine.backends.scheduler import Scheduler, unload_models
from engine.execution.approval import holds_outside_text
from engine.fitting.compaction import MAX_PARTS
from engine.turn import Attachment, Step, Turn, TurnState
from tests.engine.cramped import Cramped
from tests.engine.rig import Rig, reading
from tests.scripted import call

FILLER = "Here is more of it. " * 150


def report():
    return "The quarter went as planned in every region. " * 900


def talk(rig, count, start=0):
    rig.backend.replies[:0] = ["Noted."] * count
    return [rig.ask(f"{FILLER[:1500]}CODE{number}x {FILLER[:1500]}") for number in range(start, start + count)]


@pytest.mark.parametrize("native", [False, True])
def test_each_summary_carries_the_one_before_and_the_user_is_told(native):
    rig = Rig(backend=Cramped(native=native), instructions="Be a pirate.")
    turns = talk(rig, 14)
    assert sum(turn.recap is not None for turn in turns) >= 2
    assert [bool(turn.notices) for turn in turns] == [turn.recap is not None for turn in turns]
    assert all(words in rig.backend.prompt for words in ["Be a pirate.", *(f"CODE{number}x" for number in range(14))])


def test_the_summary_extends_the_prompt_that_is_cached():
    rig = Rig(backend=Cramped())
    while not rig.backend.side_questions:
        cached = rig.backend.requests[-1].messages if rig.backend.requests else ()
        talk(rig, 1)
    assert rig.backend.side_questions[0].messages[: len(cached)] == cached


def test_a_compaction_late_in_a_turn_keeps_the_request_its_results_the_date_and_the_last_answer():
    rig = Rig(backend=Cramped("Ahoy, matey.", call("report"), "As planned."), tools=[reading(report)])
    (first, *_) = talk(rig, 3)
    rig.ask("Greet me")
    turn = rig.ask("How was the quarter?")
    assert (turn.answer, "walruses" in turn.recap, "walruses" in str(turn.steps[0].sent)) == (
        "As planned.",
        True,
        False,
    )
    kept = ["How was the quarter?", "every region", "Ahoy, matey.", *first.steps[0].notes]
    assert all(words in rig.backend.prompt for words in kept)


def test_a_model_with_a_smaller_context_gets_the_whole_chat_summarised():
    rig = Rig(backend=Cramped(context_length=16384))
    talk(rig, 8)
    rig.backend = Cramped()
    rig.chain = replace(rig.chain, model=Scheduler("smaller", rig.backend))
    (turn,) = talk(rig, 1, start=8)
    assert all(f"CODE{number}x" in turn.recap for number in range(8))


def test_two_thousand_messages_cost_a_bounded_summary_and_the_user_is_told_what_it_lacks():
    rig = Rig(backend=Cramped())
    rig.conversation.turns = [
        Turn(FILLER[:400], state=TurnState.DONE, steps=[Step(text="Noted.")]) for _ in range(1000)
    ]
    rig.conversation.turns[0].recap = "CODEancient"
    turn, _ = talk(rig, 2)
    assert len(rig.backend.side_questions) <= MAX_PARTS + 2
    assert ("CODEancient" in turn.recap, "The oldest 1," in turn.notices[0]) == (True, True)
    assert len(rig.conversation.turns) == 1002


def test_a_turn_stopped_after_its_compaction_does_not_take_the_history_with_it():
    rig = Rig(backend=Cramped())
    talk(rig, 3)
    assert rig.ask(FILLER * 2, stop_at=events.Notice).state is TurnState.STOPPED
    talk(rig, 1, start=4)
    assert "CODE1x" in rig.backend.prompt


def test_outside_text_is_remembered_past_a_summary():
    rig = Rig(backend=Cramped("Read."))
    rig.conversation.ask("Read it", [Attachment("a.txt", "Hello")])
    rig.run()
    assert any(turn.recap for turn in talk(rig, 6))
    assert holds_outside_text(rig.conversation.turns)


@pytest.mark.real_model
def test_a_real_model_goes_on_past_its_context(test_model):
    engine = ChainEngine(test_model, context_length=512, temperature=0)
    engine.default_printing = False
    engine.after_chain_handle_callback = lambda mode, delta, text: len(text) > 30
    try:
        for town in ["Oslo", "Lima", "Pune", "Cork"]:
            assert engine.chain(f"I visited {town}. " + "The streets were wide and the food was good. " * 12)
    finally:
        unload_models()
    assert any("Oslo" in (turn.recap or "") for turn in engine.conversation.turns)
