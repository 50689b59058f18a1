import pytest

from desktop.models import checks
from engine.check.record import check_is_due, check_records
from engine.errors import ChainringError
from engine.stop import StopToken
from tests.checking import MODEL
from tests.desktop.driver import text_of
from tests.scripted import HANG, call

SCORE = "0 of 3 tasks solved"


def see(app, text, where=None):
    app.wait(lambda: text in text_of(where or app.window))


def go_idle(app, monkeypatch):
    monkeypatch.setattr(checks, "IDLE_SECONDS", 0.02)
    app.window.check_new_models()


def let_idle_time_pass(app):
    """Until the check has had its chance to begin, and anything that it began has ended."""
    app.qtbot.waitSignal(app.window.checks._idle.timeout).wait()
    app.wait(lambda: not app.window.checks._task)


@pytest.fixture
def checking(checkable, launch, monkeypatch):
    """A window whose check has begun by itself, and hangs in its second task."""
    checkable.replies = ["No.", HANG]
    app = launch()
    go_idle(app, monkeypatch)
    app.wait(checkable.hanging.is_set)
    monkeypatch.setattr(checks, "IDLE_SECONDS", 600)
    return app


def test_the_check_says_what_it_is_for_gives_way_to_typing_and_goes_on(checking, monkeypatch):
    see(checking, "calls tools more reliably")
    checking.composer.edit.insertPlainText("H")
    see(checking, "Paused while you work")
    go_idle(checking, monkeypatch)
    see(checking, SCORE)
    assert not check_is_due(MODEL, StopToken())


def test_a_reply_comes_first(checking, checkable):
    checkable.replies = ["Hello there."]
    checking.ask("Hi")
    assert checking.saved[-1].answer == "Hello there."
    see(checking, "Paused while you work")


def test_a_skip_is_remembered(checking):
    checking.press("Skip")
    assert checking.window.check_line.isHidden()
    checking.wait(lambda: check_records([MODEL], StopToken())[MODEL].skipped)


@pytest.mark.parametrize("reply", [HANG, call("place_order", size="A4", quantity=2)], ids=["reply", "approval"])
def test_nothing_begins_while_a_turn_is_under_way(reply, checkable, launch, shop, monkeypatch):
    checkable.replies = [reply]
    app = launch(shop)
    app.send("Order 2 reams of A4")
    app.wait(lambda: checkable.hanging.is_set() or "place_order" in app.text)
    go_idle(app, monkeypatch)
    let_idle_time_pass(app)
    assert app.window.check_line.isHidden()
    if reply is HANG:
        app.window.replies.stop(app.chat.chat_id)
    else:
        app.press("Deny")
    see(app, SCORE)


def test_a_failure_is_told_and_not_repeated(checkable, launch, monkeypatch):
    checkable.replies, checkable.is_loaded = [ChainringError("The server went away.")] * 2, lambda: False
    app = launch()
    go_idle(app, monkeypatch)
    see(app, "The server went away.")
    app.composer.edit.insertPlainText("H")
    let_idle_time_pass(app)
    assert len(checkable.requests) == 2


def test_the_models_screen_checks_cancels_and_shows_the_score(checkable, launch):
    checkable.replies = ["No.", "No.", HANG]
    app = launch()
    app.window.show_screen("Models")
    screen = app.window.screens["Models"]
    see(app, "not checked yet", screen)
    app.press("Check")
    app.wait(checkable.hanging.is_set)
    see(app, "of 3 done", screen)
    app.press("Cancel")
    app.press("Resume check")
    see(app, f"Tool use: {SCORE}", screen)
    checkable.replies = [HANG]
    app.press("Check again")
    see(app, "0 of 3 done", screen)
