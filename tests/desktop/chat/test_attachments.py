from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QDialog

from tests.desktop.driver import buttons, text_of
from tests.scripted import script


def files(*paths):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(path) for path in paths])
    return data


def test_a_pasted_file_is_read_before_the_message_goes_and_shows_in_what_was_sent(launch, monkeypatch, tmp_path):
    backend = script(monkeypatch, "It is 7.")
    (path := tmp_path / "notes.txt").write_text("The code is 7.")
    app = launch()
    app.composer.edit.insertFromMimeData(files(path))
    app.send("What is the code?")
    app.see("Read all of notes.txt")
    assert "The code is 7." in backend.prompt
    assert app.composer.tray.paths == []
    app.press("What was sent")
    dialog = app.window.findChild(QDialog)
    app.wait(lambda: "The code is 7." in dialog.text.toPlainText())
    dialog.reject()


def test_a_file_that_cannot_be_read_holds_the_message_back(launch, tmp_path):
    (path := tmp_path / "broken.pdf").write_bytes(b"%PDF-1.4 nothing more")
    app = launch()
    data = files(path)
    drop = QDropEvent(
        QPointF(), Qt.DropAction.CopyAction, data, Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier
    )
    app.window.dropEvent(drop)
    app.send("Summarise it")
    app.wait(lambda: "broken.pdf" in text_of(app.chat.banner))
    assert (app.composer.text, app.saved) == ("Summarise it", [])


def test_drafts_and_their_files_survive_quitting(launch, monkeypatch, tmp_path):
    script(monkeypatch, "Hi.")
    (path := tmp_path / "notes.txt").write_text("Notes")
    first = launch()
    first.ask("Hello")
    chat_id = first.chat.chat_id
    first.composer.set_text("For the old chat")
    first.composer.tray.add([path])
    first.press("New chat")
    first.composer.set_text("For a new chat")
    first.close()
    app = launch()
    assert (app.composer.text, app.composer.tray.paths) == ("For a new chat", [])
    app.chat.open_chat(chat_id)
    assert app.composer.text == "For the old chat"
    assert buttons(app.composer, "Remove notes.txt")
