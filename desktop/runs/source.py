"""The part of the form that takes the input, and shows how it was read."""

from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QFileDialog

from desktop.runs.grid import Cells, Grid
from desktop.runs.wording import counted
from desktop.settings.fields import Choice
from desktop.widgets import Button, Card, ElidedLabel, Glyph, Label, Task, column, row, run_task
from desktop.widgets.field import Field
from engine.errors import ChainringError
from engine.runs import Sheet
from toolkits.sheets import INPUT_SUFFIXES, read_sheet, worksheets

PREVIEW_ROWS = 4
CHANGED = "The input has changed since it was read. Look it over, and start again."


class _Outcome(NamedTuple):
    sheet: Sheet | None
    problem: str = ""
    worksheets: list[str] | None = None  # None if they were listed before


class SourceField(Field):
    changed = Signal()

    def __init__(self) -> None:
        self.sheet: Sheet | None = None
        self.path: Path | None = None
        self._reading: Task | None = None
        self._read_at: int | None = None
        self._has_changed = False
        self._name, self._facts = ElidedLabel("Drop a file or a folder here"), ElidedLabel(role="caption")
        self._facts.setText("CSV, Excel, JSONL, or a folder of documents")
        self.choose = Button("Choose a file…", on_click=self._choose_file)
        words = column(self._name, self._facts, spacing=2)
        top = row(Glyph("sheet", "accent", 26), 4, words, self.choose, Button("Folder…", on_click=self._choose_folder))
        top.setStretch(2, 1)
        self.worksheet, self.preview, self._notes = Choice({}), Grid("Preview"), Label(role="warning", wrap=True)
        self.worksheet.setAccessibleName("Worksheet")
        self.worksheet.setPlaceholderText("Choose a worksheet")
        self._card = Card(top, self.worksheet, self.preview, self._notes, tone="drop", margins=14, spacing=10)
        super().__init__("Input", "", self._card)
        for part in (self.worksheet, self.preview, self._notes):
            part.hide()
        self.worksheet.edited.connect(lambda title: self.path and self._read(self.path, title, again=True))

    @property
    def is_reading(self) -> bool:
        return self._reading is not None

    def load(self, path: Path) -> None:
        """The same file again keeps its worksheet, if it still has it."""
        title = self.worksheet.currentText() if path == self.path else ""
        self.path = path
        self.worksheet.hide()
        self._name.setText(path.name)
        self._name.set_role("heading")
        self._card.set_tone("plain")
        self._read(path, title, again=False)

    def reload(self) -> None:
        if self.path and not self.is_reading:
            self.load(self.path)

    def is_ready(self) -> bool:
        """If not, it says why."""
        if self.path and self.sheet and _modified(self.path) != self._read_at:
            self.reload()
            self._has_changed = True
        elif not (self.sheet or self.problem.text()):
            self.show_problem("It is still being read." if self.is_reading else "Choose the input first.")
        return self.sheet is not None

    def _choose_file(self) -> None:
        kinds = f"Sheets ({' '.join(f'*{suffix}' for suffix in INPUT_SUFFIXES)});;All files (*)"
        if name := QFileDialog.getOpenFileName(self, "Choose the input", "", kinds)[0]:
            self.load(Path(name))

    def _choose_folder(self) -> None:
        if name := QFileDialog.getExistingDirectory(self, "Choose a folder of documents"):
            self.load(Path(name))

    def _read(self, path: Path, title: str, again: bool) -> None:
        def show(outcome: _Outcome) -> None:
            if task is self._reading:
                self._reading = None
                self._show(outcome)

        if self._reading:
            self._reading.cancel()
        self._read_at = _modified(path)
        work = partial(_read, path, title, again)
        task = self._reading = run_task(self, lambda stop, report: work(), show, lambda why: show(_Outcome(None, why)))
        self._show(_Outcome(None))

    def _show(self, outcome: _Outcome) -> None:
        self.sheet = sheet = outcome.sheet
        self.show_problem(outcome.problem or (CHANGED if self._has_changed else ""))
        self._has_changed = False
        if outcome.worksheets is not None:
            with QSignalBlocker(self.worksheet):
                self.worksheet.clear()
                for title in outcome.worksheets:
                    self.worksheet.addItem(title, title)
                self.worksheet.setCurrentIndex(self.worksheet.findData(sheet.worksheet) if sheet else -1)
            self.worksheet.setVisible(len(outcome.worksheets) > 1)
        self._facts.setText("Reading…" if self.is_reading else "Not read")
        self.preview.setVisible(sheet is not None)
        self._notes.setText(notes := _notes(sheet) if sheet else "")
        self._notes.setVisible(bool(notes))
        if sheet:
            self._facts.setText(f"{counted(len(sheet.rows), 'row')} · {counted(len(sheet.columns), 'column')}")
            first = (row.cells for row in sheet.rows[:PREVIEW_ROWS])
            self.preview.show_cells(
                Cells(sheet.columns, [[row.get(name, "") for name in sheet.columns] for row in first])
            )
            self.preview.shrink_to_rows()
        self.changed.emit()


def _read(path: Path, title: str, again: bool) -> _Outcome:
    titles = None if again else worksheets(path)
    try:
        return _Outcome(read_sheet(path, title if titles is None or title in titles else ""), "", titles)
    except ChainringError as error:
        return _Outcome(None, str(error), titles)


def _modified(path: Path) -> int | None:
    with suppress(OSError):  # reading it says what is wrong
        return path.stat().st_mtime_ns
    return None


def _notes(sheet: Sheet) -> str:
    spoilt = [row.problem for row in sheet.rows if row.problem]
    warning = f"{counted(len(spoilt), 'row')} cannot be read and will fail. {spoilt[0]:.200}" if spoilt else ""
    return " ".join(filter(None, (*sheet.notes, warning)))
