"""Labels and fields. Text is always plain: Qt's rich text would load any `<img>` from the disk."""

import html
from typing import Literal

from PySide6.QtCore import QSize, Qt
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
    def __init__(self, placeholder: str) -> None:
        super().__init__()
        self.setPlaceholderText(placeholder)
        self.setAccessibleName(placeholder)
        self.setStyleSheet("padding-left: 2px")
        self._glass = self.addAction(icon("search"), QLineEdit.ActionPosition.LeadingPosition)
        theme.changed.connect(self._recolor)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape and self.text():
            self.clear()
        else:
            super().keyPressEvent(event)

    def _recolor(self) -> None:
        self._glass.setIcon(icon("search"))
