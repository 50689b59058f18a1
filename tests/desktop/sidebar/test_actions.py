import pytest
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit

from engine.turn import Turn
from tests.desktop.driver import text_of
from tests.scripted import HANG, script


def listed(app):
    rows = [row if isinstance(row, str) else row.title for row in app.window.sidebar.chat_list.chats.rows]
    return ["Today" if row == "Yesterday" else row for row in rows]  # a test may run across midnight


def in_dialog(app, text):
    def answer():
        dialog = QApplication.activeModalWidget()
        dialog.findChild(QLineEdit).setText(text)
        app.qtbot.keyClick(dialog.findChild(QLineEdit), Qt.Key.Key_Return)

    QTimer.singleShot(0, answer)


@pytest.fixture
def app(launch):
    app = launch()
    for name in ("old", "new"):
        app.workspace.store.save_turn(name, Turn(f"The {name} one"))
    app.chat.open_chat("old")
    app.see("The old one")
    return app


def test_a_renamed_and_pinned_chat_heads_the_list(app):
    in_dialog(app, "Plans")
    app.qtbot.keyClick(app.window, Qt.Key.Key_F2)
    app.window.chat_actions.toggle_pin("old")
    app.wait(lambda: listed(app) == ["Pinned", "Plans", "Today", "The new one"])


def test_deletes_are_undone_one_by_one(app):
    for name in ("old", "new"):
        app.window.chat_actions.delete(name)
        app.wait(lambda name=name: f"The {name} one" in text_of(app.window.toast))
    assert (listed(app), app.text) == ([], "")
    for name in ("new", "old"):
        app.press("Undo")
        app.see(f"The {name} one")
    assert len(listed(app)) == 3


def test_a_chat_deleted_in_mid_reply_is_erased_on_closing(launch, monkeypatch, user_folder):
    backend = script(monkeypatch, ["A xylophone ", HANG])
    app = launch()
    app.send("Name an instrument")
    app.wait(backend.hanging.is_set)
    app.window.chat_actions.delete(app.chat.chat_id)
    app.wait(app.window.toast.isVisible)
    app.close()
    assert b"xylophone" not in (user_folder / "chats.db").read_bytes()


def test_an_export_brings_back_an_erased_chat(app, tmp_path, monkeypatch):
    actions, path = app.window.chat_actions, tmp_path / "Chats.json"
    in_dialog(app, str(tmp_path / "Chats"))
    actions.export_all()
    app.wait(lambda: "Exported to Chats.json" in text_of(app.window.toast))
    app.workspace.store.set_deleted("new", True)
    app.workspace.store.erase_deleted()
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(path), ""))
    actions.import_file()
    app.see("The new one")


def test_the_first_reply_is_followed_by_a_title(launch, monkeypatch):
    script(monkeypatch, "Take the tram.", "Getting around Lisbon")
    app = launch()
    app.window.replies.ended.connect(app.window.titles.note_reply)
    app.ask("How do I get around in Lisbon, as a visitor?")
    app.wait(lambda: listed(app) == ["Today", "Getting around Lisbon"])
