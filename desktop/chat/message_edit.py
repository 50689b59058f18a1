"""The text box of the composer."""

import re
from collections.abc import Callable, Iterable

from PySide6.QtCore import QMimeData, QStringListModel, Qt, Signal
from PySide6.QtGui import QKeyEvent, QTextCursor
from PySide6.QtWidgets import QCompleter, QStyledItemDelegate

from desktop.widgets.files import local_paths
from desktop.widgets.text_box import ENTER_KEYS, SubmittingEdit

_MENTION = re.compile(r"(?:^|\s)@([\w.\-]*)$")


class MessageEdit(SubmittingEdit):
    """`@` completes the name of a tool."""

    files_given = Signal(list)  # the paths of those dropped or pasted
    recalled = Signal()  # Up was pressed in the empty box
    paged = Signal(int)  # Page Up (-1) or Page Down (1), while this box has nothing to scroll

    def __init__(self, tool_names: Callable[[], Iterable[str]]) -> None:
        super().__init__(max_lines=10)
        self.setAccessibleName("Message")
        self.address("")
        self._tool_names = tool_names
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

    def address(self, assistant: str) -> None:
        self.setPlaceholderText(f"Message {assistant or 'Chainring'}. Type @ to name a tool.")

    def canInsertFromMimeData(self, source: QMimeData) -> bool:
        return bool(local_paths(source)) or super().canInsertFromMimeData(source)

    def insertFromMimeData(self, source: QMimeData) -> None:
        if paths := local_paths(source):
            self.files_given.emit(paths)
        else:
            super().insertFromMimeData(source)

    def focusNextPrevChild(self, forward: bool) -> bool:
        return not self._popup.isVisible() and super().focusNextPrevChild(forward)  # Tab completes

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self._popup.isVisible() and event.key() in (*ENTER_KEYS, Qt.Key.Key_Tab, Qt.Key.Key_Escape):
            event.ignore()  # the completer takes it
        elif event.key() == Qt.Key.Key_Up and self.document().isEmpty() and not self._composing:
            self.recalled.emit()
        elif event.key() in (Qt.Key.Key_PageUp, Qt.Key.Key_PageDown) and not self.verticalScrollBar().isVisible():
            self.paged.emit(-1 if event.key() == Qt.Key.Key_PageUp else 1)
        else:
            super().keyPressEvent(event)
            if event.text() or self._popup.isVisible():
                self._suggest()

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
