"""The tool panel's rows as a Qt model, and how each is painted."""

from typing import Any

from PySide6.QtCore import QAbstractListModel, QObject, QPoint, QRect, QSize, Qt
from PySide6.QtGui import QFontMetrics, QPainter
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from desktop.theme import paint_icon, theme
from desktop.tool_panel.rows import ProblemRow, Row, ToolkitRow, ToolRow
from desktop.widgets import plain_tooltip
from desktop.widgets.buttons import SWITCH_SIZE, paint_switch
from desktop.widgets.painting import ROOT, Index, paint_dot, paint_row, paint_text
from toolkits.views import State

INDENT = 27
PROBLEM_LINES = 4


def switch_box(row: QRect) -> QRect:
    return QRect(QPoint(row.right() - SWITCH_SIZE.width() - 6, row.center().y() - 8), SWITCH_SIZE)


def pin_box(row: QRect) -> QRect:
    return QRect(switch_box(row).left() - 22, row.center().y() - 6, 14, 14)


class ToolListModel(QAbstractListModel):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.rows: list[Row] = []
        self.offered: set[str] = set()  # in the open chat's last turn
        self.selected: tuple[str, ...] = ()  # a row's key

    def show_rows(self, rows: list[Row]) -> None:
        if rows and [row.key for row in rows] == [row.key for row in self.rows]:
            self.rows = rows
            self.dataChanged.emit(self.index(0), self.index(len(rows) - 1))
        else:
            self.beginResetModel()
            self.rows = rows
            self.endResetModel()

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        row = self.rows[index.row()]
        if role == Qt.ItemDataRole.DisplayRole:
            return row.label
        if role == Qt.ItemDataRole.CheckStateRole and not isinstance(row, ProblemRow):  # for screen readers
            return Qt.CheckState.Checked if row.on else Qt.CheckState.Unchecked
        if role == Qt.ItemDataRole.ToolTipRole:
            offered = isinstance(row, ToolRow) and row.tool.name in self.offered
            return plain_tooltip(row.explanation + ("\n\nOffered in the last turn." if offered else ""))
        return None


class ToolDelegate(QStyledItemDelegate):
    def __init__(self, model: ToolListModel, view: QListView) -> None:
        super().__init__(view)
        self._model, self._view = model, view

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        row = self._model.rows[index.row()]
        if not isinstance(row, ProblemRow):
            return QSize(0, theme.scaled(34 if isinstance(row, ToolkitRow) else 44))
        metrics, width = QFontMetrics(theme.font("small")), self._view.viewport().width() - INDENT - 8
        height = metrics.boundingRect(0, 0, width, 0, Qt.TextFlag.TextWordWrap, row.label).height()
        return QSize(0, min(height, metrics.lineSpacing() * PROBLEM_LINES) + 6)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        row, box = self._model.rows[index.row()], option.rect
        selected = row.key == self._model.selected
        pointed_at = bool(option.state & (QStyle.StateFlag.State_MouseOver | QStyle.StateFlag.State_HasFocus))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if selected or pointed_at:
            paint_row(painter, option, selected)
        if isinstance(row, ProblemRow):
            painter.setFont(theme.font("small"))
            painter.setPen(theme.color("warning"))
            painter.drawText(box.adjusted(INDENT, 2, -8, -4), Qt.TextFlag.TextWordWrap, row.label)
        elif isinstance(row, ToolkitRow):
            self._paint_toolkit(painter, box, row)
        else:
            self._paint_tool(painter, box, row, pointed_at)

    def _paint_toolkit(self, painter: QPainter, box: QRect, row: ToolkitRow) -> None:
        chevron = QRect(box.left() + 6, box.center().y() - 6, 14, 14)
        paint_icon(painter, "chevron-down" if row.is_open else "chevron-right", chevron)
        if not row.is_open and any(tool.offered and tool.name in self._model.offered for tool in row.toolkit.tools):
            paint_dot(painter, pin_box(box).center() + QPoint(4, 1))
        line, small = box.adjusted(INDENT, 0, -56, 0), theme.font("small")
        room = line.adjusted(0, 0, -QFontMetrics(small).horizontalAdvance(row.aside) - 9, 0)
        troubled = row.toolkit.state in (State.FAILED, State.NEEDS_SETUP)
        width = paint_text(painter, room, row.toolkit.title, theme.font(bold=True))
        paint_text(painter, line.adjusted(width + 8, 2, 0, 0), row.aside, small, "warning" if troubled else "muted")
        paint_switch(painter, switch_box(box), row.on)

    def _paint_tool(self, painter: QPainter, box: QRect, row: ToolRow, pointed_at: bool) -> None:
        tool, small = row.tool, theme.font("small")
        shows_pin = tool.pinned or pointed_at
        if shows_pin:
            paint_icon(painter, "pin", pin_box(box), "accent" if tool.pinned else "muted")
        line = box.adjusted(INDENT, 4, -64 if shows_pin else -44, -box.height() // 2)
        if tool.offered and tool.name in self._model.offered:
            paint_dot(painter, QPoint(box.left() + 15, line.center().y() + 1))
        room = line.adjusted(0, 0, -QFontMetrics(small).horizontalAdvance(row.mark) - 9, 0)
        width = paint_text(painter, room, tool.name, theme.font("code", mono=True), "text" if tool.offered else "muted")
        paint_text(painter, line.adjusted(width + 8, 0, 0, 0), row.mark, small, "warning")
        paint_text(painter, line.translated(0, line.height() - 1), row.summary, small, "muted")
        paint_switch(painter, switch_box(box), row.on, row.toolkit.state is State.READY)
