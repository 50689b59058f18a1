import sqlite3
from contextlib import closing

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication

from desktop.transcript.approval_card import ApprovalCard
from desktop.transcript.folds import CallCard
from engine.conversation import Conversation
from engine.errors import ChainringError
from engine.settings import update_settings
from engine.store import database
from engine.store.chats import chats_path
from engine.turn import TurnState
from tests.desktop.driver import buttons, shown
from tests.scripted import HANG, call, calls, script

ORDER = call("place_order", size="A3", quantity=50)


def test_a_call_becomes_a_card_and_the_answer_follows(launch, monkeypatch):
    script(monkeypatch, call("calculate", expression="4817 * 263"), "It is **1266871**.")
    app = launch()
    app.ask("What is 4817 times 263?")
    (card,) = shown(app.chat, CallCard)
    assert "1266871" in card.summary.text()
    assert "It is 1266871." in app.text
    assert "1 call ran" in app.text
    assert app.composer.text == ""
    app.press("Copy")
    assert QGuiApplication.clipboard().text() == "It is **1266871**."


def test_a_reply_without_a_call_says_that_no_tool_ran(launch, monkeypatch):
    script(monkeypatch, "The page is about cats.")
    app = launch()
    app.ask("Summarise this address")
    assert "no tool ran" in app.text


def test_a_tool_that_raises_shows_its_error_on_the_card(launch, monkeypatch, shop):
    script(monkeypatch, call("count_reams", size="A5"), "There is no A5.")
    app = launch(shop)
    app.ask("@count_reams A5")
    (card,) = shown(app.chat, CallCard)
    card.header.click()
    assert "Failed" in card.summary.text()
    app.see("KeyError")


def test_a_waiting_call_survives_a_restart_and_runs_with_the_edited_arguments(launch, monkeypatch, shop):
    script(monkeypatch, ORDER, "Ordered.")
    first = launch(shop)
    first.ask("Order 50 reams of A3")
    first.close()
    assert not shop.with_name("orders.txt").exists()

    app = launch(shop)
    app.chat.open_chat(first.chat.chat_id)
    app.wait(lambda: shown(app.chat, ApprovalCard))
    (card,) = shown(app.chat, ApprovalCard)
    card.form.fields["quantity"].setPlainText("many")
    app.press("Approve")
    assert "quantity must be a whole number" in app.text
    card.form.fields["quantity"].setPlainText("20")
    assert "must be" not in app.text
    app.press("Approve")
    app.see("Ordered.")
    assert shop.with_name("orders.txt").read_text() == "20 A3;"


def test_a_call_behind_an_approval_is_not_said_to_run(launch, monkeypatch, shop):
    both = calls(("place_order", {"size": "A3", "quantity": 50}), ("count_reams", {"size": "A4"}))
    script(monkeypatch, both, "Done.")
    app = launch(shop)
    app.ask("@place_order for 50 reams of A3, then @count_reams of A4")
    (card,) = shown(app.chat, CallCard)
    assert card.summary.text() == "Not run yet"
    app.press("Approve")
    app.wait(lambda: card.summary.text().startswith("240"))


def test_a_denied_call_never_runs(launch, monkeypatch, shop):
    script(monkeypatch, ORDER, "I have not ordered.")
    app = launch(shop)
    app.ask("Order 50 reams of A3")
    app.press("Deny")
    app.settle()
    assert "Denied" in app.text
    assert not shop.with_name("orders.txt").exists()


def test_always_stops_the_asking(launch, monkeypatch, shop):
    script(monkeypatch, ORDER, "Ordered.", call("place_order", size="A4", quantity=7), "Ordered again.")
    app = launch(shop)
    app.ask("Order 50 reams of A3")
    app.press("Always for this tool")
    app.settle()
    app.ask("Order 7 reams of A4")
    assert shop.with_name("orders.txt").read_text() == "50 A3;7 A4;"


def test_a_new_message_withdraws_a_waiting_call(launch, monkeypatch, shop):
    script(monkeypatch, ORDER, "All right.")
    app = launch(shop)
    app.ask("Order 50 reams of A3")
    app.ask("Never mind")
    assert not shown(app.chat, ApprovalCard)
    assert "Not run" in app.text


def test_stop_keeps_the_text_and_a_message_sent_at_once_follows(launch, monkeypatch):
    script(monkeypatch, ["Once upon a time there was ", HANG], "Second answer.")
    app = launch()
    app.send("Tell a story")
    app.see("Once upon a time")
    app.press("Stop")
    app.send("Something else")
    app.see("Second answer.")
    app.settle()
    assert "Once upon a time" in app.text
    assert [turn.state for turn in app.saved] == [TurnState.STOPPED, TurnState.DONE]


def test_a_reply_goes_on_while_another_chat_is_open(launch, monkeypatch):
    backend = script(monkeypatch, ["The first half is here ", HANG])
    app = launch()
    app.send("Begin")
    story = app.chat.chat_id
    app.composer.set_text("a draft")
    app.press("New chat")
    app.wait(backend.hanging.is_set)
    assert (app.text, app.composer.text) == ("", "")
    app.chat.open_chat(story)
    app.see("The first half")
    assert app.text.count("The first half") == 1
    assert app.composer.text == "a draft"
    assert buttons(app.composer, "Stop")


def test_regenerate_replaces_the_reply(launch, monkeypatch):
    script(monkeypatch, "First try.", "Second try.")
    app = launch()
    app.ask("Hello")
    app.press("Regenerate")
    app.see("Second try.")
    assert "First try." not in app.text
    assert app.text.count("Hello") == 1


def test_an_unforeseen_fault_is_saved_under_the_question_without_a_traceback(launch, monkeypatch):
    app = launch()
    monkeypatch.setattr(app.workspace, "run", lambda conversation, stop: 1 / 0)
    app.ask("My question")
    assert "division by zero" in app.text
    assert "Traceback" not in app.text
    assert app.saved[0].state is TurnState.FAILED


def test_a_failure_keeps_the_question_and_retry_answers_it(launch, monkeypatch):
    script(monkeypatch, ChainringError("Ollama stopped. Start it."), "Back again.")
    app = launch()
    app.ask("My question")
    assert "My question" in app.text
    assert "Ollama stopped" in app.text
    app.press("Retry")
    app.see("Back again.")
    assert "Ollama stopped" not in app.text


def test_with_no_ollama_the_reply_says_so(launch):
    app = launch()
    app.ask("Hello")
    assert "Ollama" in app.text
    assert buttons(app.chat, "Retry")


def test_a_message_longer_than_the_context_can_be_edited_in_its_place(launch, monkeypatch):
    script(monkeypatch, "Short enough.", context_length=2048)
    app = launch()
    app.ask("word " * 5000)
    app.press("Edit message")
    editor = app.window.focusWidget()
    assert editor.toPlainText().count("word") == 5000
    editor.setPlainText("Fewer words")
    app.qtbot.keyClick(editor, Qt.Key.Key_Return)
    app.settle()
    assert [(turn.message, turn.answer) for turn in app.saved] == [("Fewer words", "Short enough.")]


def test_a_turn_cut_off_by_a_kill_can_continue(launch, monkeypatch):
    script(monkeypatch, "Here it is.")
    app = launch()
    killed = Conversation(app.workspace.store)
    killed.ask("Where were we?")
    app.chat.open_chat(killed.id)
    app.press("Continue")
    app.see("Here it is.")


def test_a_locked_database_gives_the_message_back(launch, monkeypatch):
    monkeypatch.setattr(database, "BUSY_SECONDS", 0.01)
    script(monkeypatch, "Saved now.")
    app = launch()
    with closing(sqlite3.connect(chats_path())) as other:
        other.execute("BEGIN IMMEDIATE")
        app.ask("Do not lose me")
        assert "locked" in app.chat.banner.label.text()
        assert app.composer.text == "Do not lose me"
    app.qtbot.keyClick(app.composer.edit, Qt.Key.Key_Return)
    app.see("Saved now.")


@pytest.mark.real_model
def test_a_real_model_streams_a_reply_into_the_window(launch, test_model):
    pytest.importorskip("llama_cpp")
    update_settings(model=str(test_model), temperature=0, context_length=2048)
    app, events = launch(), []
    app.workspace.tools.set_toolkit_on(app.workspace.tools.toolkits()[0].key, False)
    app.window.replies.progressed.connect(lambda chat_id, event: events.append(type(event).__name__))
    app.send("Say hello.")
    app.qtbot.waitUntil(lambda: events.count("TextDelta") >= 8 or bool({"Done", "Failed"} & {*events}), timeout=300_000)
    app.composer.stop()
    app.settle()
    (turn,) = app.saved
    assert not turn.error
    assert "Working" in events
    assert events.count("TextDelta") > 1
    assert turn.answer.split()[0].strip("#*") in app.text
    assert "first token" in app.text


def test_enter_during_a_reply_says_why_the_message_waits_until_the_reply_ends(launch, monkeypatch):
    script(monkeypatch, ["Half ", HANG])
    app = launch()
    app.send("Go")
    app.see("Half")
    app.send("And then")
    assert app.chat.banner.isVisible()
    assert "still being written" in app.chat.banner.label.text()
    app.composer.stop()
    app.settle()
    assert (app.chat.banner.isVisible(), app.composer.text) == (False, "And then")
