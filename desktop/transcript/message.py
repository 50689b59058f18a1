"""The user's message: its files, its text, the way to edit it, and the way to its other versions."""

from PySide6.QtCore import QEvent, QSize, Qt, Signal
from PySide6.QtGui import QEnterEvent, QKeyEvent, QPaintEvent, QTextCursor
from PySide6.QtWidgets import QSizePolicy, QWidget

from desktop.widgets import STRETCH, Button, Card, IconButton, Label, clear, column, row
from desktop.widgets.files import FileChip
from desktop.widgets.layouts import discard
from desktop.widgets.text_box import SubmittingEdit, TextBlock, cut_for_display
from engine.turn import Turn


class _HuggingText(TextBlock):
    """Asks for no more width than its longest line."""

    def sizeHint(self) -> QSize:
        metrics = self.fontMetrics()
        widest = max(metrics.horizontalAdvance(line[:300]) for line in self.toPlainText().split("\n"))
        return QSize(widest + 4, self.height())


class _ShyButton(IconButton):
    """Painted only while the pointer is near or it has the focus, but always there for the keyboard."""

    near = False

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.near or self.hasFocus():
            super().paintEvent(event)


class _Editor(Card):
    sent = Signal(str)
    cancelled = Signal()

    def __init__(self, message: str) -> None:
        super().__init__(tone="input", margins=(13, 11, 12, 10))
        self.edit = SubmittingEdit(message, max_lines=14)
        self.edit.setAccessibleName("Edited message")
        self.edit.moveCursor(QTextCursor.MoveOperation.End)
        self.edit.submitted.connect(self._send)
        note = Label("The present version is kept.", "caption")
        buttons = row(
            note, STRETCH, Button("Cancel", on_click=self.cancelled.emit), Button("Send", "primary", self._send)
        )
        self.body.addWidget(self.edit)
        self.body.addLayout(buttons)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.key() == Qt.Key.Key_Escape:
            event.accept()  # before the menu's Esc can take it
            if event.type() == QEvent.Type.KeyPress:
                self.cancelled.emit()
            return True
        return super().event(event)

    def _send(self) -> None:
        if self.edit.message:
            self.sent.emit(self.edit.message)


class UserMessage(QWidget):
    edit_begun = Signal()
    edit_cancelled = Signal()
    edited = Signal(str)
    version_chosen = Signal(str)  # the turn's id

    def __init__(self, turn: Turn) -> None:
        super().__init__()
        self._turn = turn
        self.editor: _Editor | None = None
        self.text = _HuggingText(cut_for_display(turn.message))
        self.text.setAccessibleName("Your message")
        self.text.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self._pencil = _ShyButton("pencil", "Edit this message", on_click=self.begin_editing)
        self._bubble, self._versions = Card(self.text, tone="accent", margins=(16, 11, 13, 11)), row(spacing=0)
        files = (row(72, STRETCH, FileChip(attachment.name)) for attachment in turn.attachments)
        self._layout = column(
            *files, row(40, STRETCH, self._pencil, 4, self._bubble, spacing=0), self._versions, spacing=4
        )
        self.setLayout(self._layout)
        self._bubble.setHidden(not turn.message)

    def show_versions(self, ids: list[str]) -> None:
        clear(self._versions)
        if len(ids) < 2 or self._turn.id not in ids:
            return
        place = ids.index(self._turn.id)
        back = IconButton("chevron-left", "Previous version", on_click=lambda: self.version_chosen.emit(ids[place - 1]))
        on = IconButton("chevron-right", "Next version", on_click=lambda: self.version_chosen.emit(ids[place + 1]))
        back.setEnabled(place > 0)
        on.setEnabled(place < len(ids) - 1)
        self._versions.addLayout(row(STRETCH, back, Label(f"{place + 1} of {len(ids)}", "caption"), on, spacing=2))

    def begin_editing(self) -> None:
        self.edit_begun.emit()
        if not self.editor:
            self.editor = _Editor(self._turn.message)
            self.editor.sent.connect(self.edited)
            self.editor.cancelled.connect(self._end_editing)
            self._layout.insertWidget(self._layout.count() - 1, self.editor)
            self.editor.show()
            self._bubble.hide()
            self._pencil.hide()
        self.editor.edit.setFocus()

    def take_edit(self) -> str:
        """Close the editor, and return its text if the user had changed it."""
        if not self.editor:
            return ""
        text = self.editor.edit.message
        self._end_editing()
        return "" if text == self._turn.message else text

    def enterEvent(self, event: QEnterEvent) -> None:
        self._set_near(True)

    def leaveEvent(self, event: QEvent) -> None:
        self._set_near(False)

    def _set_near(self, near: bool) -> None:
        self._pencil.near = near
        self._pencil.update()

    def _end_editing(self) -> None:
        assert self.editor
        self.edit_cancelled.emit()
        discard(self.editor)
        self.editor = None
        self._bubble.setHidden(not self._turn.message)
        self._pencil.show()
