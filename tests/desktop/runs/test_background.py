import threading

import pytest
from PySide6.QtCore import Qt

from desktop.runs.wording import time_left
from tests.desktop.runs.user import Clerk


def send_away(me, message):
    me.window.show_chat()
    me.app.composer.set_text(message)
    me.key(Qt.Key.Key_Return)


def test_a_task_goes_to_the_background_and_its_notice_opens_the_answer(user, monkeypatch):
    Clerk(monkeypatch)
    me = user()
    send_away(me, "What is A4 {really}?")
    assert me.app.composer.text == ""
    me.see("A background task is done.")
    assert me.app.chat.transcript.turns == []
    me.press("Open")
    me.app.see("is paper.")


def test_a_task_that_needs_approval_leads_to_the_inbox(user, shop, monkeypatch):
    Clerk(monkeypatch)
    me = user(shop)
    send_away(me, "Order 50 reams of A3 with @place_order")
    me.see("needs your decision")
    me.press("Open")
    me.wait(lambda: len(me.cards) == 1)


def test_a_notice_goes_when_the_user_gets_there_by_another_way(user, shop, monkeypatch):
    Clerk(monkeypatch)
    me = user(shop)
    send_away(me, "Order 50 reams of A3 with @place_order")
    me.see("needs your decision")
    me.key(Qt.Key.Key_I)
    assert me.window.toast.isHidden()
    me.window.show_chat()
    me.app.ask("What is A4?")
    chat_id = me.app.chat.chat_id
    send_away(me, "And A5?")
    me.see("A background task is done.")
    me.app.chat.new_chat()
    assert me.window.toast.isVisible()
    me.app.chat.open_chat(chat_id)
    assert me.window.toast.isHidden()


def test_a_task_that_cannot_start_returns_to_the_message_box(user, monkeypatch):
    Clerk(monkeypatch)
    me = user()
    me.app.workspace.assistants.get_or_create("buyer", tools=("no_such_tool",))
    me.window.header.show_assistant("buyer")
    send_away(me, "Buy A4")
    me.see("no_such_tool")
    assert me.app.composer.text == "Buy A4"


def test_a_follow_up_sent_to_the_background_stays_in_its_chat(user, monkeypatch):
    Clerk(monkeypatch)
    me = user()
    me.app.ask("What is A4?")
    chat_id = me.app.chat.chat_id
    send_away(me, "And A5?")
    assert me.app.chat.chat_id != chat_id
    me.see("A background task is done.")
    me.press("Open")
    assert [turn.message for turn in me.app.saved] == ["What is A4?", "And A5?"]


def test_closing_joins_the_run_and_the_next_launch_goes_on_with_it(user, sheet, monkeypatch):
    clerk, first = Clerk(monkeypatch, holds=["A2"]), user()
    first.start(sheet("A1", "A2", "A3"))
    first.wait(clerk.holding.is_set)
    first.app.close()
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("run ")]
    me = user()
    me.see("An interrupted run has resumed.")
    me.window.show_screen("Settings")
    clerk.holds.clear()
    me.see("A run is done.")
    me.press("Open")
    me.see_states("Done", "Done", "Done")
    assert clerk.seen.count("A1") == 1


@pytest.mark.parametrize(
    ("seconds", "words"),
    [(5, "under a minute"), (100, "about 2 min"), (3590, "about 1 h 0 min"), (4e5, "about 5 days")],
)
def test_the_time_left_is_as_rough_as_it_is_known(seconds, words):
    assert time_left(seconds) == f"{words} left"
