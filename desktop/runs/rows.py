"""A run's rows as a table model, which holds only the pages that were last in view."""

from bisect import bisect_left
from collections.abc import Collection, Sequence
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QObject, QTimer, Signal

from desktop.runs.grid import Cell, Cells
from desktop.runs.monitor import Monitor
from desktop.runs.wording import ROW_MARKS, row_mark
from desktop.widgets.painting import ROOT, Index
from engine.runs import Row, RowState, Run, cell_text
from engine.runs.runs import Runs

PAGE_ROWS, PAGES_HELD = 40, 4
STATE_COLUMN = 1
_BLANK = Cell("")


class _Reading(NamedTuple):
    indexes: Sequence[int]  # of the rows that pass the filter
    rows: dict[int, Row]  # by their place in the table


class RunRows(Cells):
    """Reads on a thread, so neither a busy database nor a huge cell holds up the window."""

    read = Signal()
    failed = Signal(str)

    def __init__(self, monitor: Monitor, run: Run, only: RowState | None, parent: QObject) -> None:
        # The first input column usually says whose row it is, so it stays in view beside the results.
        self._results, inputs = run.job.result_names, run.input_columns
        self._names = [*inputs[:1], *self._results, *inputs[1:]]
        self._result_columns = range(2 + len(inputs[:1]), 2 + len(inputs[:1]) + len(self._results))
        super().__init__(["Row", "State", *self._names])
        self.setParent(parent)
        self._monitor, self.run, self.only = monitor, run, only
        self._shown = _Reading((), {})
        self._pages = [0]  # the last one asked for is last
        self._is_reading, self._is_stale = False, True
        self._reading = QTimer(self, singleShot=True)
        self._reading.timeout.connect(self._read)
        self._reading.start()

    def row(self, place: int) -> Row | None:
        """None until it has been read."""
        if (page := place // PAGE_ROWS) != self._pages[-1]:
            self._pages = [*(other for other in self._pages if other != page), page][-PAGES_HELD:]
        if (row := self._shown.rows.get(place)) is None and not self._reading.isActive():
            self._reading.start()
        return row

    def place_of(self, index: int) -> int | None:
        indexes = self._shown.indexes
        place = bisect_left(indexes, index)
        return place if place < len(indexes) and indexes[place] == index else None

    def index_at(self, place: int) -> int:
        return self._shown.indexes[place]

    def follow(self, run: Run) -> None:
        self.run, self._is_stale = run, True
        self._read()

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self._shown.indexes)

    def cell(self, row: int, column: int) -> Cell:
        if (found := self.row(row)) is None:
            return _BLANK
        if column <= STATE_COLUMN:
            return row_mark(found) if column else Cell(str(found.number), "muted")
        name = self._names[column - 2]
        if column not in self._result_columns:
            return Cell(cell_text(found.record.get(name)), "muted" if column > 2 else "text")
        if found.state is RowState.FAILED and column == self._result_columns[0]:
            return Cell(found.error, "danger")
        return Cell(cell_text(found.values.get(name)))

    def widest(self, column: int) -> list[Cell]:
        if column <= STATE_COLUMN:
            return list(ROW_MARKS.values()) if column else [Cell("0" * len(str(self.run.total + 10)))]
        if column not in self._result_columns:
            return []
        if column in self.prose_columns():
            return [Cell("n" * 20)]
        return list(map(Cell, self.run.job.columns[column - self._result_columns[0]].choices))

    def prose_columns(self) -> list[int]:
        typed, results = self.run.job.columns, self._result_columns
        return [column for place, column in enumerate(results) if not typed or typed[place].type == "text"]

    def _read(self) -> None:
        if not self._is_reading:
            known = None if self._is_stale else self._shown.indexes
            self._is_reading, self._is_stale = True, False
            self._monitor.steer(
                partial(_read, self.run, self.only, known, self._pages), self._show, self.failed.emit, self
            )

    def _show(self, reading: _Reading) -> None:
        had, has = self.rowCount(), len(reading.indexes)
        self.is_changing = True
        if has > had:
            self.beginInsertRows(ROOT, had, has - 1)
        elif has < had:
            self.beginRemoveRows(ROOT, has, had - 1)
        self._shown, self._is_reading = reading, False
        if has != had:
            (self.endInsertRows if has > had else self.endRemoveRows)()
        self.is_changing = False
        if reading.rows:
            last = self.index(max(reading.rows), self.columnCount() - 1)
            self.dataChanged.emit(self.index(min(reading.rows), 0), last)
        self.read.emit()
        if self._is_stale or any(
            page * PAGE_ROWS < has and page * PAGE_ROWS not in reading.rows for page in self._pages
        ):
            self._reading.start()


def _read(run: Run, only: RowState | None, known: Sequence[int] | None, pages: Collection[int], runs: Runs) -> _Reading:
    indexes = _indexes(runs, run, only) if known is None else known
    rows: dict[int, Row] = {}
    for start in (page * PAGE_ROWS for page in pages):
        if only is None:
            found = runs.rows(run.id, start, PAGE_ROWS)
        else:
            found = [row for index in indexes[start : start + PAGE_ROWS] for row in runs.rows(run.id, index, 1)]
        rows.update(enumerate(found, start))
    return _Reading(indexes if runs.rows(run.id, 0, 1) else (), rows)  # it may have been deleted


def _indexes(runs: Runs, run: Run, only: RowState | None) -> Sequence[int]:
    if only is None:
        return range(run.total)
    running = set(runs.indexes(run.id, RowState.RUNNING) if only is RowState.QUEUED else ())
    return [index for index in runs.indexes(run.id, only) if index not in running]
