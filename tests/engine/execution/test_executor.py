import asyncio
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from engine import events
from engine.errors import ChainringError, CutOff
from engine.execution.approval import holds_outside_text
from engine.stop import current_stop
from engine.tools.tool import ChatTool
from engine.turn import CallState, TurnState
from tests.engine.rig import Rig, reading
from tests.scripted import call, calls

MAIL = call("send_mail", to="Bo")


@pytest.fixture
def never():
    """What a hanging tool waits for."""
    event = threading.Event()
    yield event
    event.set()


def test_reads_run_at_the_same_time():
    both = threading.Barrier(2, timeout=20)

    def meet(name: str):
        both.wait()

    rig = Rig(calls(("meet", {"name": "Ada"}), ("meet", {"name": "Bo"})), "Met.", tools=[reading(meet)])
    rig.ask("Meet Ada and Bo")
    assert rig.states == [CallState.DONE] * 2


def test_changes_keep_their_place_and_a_read_after_one_runs_again():
    find, mail = ("find_order", {"customer": "Ada"}), ("send_mail", {"to": "Bo"})
    rig = Rig(calls(find, mail, ("send_mail", {"to": "Cy"}), find), calls(find), "Done.")
    rig.ask("Find Ada's order, mail Bo and Cy, then look again")
    assert [name for _, name in rig.shop.ran] == ["Ada", "Bo", "Cy", "Ada"]


def test_a_denied_call_never_runs_and_is_not_asked_about_again():
    asked = []
    rig = Rig(MAIL, MAIL, "I did not send it.")
    turn = rig.ask("Mail Bo", approve=asked.append)
    assert (rig.shop.ran, len(asked), turn.state) == ([], 1, TurnState.DONE)
    assert turn.calls[0].error in rig.backend.prompt


def test_edited_arguments_run_and_the_models_own_never_do():
    rig = Rig(MAIL, MAIL, "Sent.")
    rig.ask("Mail Bo", approve=lambda call: {"to": "Cyrus"})
    assert rig.shop.ran == [("send_mail", "Cyrus")]
    assert "Cyrus" in rig.backend.prompt


def test_edited_arguments_are_validated():
    rig = Rig(MAIL, "It failed.")
    rig.ask("Mail Bo", approve=lambda call: {})
    assert (rig.shop.ran, rig.states) == ([], [CallState.REJECTED])


def test_a_tool_that_is_always_allowed_does_not_ask():
    rig = Rig(MAIL, "Sent.")
    rig.shop.allowed.add("send_mail")
    assert rig.ask("Mail Bo", approve=None).state is TurnState.DONE
    assert rig.shop.ran == [("send_mail", "Bo")]


def test_a_tool_switched_off_while_it_waits_does_not_run():
    rig = Rig(MAIL, "It is off.")
    rig.ask("Mail Bo", approve=lambda call: rig.shop.off.add(call.name) or True)
    assert (rig.shop.ran, rig.states) == ([], [CallState.REJECTED])


def test_a_parked_turn_resumes_after_a_restart(chat_store):
    before = Rig(calls(("find_order", {"customer": "Ada"}), ("send_mail", {"to": "Bo"})), store=chat_store)
    before.ask("Find Ada's order and mail Bo", approve=None)
    assert isinstance(before.events[-1], events.ApprovalNeeded)

    after = Rig("Sent.", store=chat_store, chat_id=before.conversation.id)
    assert after.turn.state is TurnState.WAITING
    after.conversation.decide(before.events[-1].call.id, True)
    assert after.run(approve=None).answer == "Sent."
    assert (before.shop.ran, after.shop.ran) == ([("find_order", "Ada")], [("send_mail", "Bo")])
    earlier = before.backend.requests[-1].messages
    assert after.backend.requests[0].messages[: len(earlier)] == earlier


KILLED = """
import os
from engine.store.chats import ChatStore
from tests.engine.rig import Rig
from tests.scripted import call

def pay(to: str):
    os._exit(9)

replies = call("find_order", customer="Ada"), call("pay", to="Ada")
Rig(*replies, tools=[pay], store=ChatStore(), chat_id="chat").ask("Find Ada's order and pay Ada")
"""


def test_a_change_cut_off_by_a_kill_is_not_repeated(chat_store):
    assert subprocess.run([sys.executable, "-c", KILLED], cwd=Path(__file__).parents[3]).returncode == 9
    paid = []
    pay = ChatTool(lambda to: paid.append(to), name="pay")
    rig = Rig(call("pay", to="Ada"), "I cannot tell.", tools=[pay], store=chat_store, chat_id="chat")
    assert rig.run().answer == "I cannot tell."
    assert rig.states[:2] == [CallState.DONE, CallState.UNKNOWN]
    assert (paid, rig.shop.ran) == ([], [])


def test_regenerating_does_not_repeat_a_change_but_asking_again_does():
    rig = Rig(*[MAIL, "Sent."] * 4)
    rig.ask("Mail Bo")
    for _ in range(2):
        rig.conversation.redo(rig.turn.id)
        assert rig.run().calls[0].reused
    assert len(rig.shop.ran) == 1
    rig.ask("Mail Bo")
    assert len(rig.shop.ran) == 2


def test_a_change_does_not_start_unless_that_could_be_saved(chat_store, monkeypatch):
    save = chat_store.save_turn

    def save_until_running(chat_id, turn):
        if any(call.state is CallState.RUNNING for call in turn.calls):
            raise ChainringError("The disk is full.")
        save(chat_id, turn)

    monkeypatch.setattr(chat_store, "save_turn", save_until_running)
    rig = Rig(MAIL, "Hello.", store=chat_store)
    turn = rig.ask("Mail Bo")
    assert (turn.error, rig.shop.ran) == ("The disk is full.", [])
    rig.ask("Hello")
    assert turn.calls[0].state is CallState.REJECTED


class Unprintable(Exception):
    def __str__(self):
        raise TypeError


@pytest.mark.parametrize("error", [SystemExit(3), KeyboardInterrupt(), ValueError("\ud800"), Unprintable()])
def test_whatever_a_tool_raises_goes_back_to_the_model(error, chat_store):
    def fail():
        raise error

    rig = Rig(call("fail"), "It failed.", tools=[fail], store=chat_store)
    assert rig.ask("Go").state is TurnState.DONE
    assert type(error).__name__ in rig.backend.prompt


@pytest.mark.parametrize(("effect", "state"), [("reads", CallState.FAILED), ("changes", CallState.UNKNOWN)])
def test_a_tool_that_outlasts_its_timeout_is_given_up(effect, state, never):
    def hang():
        """:timeout: 0.01"""
        never.wait()

    rig = Rig(call("hang"), "It hung.", tools=[ChatTool(hang, effect=effect)])
    assert rig.ask("Go").answer == "It hung."
    assert rig.states == [state]
    assert "0.01 seconds" in rig.backend.prompt


def test_stop_keeps_the_outcome_of_a_tool_that_honours_it(monkeypatch):
    monkeypatch.setattr("engine.execution.running.GRACE_SECONDS", 60)

    def copy_files():
        woken = threading.Event()
        with current_stop().interrupting(woken.set):
            rig.stop.stop()
            woken.wait(30)
        return "copied 2 of 5"

    rig = Rig(call("copy_files"), tools=[copy_files])
    turn = rig.ask("Copy")
    assert (turn.state, turn.calls[0].result) == (TurnState.STOPPED, "copied 2 of 5")


@pytest.mark.parametrize("asynchronous", [False, True])
def test_stop_does_not_wait_for_a_tool_that_hangs_or_run_the_next(asynchronous, never):
    def blocking():
        rig.stop.stop()
        never.wait()

    async def awaiting():
        rig.stop.stop()
        await asyncio.sleep(600)

    hang = ChatTool(awaiting if asynchronous else blocking, name="hang")
    rig = Rig(calls(("hang", {}), ("send_mail", {"to": "Bo"})), tools=[hang])
    assert rig.ask("Go, then mail Bo").state is TurnState.STOPPED
    assert (rig.states, rig.shop.ran) == ([CallState.UNKNOWN, CallState.REJECTED], [])


def test_a_read_that_the_user_set_to_ask_waits_and_still_brings_outside_text():
    rig = Rig(call("order_status", order="ord-271"), "Shipped.")
    rig.shop.asking.add("order_status")
    waiting = rig.ask("Where is ord-271?", approve=None).calls[0]
    assert (waiting.state, rig.shop.ran) == (CallState.WAITING, [])
    rig.conversation.decide(waiting.id, True)
    rig.run()
    assert rig.states == [CallState.DONE]
    assert holds_outside_text(rig.conversation.turns)


@pytest.mark.parametrize(("effect", "state"), [("changes", CallState.UNKNOWN), ("reads", CallState.FAILED)])
def test_a_change_that_gave_no_answer_is_not_taken_to_have_failed(effect, state):
    def pay():
        raise CutOff("The process crashed.")

    rig = Rig(call("pay"), "Sorry.", tools=[ChatTool(pay, effect=effect)])
    rig.ask("Pay")
    assert rig.states == [state]
