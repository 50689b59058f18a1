"""The live table of a run: a filter by state, the rows, and the whole text of the selected one."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QScrollArea, QWidget

from desktop.runs.grid import Grid
from desktop.runs.monitor import Monitor
from desktop.runs.rows import RunRows
from desktop.runs.wording import ROW_MARKS, row_mark
from desktop.widgets import STRETCH, Button, Card, ElidedLabel, Label, column, row
from desktop.widgets.flow import Flow
from desktop.widgets.text_box import TextBlock, cut_for_display
from engine.runs import Row, RowState, Run, cell_text

DETAIL_HEIGHT = 96


class RunTable(QWidget):
    row_chosen = Signal(object)
    failed = Signal(str)

    def __init__(self, monitor: Monitor, run: Run) -> None:
        super().__init__()
        self._monitor, self._run = monitor, run
        self._selected: int | None = None  # a row's index, since its place moves under a filter
        self._is_fitted = False
        self.grid = Grid("Rows")
        self.chips = {state: Button("", "chip", partial(self.show_only, state)) for state in (None, *RowState)}
        self._filter = Flow(*self.chips.values())
        self._empty = Label(role="muted")
        self._heading, self._texts = ElidedLabel(role="heading"), (TextBlock(role="body"), TextBlock(role="muted"))
        self._open = Button("", "link", lambda: self._choose(self.grid.currentIndex().row()))
        scroll = QScrollArea(widgetResizable=True)
        scroll.setAccessibleName("The selected row")
        scroll.setWidget(holder := QWidget())
        holder.setLayout(row(*(column(text, STRETCH, spacing=0) for text in self._texts), spacing=24))
        scroll.setFixedHeight(DETAIL_HEIGHT)
        self.detail = Card(row(self._heading, STRETCH, self._open), scroll, margins=(14, 8, 8, 8), spacing=2)
        self.grid.setLayout(column(STRETCH, row(STRETCH, self._empty, STRETCH), STRETCH))
        self.setLayout(layout := column(self._filter, self.grid, self.detail, spacing=10))
        layout.setStretch(1, 1)
        self.setFocusProxy(self.grid)
        for chip in self.chips.values():
            chip.setCheckable(True)
        self.grid.chosen.connect(self._choose)
        self.grid.moved.connect(self._select)
        self.show_only(None)

    def follow(self, run: Run) -> None:
        self._run = run
        self.rows.follow(run)
        self._show_counts()

    def show_only(self, state: RowState | None) -> None:
        self.rows = RunRows(self._monitor, self._run, state, self)
        self.rows.read.connect(self._note_read)
        self.rows.failed.connect(self.failed)
        self._is_fitted = False
        self.grid.show_cells(self.rows)
        self.detail.hide()
        self._show_counts()

    def _show_counts(self) -> None:
        for state, chip in self.chips.items():
            count = self._run.counts[state] if state else self._run.total
            name = ROW_MARKS[state].text if state else "All"
            chip.setText(f"{name}  {count:,}")
            chip.setAccessibleName(f"{name} rows: {count:,}")
            chip.setChecked(state is self.rows.only)
            chip.setHidden(not (count or chip.isChecked()))

    def _note_read(self) -> None:
        if self.sender() is not self.rows:
            return
        if not self._is_fitted and self.rows.rowCount():
            self._is_fitted = True
            self.grid.fit()
        self._empty.setText("" if self.rows.rowCount() else "No row is in this state now.")
        self.grid.mark(None if self._selected is None else self.rows.place_of(self._selected))
        self._show_detail()

    def _select(self, place: int) -> None:
        self._selected = self.rows.index_at(place)
        self._show_detail()

    def _show_detail(self) -> None:
        place = self.grid.currentIndex().row()
        self.detail.setVisible(place >= 0)
        if found := place >= 0 and self.rows.row(place):
            self._heading.setText(f"Row {found.number} · {row_mark(found).text}")
            self._open.setText("Settle it" if found.state is RowState.UNKNOWN else "Open as a chat")
            self._open.setVisible(bool(found.chat_id) and found.state not in (RowState.QUEUED, RowState.RUNNING))
            for box, text in zip(self._texts, _outcome_and_input(found), strict=True):
                box.setVisible(bool(text))
                if text != box.property("shown"):  # or each refresh would undo the user's selection
                    box.setProperty("shown", text)
                    box.setPlainText(text)

    def _choose(self, place: int) -> None:
        if found := self.rows.row(place):
            self.row_chosen.emit(found)


def _outcome_and_input(found: Row) -> list[str]:
    outcome = [found.error, *(f"{name}: {cell_text(value)}" for name, value in found.values.items())]
    inputs = [f"{name}: {text}" for name, text in found.cells.items()]
    return [cut_for_display("\n".join(filter(None, lines))) for lines in (outcome, inputs)]
