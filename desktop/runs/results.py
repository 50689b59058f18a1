"""The part of the form that names and types the result columns."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from desktop.settings.fields import Choice
from desktop.widgets import STRETCH, Button, IconButton, column, row
from desktop.widgets.field import Field
from desktop.widgets.layouts import discard
from engine.errors import ChainringError
from engine.runs import Column, ColumnType
from engine.runs.columns import MAX_CHOICES

_TYPES = {
    "Text": ColumnType.TEXT,
    "One of": ColumnType.CHOICE,
    "Yes or no": ColumnType.BOOL,
    "Whole number": ColumnType.INT,
    "Number": ColumnType.NUMBER,
}


class ColumnLine(QWidget):
    def __init__(self, shown: Column) -> None:
        super().__init__()
        self.name = QLineEdit(shown.name, placeholderText="Name, such as verdict")
        self.name.setAccessibleName("Column name")
        self.type = Choice({title: str(kind) for title, kind in _TYPES.items()})
        self.type.setAccessibleName("Column type")
        self.type.setCurrentIndex(self.type.findData(str(shown.type)))
        written = " | ".join(shown.choices) if "," in "".join(shown.choices) else ", ".join(shown.choices)
        self.choices = QLineEdit(written, placeholderText="accept, reject, ask")
        self.choices.setAccessibleName("Choices")
        policy = self.choices.sizePolicy()
        policy.setRetainSizeWhenHidden(True)
        self.choices.setSizePolicy(policy)
        self.remove = IconButton("close", "Remove this column")
        line = row(self.name, self.type, self.choices, self.remove)
        line.setStretch(0, 2)
        line.setStretch(2, 3)
        self.setLayout(line)
        self.choices.setVisible(shown.type is ColumnType.CHOICE)
        self.type.edited.connect(self._show_choices)

    def column(self) -> Column | None:
        """None for a line that was left empty."""
        name, kind, written = self.name.text().strip(), ColumnType(self.type.currentData()), self.choices.text()
        if not name:
            if kind is ColumnType.TEXT:
                return None
            raise ChainringError("A column has no name. Name it, or remove it.")
        if kind is not ColumnType.CHOICE:
            return Column(name, kind)
        choices = tuple(dict.fromkeys(filter(None, map(str.strip, written.split("|" if "|" in written else ",")))))
        if not 1 < len(choices) <= MAX_CHOICES:
            raise ChainringError(f"Give “{name}” 2 to {MAX_CHOICES} choices, with commas between them.")
        return Column(name, kind, choices)

    def _show_choices(self, kind: str) -> None:
        self.choices.setVisible(kind == ColumnType.CHOICE)


class ResultsField(Field):
    edited = Signal()
    grew = Signal()

    def __init__(self) -> None:
        self.lines: list[ColumnLine] = []
        self._lines = column(spacing=6)
        self._add = Button("+  Add a column", "link", lambda: self._append(Column("")).name.setFocus())
        self._add.setAccessibleName("Add a column")
        hint = "The model is held to each column’s type. With no column, the result is its whole answer."
        super().__init__("Result columns", hint, self._lines, row(self._add, STRETCH))
        self.setFocusProxy(self._add)
        self._append(Column(""))

    def columns(self) -> tuple[Column, ...]:
        """Raises ChainringError for a line that is incomplete."""
        return tuple(filter(None, (line.column() for line in self.lines)))

    def show_columns(self, columns: Sequence[Column]) -> None:
        for line in tuple(self.lines):
            self._remove(line)
        for shown in columns or [Column("")]:
            self._append(shown)

    def _append(self, shown: Column) -> ColumnLine:
        line = ColumnLine(shown)
        self.lines.append(line)
        self._lines.addWidget(line)
        line.remove.clicked.connect(partial(self._remove, line))
        for signal in (line.name.textChanged, line.choices.textChanged, line.type.edited):
            signal.connect(self.edited)
        self.grew.emit()
        return line

    def _remove(self, line: ColumnLine, _checked: bool = False) -> None:
        self.lines.remove(line)
        discard(line)
        self.edited.emit()
