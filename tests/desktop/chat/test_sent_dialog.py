from PySide6.QtGui import QTextOption
from PySide6.QtWidgets import QWidget

from desktop.chat.sent_dialog import SentDialog


def test_words_stay_whole_unless_one_is_too_long_to_lay_out(qtbot):
    qtbot.addWidget(parent := QWidget())
    dialog = SentDialog(parent, lambda: ["A few words", "x" * 100_000])
    qtbot.waitUntil(lambda: dialog.steps.count() == 2)
    assert dialog.text.wordWrapMode() is QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere
    dialog.steps.setCurrentIndex(1)
    assert dialog.text.wordWrapMode() is QTextOption.WrapMode.WrapAnywhere
