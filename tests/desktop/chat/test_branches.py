from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from tests.desktop.driver import buttons
from tests.scripted import HANG, call, script


def test_an_edit_makes_a_branch_and_the_old_one_can_be_walked_back_to(launch, monkeypatch):
    script(monkeypatch, "Paris.", "Two million.", "Rome.")
    app = launch()
    app.ask("Capital of France?")
    app.ask("How many live there?")
    buttons(app.chat, "Edit this message")[0].click()
    editor = QApplication.focusWidget()
    editor.setPlainText("Capital of Italy?")
    app.qtbot.keyClick(editor, Qt.Key.Key_Return)
    app.see("Rome.")
    app.settle()
    assert "2 of 2" in app.text
    assert "Two million." not in app.text
    app.press("Previous version")
    app.see("Two million.")
    assert [turn.answer for turn in app.saved] == ["Paris.", "Two million."]
    app.chat.walk(1)
    app.see("Rome.")


def test_up_edits_the_last_message_and_escape_leaves_it_as_it_was(launch, monkeypatch):
    script(monkeypatch, "Hi.")
    app = launch()
    app.ask("Hello")
    app.qtbot.keyClick(app.composer.edit, Qt.Key.Key_Up)
    assert QApplication.focusWidget().toPlainText() == "Hello"
    app.qtbot.keyClick(QApplication.focusWidget(), Qt.Key.Key_Escape)
    assert not buttons(app.chat, "Cancel")
    assert app.composer.edit.hasFocus()


def test_the_branch_stays_while_a_reply_is_written(launch, monkeypatch):
    backend = script(monkeypatch, "First.", ["Second ", HANG])
    app = launch()
    app.ask("Hello")
    app.press("Regenerate")
    app.wait(backend.hanging.is_set)
    app.press("Previous version")
    assert "still being written" in app.chat.banner.label.text()


def test_a_change_made_on_one_branch_is_not_repeated_from_another(launch, monkeypatch, shop):
    order = call("place_order", size="A3", quantity=50)
    script(monkeypatch, "Not now.", order, "Ordered.", order, "Ordered before.")
    app = launch(shop)
    app.ask("Order 50 reams of A3")
    app.press("Regenerate")
    app.press("Always for this tool")
    app.see("Ordered.")
    app.settle()
    app.press("Previous version")
    app.see("Not now.")
    app.press("Regenerate")
    app.see("Ordered before.")
    assert shop.with_name("orders.txt").read_text() == "50 A3;"


def test_a_half_edited_message_joins_the_draft_when_the_chat_is_left(launch, monkeypatch):
    script(monkeypatch, "Hi.")
    app = launch()
    app.ask("Hello")
    chat_id = app.chat.chat_id
    app.chat.edit_last()
    app.qtbot.keyClicks(QApplication.focusWidget(), " there")
    app.press("New chat")
    app.chat.open_chat(chat_id)
    assert app.composer.text == "Hello there"
