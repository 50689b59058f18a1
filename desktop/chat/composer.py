"""Where the user writes."""

import re
from collections.abc import Callable, Iterable

from PySide6.QtCore import QStringListModel, Qt, Signal
from PySide6.QtGui import QInputMethodEvent, QKeyEvent, QMouseEvent, QTextCursor
from PySide6.QtWidgets import QCompleter, QProgressBar, QStyledItemDelegate

from desktop.widgets import STRETCH, Card, IconButton, Label, row
from desktop.widgets.text_box import GrowingEdit
from engine.turn import Timings

_MENTION = re.compile(r"(?:^|\s)@([\w.\-]*)$")
_ENTER = (Qt.Key.Key_Return, Qt.Key.Key_Enter)


class MessageEdit(GrowingEdit):
    """Enter submits, Shift+Enter breaks the line, and `@` completes the name of a tool."""

    submitted = Signal()

    def __init__(self, tool_names: Callable[[], Iterable[str]]) -> None:
        super().__init__(max_lines=10)
        self.setProperty("bare", True)
        self.setAccessibleName("Message")
        self.setPlaceholderText("Message Chainring. Type @ to name a tool.")
        self._tool_names, self._composing = tool_names, False
        self._names = QStringListModel(self)
        self.completer = QCompleter(self._names, self)
        self.completer.setWidget(self)
        self.completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        self.completer.setFilterMode(Qt.MatchFlag.MatchContains)
        self.completer.activated.connect(self._complete)
        popup = self.completer.popup()
        assert popup
        self._popup = popup
        popup.setProperty("popup", True)
        popup.setItemDelegate(QStyledItemDelegate(popup))  # the completer's own ignores the style sheet

    def inputMethodEvent(self, event: QInputMethodEvent) -> None:
        self._composing = bool(event.preeditString())
        super().inputMethodEvent(event)

    def focusNextPrevChild(self, forward: bool) -> bool:
        return not self._popup.isVisible() and super().focusNextPrevChild(forward)  # Tab completes

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self._popup.isVisible() and event.key() in (*_ENTER, Qt.Key.Key_Tab, Qt.Key.Key_Escape):
            event.ignore()  # the completer takes it
        elif event.key() not in _ENTER:
            super().keyPressEvent(event)
            if event.text() or self._popup.isVisible():
                self._suggest()
        elif self._composing:
            return
        elif event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.insertPlainText("\n")
            self.ensureCursorVisible()
        else:
            self.submitted.emit()

    def _mention(self) -> str | None:
        cursor = self.textCursor()
        cursor.setPosition(max(0, cursor.position() - 140), QTextCursor.MoveMode.KeepAnchor)
        found = _MENTION.search(cursor.selectedText())
        return found[1] if found else None

    def _suggest(self) -> None:
        typed = self._mention()
        if typed is None:
            self._popup.hide()
            return
        if not self._popup.isVisible():
            self._names.setStringList(sorted(self._tool_names()))
        if typed != self.completer.completionPrefix() or not self._popup.isVisible():
            self.completer.setCompletionPrefix(typed)
            self.completer.complete(self.cursorRect().adjusted(0, -4, 280, 4))
            self._popup.setCurrentIndex(self.completer.completionModel().index(0, 0))

    def _complete(self, name: str) -> None:
        cursor = self.textCursor()
        cursor.movePosition(
            QTextCursor.MoveOperation.PreviousCharacter, QTextCursor.MoveMode.KeepAnchor, len(self._mention() or "")
        )
        cursor.insertText(f"{name} ")


class Composer(Card):
    sent = Signal(str)
    stop_requested = Signal()

    def __init__(self, tool_names: Callable[[], Iterable[str]]) -> None:
        self.edit = MessageEdit(tool_names)
        self.button = IconButton("arrow-up", "Send", "primary", shape="round")
        self._meter, self._meter_text = QProgressBar(textVisible=False), Label(role="caption")
        self._meter.setFixedWidth(70)
        self._meter.setAccessibleName("Context used")
        self.controls = row(STRETCH, self._meter, self._meter_text, 10, self.button, spacing=10)
        super().__init__(self.edit, self.controls, tone="input", margins=(13, 11, 12, 10), spacing=6)
        self._busy = self._stopping = self._send_when_stopped = False
        self.setFocusProxy(self.edit)
        self.edit.submitted.connect(self._submit)
        self.button.clicked.connect(self._press)
        self.show_context(Timings())

    @property
    def text(self) -> str:
        return self.edit.toPlainText()

    def set_text(self, text: str) -> None:
        self._send_when_stopped = False
        self.edit.setPlainText(text)
        self.edit.moveCursor(QTextCursor.MoveOperation.End)

    def set_busy(self, busy: bool) -> None:
        send = self._send_when_stopped and not busy
        self._busy, self._stopping, self._send_when_stopped = busy, False, False
        self.button.set_icon(*(("stop", "Stop") if busy else ("arrow-up", "Send")))
        if send:
            self._submit()

    def stop(self) -> None:
        if self._busy:
            self._stopping = True
            self.stop_requested.emit()

    def show_context(self, timings: Timings) -> None:
        used, length = timings.context_used, timings.context_length
        self._meter.setRange(0, max(length, 1))
        self._meter.setValue(min(used, length))
        self._meter_text.setText(f"{used / 1024:.1f}k of {length / 1024:.4g}k")
        for part in (self._meter, self._meter_text):
            part.setToolTip(f"This chat fills {used:,} of the {length:,} tokens that the model can read at once.")
            part.setVisible(bool(used and length))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.edit.setFocus()

    def _press(self) -> None:
        if self._busy:
            self.stop()
        else:
            self._submit()

    def _submit(self) -> None:
        message = self.text.rstrip().lstrip("\n")  # the first line of pasted code keeps its indent
        if self._busy:
            self._send_when_stopped = self._stopping
        elif message:
            self.edit.clear()
            self.sent.emit(message)
