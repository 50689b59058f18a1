"""The Tools screen's list: the tool panel's, with one row chosen."""

from PySide6.QtCore import Signal
from PySide6.QtGui import QKeyEvent

from desktop.tool_panel.rows import ProblemRow, Row, ToolkitRow
from desktop.tool_panel.tool_list import ToolList
from toolkits.views import ToolkitView

RowKey = tuple[str, ...]  # a toolkit's key, and perhaps the name of one of its tools


class ToolChooser(ToolList):
    chosen = Signal(tuple)

    def mark(self, key: RowKey) -> None:
        self.tools.selected = key
        self._make_current(key)
        self.scrollTo(self.currentIndex())
        self.viewport().update()

    def unfold(self, key: str) -> None:
        self._unfolded[key] = True

    def keyPressEvent(self, event: QKeyEvent) -> None:
        before = self.currentIndex().row()
        super().keyPressEvent(event)
        if self.currentIndex().row() != before and (row := self._current()) and not isinstance(row, ProblemRow):
            self.chosen.emit(row.key)

    def _open_at_first(self, toolkits: list[ToolkitView]) -> set[str]:
        return set()

    def _open(self, row: Row) -> None:
        if isinstance(row, ToolkitRow):
            self._fold(row, row.key != self.tools.selected or not row.is_open)
        self.chosen.emit((row.toolkit.key,) if isinstance(row, ProblemRow) else row.key)
