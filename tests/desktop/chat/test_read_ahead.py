import pytest
from PySide6.QtCore import QTimer

from desktop.chat import read_ahead
from desktop.window import MainWindow
from tests.reading_ahead import script_reading
from tests.scripted import HANG


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(MainWindow, "_welcome", lambda self, ready: None)  # no real model is ready
    monkeypatch.setattr(read_ahead, "PAUSE", 0)
    monkeypatch.setattr(read_ahead, "SETTLING", 0)


def drafts_read(backend):
    said = (request.messages[-1].content.partition("\n\nIf this needs a tool")[0] for request in backend.read)
    return [text.split("\n")[-1] for text in said]


def test_the_chat_and_then_the_draft_are_read_before_send(launch, monkeypatch):
    backend, app = script_reading(monkeypatch, "Hello."), launch()
    app.wait(lambda: backend.read)
    app.qtbot.keyClicks(app.composer.edit, "Hi there")
    app.wait(lambda: "Hi there" in drafts_read(backend))
    assert set(drafts_read(backend)) == {".", "Hi there"}  # not once for each key
    ahead = backend.read[-1]
    app.ask("")
    assert ahead.messages == backend.requests[0].messages
    app.wait(lambda: any(message.content == "Hello." for message in backend.read[-1].messages))


def test_send_does_not_wait_for_it(launch, monkeypatch):
    backend = script_reading(monkeypatch, "Hello.")
    backend.reads_slowly = True
    app = launch()
    app.wait(backend.hanging.is_set)
    app.ask("Hi")
    assert "Hello." in app.text
    assert not app.chat.banner.isVisible()


def test_a_draft_typed_during_a_reply_is_read_after_it(launch, monkeypatch):
    backend, app = script_reading(monkeypatch, ["Well", HANG]), launch()
    app.send("Hi")
    app.see("Well")
    app.qtbot.keyClicks(app.composer.edit, "Next")
    app.wait(lambda: not any(timer.isActive() for timer in app.chat.read_ahead.findChildren(QTimer)))
    app.wait(lambda: not app.chat.read_ahead._task)
    assert "Next" not in drafts_read(backend)
    app.composer.stop()
    app.wait(lambda: "Next" in drafts_read(backend))
