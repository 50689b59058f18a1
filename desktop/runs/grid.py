"""A table of plain text that paints only the cells in view."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from PySide6.QtCore import QAbstractTableModel, QRect, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QFontMetrics, QKeyEvent, QPainter, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QStyle, QStyledItemDelegate, QStyleOptionViewItem, QTableView

from desktop.theme import paint_icon, theme
from desktop.widgets import plain_tooltip
from desktop.widgets.painting import ROOT, Index, paint_text
from desktop.widgets.text_box import ENTER_KEYS

ROW_HEIGHT, PADDING, ICON_ROOM = 34, 8, 22
NARROWEST, WIDEST = 44, 280
LONGEST_SHOWN = 1000  # characters of a cell
MEASURED_ROWS = 20


class Cell(NamedTuple):
    text: str
    color: str = "text"
    icon: str = ""

    @property
    def line(self) -> str:
        return " ".join(self.text[:LONGEST_SHOWN].split())


class Cells(QAbstractTableModel):
    """Shows `rows`. A model too large to hold overrides `rowCount` and `cell`."""

    def __init__(self, titles: Sequence[str] = (), rows: Sequence[Sequence[str]] = ()) -> None:
        super().__init__()
        self.titles, self._rows = titles, rows
        self.is_changing = False  # Qt moves the selection off a row that goes, which is not the user's doing

    def cell(self, row: int, column: int) -> Cell:
        return Cell(self._rows[row][column])

    def widest(self, column: int) -> list[Cell]:
        """What the column must have room for, beside what it holds now."""
        return []

    def prose_columns(self) -> list[int]:
        """Those that share the room that the others leave."""
        return []

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self._rows)

    def columnCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.titles)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.AccessibleTextRole):
            return self.cell(index.row(), index.column()).line
        if role == Qt.ItemDataRole.ToolTipRole:
            return plain_tooltip(self.cell(index.row(), index.column()).text)
        return None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if orientation == Qt.Orientation.Horizontal and role == Qt.ItemDataRole.DisplayRole:
            return Cell(self.titles[section]).line
        return None


class Grid(QTableView):
    chosen = Signal(int)  # a row's place, by Enter or a double click
    moved = Signal(int)  # the user selected the row in this place

    def __init__(self, name: str) -> None:
        super().__init__(showGrid=False, wordWrap=False)
        self.setTabKeyNavigation(False)
        self.setAccessibleName(name)
        self.setStyleSheet("QTableView::item:hover { background: transparent }")  # rows are chosen, not cells
        self.cells = Cells()
        self._fitted: list[int] = []  # each column's width before spare room is shared
        self.setItemDelegate(_Painter(self))
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)  # Qt walks every row of a larger selection
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().hide()
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        titles = self.horizontalHeader()
        titles.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        titles.setHighlightSections(False)
        titles.setStretchLastSection(True)
        titles.setTextElideMode(Qt.TextElideMode.ElideRight)
        self.doubleClicked.connect(lambda index: self.chosen.emit(index.row()))
        theme.changed.connect(self.fit)

    def show_cells(self, cells: Cells) -> None:
        before, self.cells = self.cells, cells
        self.setModel(cells)
        before.deleteLater()
        self.fit()

    def fit(self) -> None:
        """Size the columns by their first rows."""
        self.verticalHeader().setDefaultSectionSize(theme.scaled(ROW_HEIGHT))
        metrics = QFontMetrics(theme.font("code", bold=True))
        self._fitted = []
        for column, title in enumerate(self.cells.titles):
            sample = [self.cells.cell(row, column) for row in range(min(MEASURED_ROWS, self.cells.rowCount()))]
            sample += [Cell(title), *self.cells.widest(column)]
            width = max(metrics.horizontalAdvance(cell.line[:80]) + ICON_ROOM * bool(cell.icon) for cell in sample)
            self._fitted.append(min(max(width + 3 * PADDING, NARROWEST), theme.scaled(WIDEST)))
            widest = WIDEST if column < self.cells.columnCount() - 1 else WIDEST // 2  # the last takes what is left
            self.setColumnWidth(column, min(self._fitted[-1], theme.scaled(widest)))
        self._share_spare_room()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if event.size().width() != event.oldSize().width():
            self._share_spare_room()

    def shrink_to_rows(self) -> None:
        """For a preview, which has no row to choose and none to scroll to."""
        self.setSelectionMode(QTableView.SelectionMode.NoSelection)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        frame = self.horizontalHeader().sizeHint().height() + self.horizontalScrollBar().sizeHint().height()
        self.setFixedHeight(frame + self.verticalHeader().length() + 2)

    def mark(self, place: int | None) -> None:
        """Select a row without scrolling to it, and without `moved`."""
        if (-1 if place is None else place) != self.currentIndex().row():
            self.setAutoScroll(False)
            with QSignalBlocker(self):
                self.setCurrentIndex(ROOT if place is None else self.cells.index(place, 0))
            self.setAutoScroll(True)

    def currentChanged(self, current: Index, previous: Index) -> None:
        super().currentChanged(current, previous)
        if current.isValid() and not self.cells.is_changing:
            if not self.selectionModel().hasSelection():  # the focus alone made it current
                self.selectRow(current.row())
            self.moved.emit(current.row())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in ENTER_KEYS and self.currentIndex().isValid():
            self.chosen.emit(self.currentIndex().row())
        else:
            super().keyPressEvent(event)

    def keyboardSearch(self, search: str) -> None:
        """Off: Qt would read every row to find the letter."""

    def _share_spare_room(self) -> None:
        prose, spare = self.cells.prose_columns(), max(0, self.viewport().width() - sum(self._fitted))
        for column in (column for column in prose if column < len(self._fitted) - 1):  # the last stretches by itself
            self.setColumnWidth(column, self._fitted[column] + spare // len(prose))


class _Painter(QStyledItemDelegate):
    def __init__(self, grid: Grid) -> None:
        super().__init__(grid)
        self._grid = grid

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        cell, box = self._grid.cells.cell(index.row(), index.column()), option.rect
        painter.save()
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(box, theme.color("accent_soft" if self._grid.hasFocus() else "hover"))
        painter.setPen(theme.color("line"))
        painter.drawLine(box.bottomLeft(), box.bottomRight())
        words = box.adjusted(PADDING, 0, -PADDING, 0)
        if cell.icon:
            paint_icon(painter, cell.icon, QRect(words.left(), box.center().y() - 6, 14, 14), cell.color)
            words.adjust(ICON_ROOM, 0, 0, 0)
        paint_text(painter, words, cell.line, theme.font("code"), cell.color)
        painter.restore()
