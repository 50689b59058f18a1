"""Labels and fields. Text is always plain: Qt's rich text would load any `<img>` from the disk."""

import html
from typing import Literal

from PySide6.QtCore import QEvent, QSize, Qt, Signal
from PySide6.QtGui import QKeyEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QLabel, QLineEdit, QWidget

from desktop.theme import icon, paint_icon, theme

Role = Literal[
    "body", "prose", "title", "heading", "muted", "aside", "caption", "code", "key", "warning", "error", "badge"
]


def plain_tooltip(text: str) -> str:
    """Tooltips have no plain mode, so the text is escaped."""
    return f'<div style="white-space: pre-wrap">{html.escape(text[:1000])}</div>' if text else ""


class Label(QLabel):
    def __init__(self, text: str = "", role: Role = "body", *, wrap: bool = False, selectable: bool = False) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setProperty("role", role)
        self.setWordWrap(wrap)
        self.setText(text)
        if selectable:
            self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)

    def set_role(self, role: Role) -> None:
        self.setProperty("role", role)
        self.style().polish(self)


class ElidedLabel(Label):
    """One line that ends in an ellipsis where it has no room."""

    def minimumSizeHint(self) -> QSize:
        return QSize(0, super().minimumSizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, self.width() + 1)
        with QPainter(self) as painter:
            painter.drawText(self.rect(), self.alignment(), text)


class Glyph(QWidget):
    """An icon that stands by itself."""

    def __init__(self, name: str, color: str = "muted", size: int = 16) -> None:
        super().__init__()
        self.setFixedSize(size, size)
        self.set_icon(name, color)

    def set_icon(self, name: str, color: str = "muted") -> None:
        self._name, self._color = name, color
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            paint_icon(painter, self._name, self.rect(), self._color)


class SearchField(QLineEdit):
    stepped = Signal(int)  # Up is -1, and Down is 1

    def __init__(self, placeholder: str) -> None:
        super().__init__()
        self.setPlaceholderText(placeholder)
        self.setAccessibleName(placeholder)
        self.setStyleSheet("padding-left: 2px")
        self._glass = self.addAction(icon("search"), QLineEdit.ActionPosition.LeadingPosition)
        theme.changed.connect(self._recolor)

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ShortcutOverride and isinstance(event, QKeyEvent) and self._clears(event):
            event.accept()  # or the menu's Esc would take the key
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self._clears(event):
            self.clear()
        elif event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            self.stepped.emit(1 if event.key() == Qt.Key.Key_Down else -1)
            event.ignore()
        else:
            super().keyPressEvent(event)

    def _clears(self, event: QKeyEvent) -> bool:
        return event.key() == Qt.Key.Key_Escape and bool(self.text())

    def _recolor(self) -> None:
        self._glass.setIcon(icon("search"))
