import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QInputMethodEvent, QTextOption
from PySide6.QtWidgets import QProgressBar

from desktop.chat.composer import Composer
from engine.turn import Timings


@pytest.fixture
def composer(qtbot):
    composer = Composer(lambda: ["count_reams", "place_order"], read_attachment=None)
    composer.messages = []
    composer.sent.connect(lambda draft, attachments: composer.messages.append(draft.text))
    qtbot.addWidget(composer)
    composer.show()
    return composer


def test_enter_sends_and_shift_enter_breaks_the_line(qtbot, composer):
    qtbot.keyClicks(composer.edit, "one")
    qtbot.keyClick(composer.edit, Qt.Key.Key_Return, Qt.KeyboardModifier.ShiftModifier)
    qtbot.keyClicks(composer.edit, "two")
    qtbot.keyClick(composer.edit, Qt.Key.Key_Return)
    assert (composer.messages, composer.text) == (["one\ntwo"], "")


def test_enter_inside_an_input_method_does_neither(qtbot, qapp, composer):
    qtbot.keyClicks(composer.edit, "a")
    qapp.sendEvent(composer.edit, QInputMethodEvent("にほん", []))
    qtbot.keyClick(composer.edit, Qt.Key.Key_Return)
    assert (composer.messages, composer.text) == ([], "a")


@pytest.mark.parametrize(("text", "busy"), [(" \n ", False), ("wait", True)])
def test_nothing_is_sent_when_blank_or_while_a_reply_runs(qtbot, composer, text, busy):
    composer.set_text(text)
    composer.set_busy(busy)
    qtbot.keyClick(composer.edit, Qt.Key.Key_Return)
    composer.set_busy(False)
    assert (composer.messages, composer.text) == ([], text)


@pytest.mark.parametrize("key", [Qt.Key.Key_Return, Qt.Key.Key_Tab])
def test_at_completes_a_tool_name(qtbot, composer, key):
    qtbot.keyClicks(composer.edit, "Use @ord")
    qtbot.keyClick(composer.edit.completer.popup(), key)
    assert (composer.messages, composer.text) == ([], "Use @place_order ")


def test_a_mail_address_is_not_completed(qtbot, composer):
    qtbot.keyClicks(composer.edit, "jo@place")
    assert not composer.edit.completer.popup().isVisible()


def test_a_pasted_line_without_spaces_wraps_anywhere_until_it_is_sent(qtbot, composer):
    composer.edit.insertPlainText("x" * 50_000)
    assert composer.edit.wordWrapMode() == QTextOption.WrapMode.WrapAnywhere
    qtbot.keyClick(composer.edit, Qt.Key.Key_Return)
    assert composer.messages == ["x" * 50_000]
    assert composer.edit.wordWrapMode() == QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere


def test_where_room_is_short_the_meter_gives_way_to_the_buttons(composer, qtbot):
    composer.setFixedWidth(700)
    composer.show()
    composer.set_text("A draft")
    composer.show_context(Timings(context_used=600, context_length=2048))
    meter = composer.findChild(QProgressBar)
    qtbot.waitUntil(meter.isVisible)
    composer.setFixedWidth(composer.controls.sizeHint().width())
    qtbot.waitUntil(meter.isHidden)
    composer.setFixedWidth(700)
    qtbot.waitUntil(meter.isVisible)
