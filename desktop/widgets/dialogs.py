"""Questions that need an answer before anything else can happen."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtWidgets import QDialog, QLineEdit, QWidget

from desktop.widgets.buttons import Button, Kind
from desktop.widgets.layouts import STRETCH, column, row
from desktop.widgets.text import Label


def choose(
    parent: QWidget | None,
    title: str,
    text: str | QWidget,
    choices: Sequence[str],
    cancel: str = "Cancel",
    danger: bool = False,
) -> str | None:
    """The choice made, or None. The last one is the default, unless it is dangerous."""
    dialog = QDialog(parent)
    dialog.setWindowTitle(title)
    dialog.setMinimumWidth(460)
    default = Button(cancel, on_click=dialog.reject)
    buttons = row(STRETCH, default)
    for number, choice in enumerate(choices, start=1):
        kind: Kind = "plain" if number < len(choices) else "danger" if danger else "primary"
        buttons.addWidget(button := Button(choice, kind, partial(dialog.done, number)))
        if kind == "primary":
            default = button
    message = Label(text, wrap=True, selectable=True) if isinstance(text, str) else text
    dialog.setLayout(column(Label(title, "heading", wrap=True), message, STRETCH, 8, buttons, spacing=10, margins=22))
    default.setDefault(True)
    (default if isinstance(text, str) else text).setFocus()
    number = dialog.exec()
    dialog.deleteLater()
    return choices[number - 1] if number else None


def ask_text(parent: QWidget | None, title: str, text: str, action: str) -> str:
    """The text as the user left it, or "" if they cancel."""
    field = QLineEdit(text)
    field.setAccessibleName(title)
    field.selectAll()
    return field.text() if choose(parent, title, field, [action]) else ""


def confirm(
    parent: QWidget | None, title: str, text: str, action: str, danger: bool = False, cancel: str = "Cancel"
) -> bool:
    return choose(parent, title, text, [action], cancel, danger) is not None
