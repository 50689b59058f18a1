import pytest

from engine.conversation import Conversation
from engine.errors import ChainringError
from engine.turn import CallState, TurnState
from tests.engine.rig import Rig
from tests.scripted import call


def test_a_question_is_stored_before_the_model_sees_it(chat_store):
    conversation = Conversation(chat_store)
    conversation.ask("Half a pair: \ud83d")
    assert Conversation(chat_store, conversation.id).last.message == "Half a pair: ?"


@pytest.mark.parametrize("message", ["", " \n", None])
def test_a_message_with_no_text_is_refused(message):
    with pytest.raises(ChainringError, match="no text"):
        Conversation().ask(message)


def test_an_edit_replaces_the_turn_and_those_after_it(chat_store):
    rig = Rig("One.", "Two.", "Three.", "Other.", store=chat_store)
    turns = [rig.ask(message) for message in ("apples", "bananas", "cherries")]
    rig.conversation.redo(turns[1].id, "damsons")
    rig.run()
    assert [turn.message for turn in chat_store.branch(rig.conversation.id)] == ["apples", "damsons"]
    assert "bananas" not in rig.backend.prompt


def test_a_new_message_closes_a_call_that_waits(chat_store):
    rig = Rig(call("send_mail", to="Bo"), "Fine.", store=chat_store)
    waiting = rig.ask("Mail Bo", approve=None).calls[0]
    rig.ask("Never mind")
    first = chat_store.branch(rig.conversation.id)[0]
    assert (first.state, first.calls[0].state, rig.shop.ran) == (TurnState.STOPPED, CallState.REJECTED, [])
    with pytest.raises(ChainringError, match="no longer waits"):
        rig.conversation.decide(waiting.id, True)


def test_a_call_is_decided_once():
    rig = Rig(call("send_mail", to="Bo"))
    waiting = rig.ask("Mail Bo", approve=None).calls[0]
    rig.conversation.decide(waiting.id, False)
    with pytest.raises(ChainringError, match="no longer waits"):
        rig.conversation.decide(waiting.id, True)


def test_a_change_made_on_one_branch_is_not_repeated_from_another(chat_store):
    rig = Rig("No.", *[call("send_mail", to="Bo"), "Sent."] * 2, store=chat_store)
    harmless = rig.ask("Mail Bo")
    for _ in range(2):
        chat_store.switch_branch(rig.conversation.id, harmless.id)
        rig.conversation = Conversation(chat_store, rig.conversation.id)
        rig.conversation.redo(harmless.id)
        rig.run()
    assert rig.turn.calls[0].reused
    assert rig.shop.ran == [("send_mail", "Bo")]
