"""Text boxes that are as tall as their text."""

import math
from typing import Literal

from PySide6.QtCore import QSize, Qt, QUrl, Signal
from PySide6.QtGui import QFocusEvent, QImage, QInputMethodEvent, QKeyEvent, QTextCursor, QTextOption, QWheelEvent
from PySide6.QtWidgets import QSizePolicy, QTextBrowser, QTextEdit

ENTER_KEYS = (Qt.Key.Key_Return, Qt.Key.Key_Enter)
MAX_SHOWN_CHARACTERS = 20_000
LONGEST_WRAPPED_WORD = 2_000


def cut_for_display(text: str) -> str:
    hidden = len(text) - MAX_SHOWN_CHARACTERS
    return f"{text[:MAX_SHOWN_CHARACTERS]}\n… and {hidden:,} more characters, not shown" if hidden > 0 else text


def wrapping_for(text: str) -> QTextOption.WrapMode:
    """Qt's search for word boundaries takes minutes on a megabyte without spaces, so such text wraps anywhere."""
    longest, modes = max(map(len, text.split()), default=0), QTextOption.WrapMode
    return modes.WrapAnywhere if longest > LONGEST_WRAPPED_WORD else modes.WrapAtWordBoundaryOrAnywhere


def _choose_wrapping(box: QTextEdit, added: int) -> None:
    if added > LONGEST_WRAPPED_WORD or box.document().isEmpty():
        box.setWordWrapMode(wrapping_for(box.toPlainText()))


def _fit_to_text(box: QTextEdit, max_lines: int | None = None) -> None:
    height = math.ceil(box.document().size().height())
    limit = box.fontMetrics().lineSpacing() * max_lines if max_lines else height
    overflows = height > limit
    box.setVerticalScrollBarPolicy(
        Qt.ScrollBarPolicy.ScrollBarAlwaysOn if overflows else Qt.ScrollBarPolicy.ScrollBarAlwaysOff
    )
    margins = box.contentsMargins()
    box.setFixedHeight(min(height, limit) + margins.top() + margins.bottom())


class TextBlock(QTextBrowser):
    """Selectable text that loads nothing and leaves scrolling to the page around it."""

    def __init__(self, text: str = "", role: Literal["prose", "body", "muted", "code"] = "prose") -> None:
        super().__init__()
        self.setProperty("bare", True)
        self.setProperty("role", role)
        self.setOpenLinks(False)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setWordWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        self.document().setDocumentMargin(0)
        self.document().contentsChange.connect(self._rewrap)
        self.document().documentLayout().documentSizeChanged.connect(self._fit)
        self.setPlainText(text)

    def add_text(self, text: str) -> None:
        cursor = QTextCursor(self.document())
        cursor.movePosition(QTextCursor.MoveOperation.End)
        cursor.insertText(text)

    def loadResource(self, kind: int, name: QUrl | str) -> QImage:
        return QImage()  # anything else, None included, lets Qt read the path from the disk

    def minimumSizeHint(self) -> QSize:
        return QSize(8, 0)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        if event.reason() == Qt.FocusReason.MouseFocusReason:  # one selection at a time, as on a page
            self.setTextCursor(QTextCursor(self.document()))

    def _rewrap(self, position: int, removed: int, added: int) -> None:
        _choose_wrapping(self, added)

    def _fit(self) -> None:
        _fit_to_text(self)


class GrowingEdit(QTextEdit):
    """A plain-text editor that grows with its text, and scrolls only beyond `max_lines`."""

    def __init__(self, text: str = "", max_lines: int | None = None) -> None:
        super().__init__()
        self._max_lines = max_lines
        self.setAcceptRichText(False)
        self.setTabChangesFocus(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setWordWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        self.document().contentsChange.connect(self._rewrap)
        self.document().documentLayout().documentSizeChanged.connect(self._fit)
        self.setPlainText(text)

    def _rewrap(self, position: int, removed: int, added: int) -> None:
        _choose_wrapping(self, added)

    def _fit(self) -> None:
        _fit_to_text(self, self._max_lines)


class SubmittingEdit(GrowingEdit):
    """Enter submits, Shift+Enter breaks the line, and inside an input method neither does anything."""

    submitted = Signal()

    def __init__(self, text: str = "", max_lines: int | None = None) -> None:
        super().__init__(text, max_lines)
        self.setProperty("bare", True)
        self._composing = False

    @property
    def message(self) -> str:
        return self.toPlainText().rstrip().lstrip("\n")  # the first line of pasted code keeps its indent

    def inputMethodEvent(self, event: QInputMethodEvent) -> None:
        self._composing = bool(event.preeditString())
        super().inputMethodEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() not in ENTER_KEYS:
            super().keyPressEvent(event)
        elif self._composing:
            return
        elif event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.insertPlainText("\n")
            self.ensureCursorVisible()
        else:
            self.submitted.emit()
