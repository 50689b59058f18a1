"""The control for each type of toolkit setting."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from pydantic import SecretStr
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from desktop.settings.fields import Choice
from desktop.tools.parts import choose_folder
from desktop.widgets import STRETCH, Button, IconButton, Switch, clear, column, row
from desktop.widgets.text_box import TextBlock


@dataclass(frozen=True)
class Field:
    widget: QWidget
    value: Callable[[], Any]


def field_for(kind: Any, value: Any, on_edit: Callable[[], None]) -> Field:
    if kind is bool:
        switch = Switch("", value)
        switch.toggled.connect(on_edit)
        return Field(switch, switch.isChecked)
    if kind == list[Path]:
        folders = FolderList(value)
        return Field(folders, lambda: folders.folders)
    if get_origin(kind) is Literal:
        choice = Choice({str(option): option for option in get_args(kind)})
        choice.show_value(value)
        choice.edited.connect(on_edit)
        return Field(choice, choice.currentData)
    line = QLineEdit(value.get_secret_value() if kind is SecretStr else str(value))
    line.textChanged.connect(on_edit)
    if kind is SecretStr:
        line.setEchoMode(QLineEdit.EchoMode.Password)
        return Field(line, line.text)
    return Field(line, lambda: line.text().strip())


class FolderList(QWidget):
    edited = Signal()

    def __init__(self, folders: list[Path]) -> None:
        super().__init__()
        self._rows = column(spacing=2)
        self.setLayout(column(self._rows, row(Button("Add a folder…", on_click=self._browse), STRETCH), spacing=4))
        self._show(folders)

    def _browse(self) -> None:
        if (folder := choose_folder(self, "Grant a folder")) and folder not in self.folders:
            self._show([*self.folders, folder])

    def _remove(self, folder: Path) -> None:
        self._show([other for other in self.folders if other != folder])

    def _show(self, folders: list[Path]) -> None:
        self.folders = folders
        clear(self._rows)
        for folder in folders:
            remove = IconButton("close", f"Remove {folder}", on_click=partial(self._remove, folder))
            self._rows.addLayout(row(TextBlock(str(folder), "code"), remove))
        self.edited.emit()
