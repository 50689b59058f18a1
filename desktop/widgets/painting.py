"""Strokes shared by the delegates of long lists."""

import unicodedata

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QPoint, QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QFont, QFontMetrics, QPainter
from PySide6.QtWidgets import QStyle, QStyleOptionViewItem

from desktop.theme import theme

Index = QModelIndex | QPersistentModelIndex
ROOT = QModelIndex()


def is_right_to_left(text: str) -> bool:
    """As its first letter says."""
    kinds = (unicodedata.bidirectional(character) for character in text)
    return next((kind for kind in kinds if kind in ("L", "R", "AL")), "L") != "L"


def paint_text(painter: QPainter, box: QRect, text: str, font: QFont, color: str = "text") -> int:
    """One line, cut to fit. Returns the width that it took."""
    metrics = QFontMetrics(font)
    line = metrics.elidedText(text, Qt.TextElideMode.ElideRight, box.width())
    painter.setFont(font)
    painter.setPen(theme.color(color))
    painter.setLayoutDirection(
        Qt.LayoutDirection.RightToLeft if is_right_to_left(line) else Qt.LayoutDirection.LeftToRight
    )
    painter.drawText(box, Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine, line)
    return metrics.horizontalAdvance(line)


def paint_row(painter: QPainter, option: QStyleOptionViewItem, selected: bool = False) -> None:
    """The background of a row that is selected, under the pointer or under the keyboard's focus."""
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    hovered = option.state & QStyle.StateFlag.State_MouseOver
    painter.setPen(theme.color("accent") if option.state & QStyle.StateFlag.State_HasFocus else Qt.PenStyle.NoPen)
    painter.setBrush(theme.color("accent_soft" if selected else "hover" if hovered else "panel"))
    painter.drawRoundedRect(QRectF(option.rect).adjusted(0.5, 0.5, -0.5, -0.5), 7, 7)


def paint_dot(painter: QPainter, center: QPoint) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(theme.color("accent"))
    painter.drawEllipse(QPointF(center), 3, 3)
