"""Builds menus from a table of commands."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QApplication, QMenu, QMenuBar

Keys = QKeySequence.StandardKey


class Command(NamedTuple):
    title: str
    run: Callable[[], object]
    keys: Sequence[QKeySequence.StandardKey | str] = ()  # a standard key may have no binding on some platforms
    applies: Callable[[], object] = lambda: True  # asked as its menu opens


def fill_menu_bar(bar: QMenuBar, menus: Mapping[str, Sequence[Command | None]]) -> None:
    for title, commands in menus.items():
        fill_menu(bar.addMenu(title), commands)


def fill_menu(menu: QMenu, commands: Sequence[Command | None]) -> None:
    """None stands for a separator."""
    for command in commands:
        if command is None:
            menu.addSeparator()
        else:
            _bind(menu, menu.addAction(command.title), command)


def edit_commands() -> list[Command | None]:
    """They act on whichever field has the focus."""

    def command(title: str, method: str, key: QKeySequence.StandardKey) -> Command:
        return Command(title, lambda: getattr(QApplication.focusWidget(), method, lambda: None)(), [key])

    return [
        command("&Undo", "undo", Keys.Undo),
        command("&Redo", "redo", Keys.Redo),
        None,
        command("Cu&t", "cut", Keys.Cut),
        command("&Copy", "copy", Keys.Copy),
        command("&Paste", "paste", Keys.Paste),
        command("Select &all", "selectAll", Keys.SelectAll),
    ]


def _bind(menu: QMenu, action: QAction, command: Command) -> None:
    bindings = ([QKeySequence(key)] if isinstance(key, str) else QKeySequence.keyBindings(key) for key in command.keys)
    distinct = {keys.toString(): keys for binding in bindings for keys in binding}  # a repeat would be ambiguous
    action.setShortcuts(list(distinct.values()))
    action.triggered.connect(lambda: command.run())
    menu.aboutToShow.connect(lambda: action.setEnabled(bool(command.applies())))
    menu.aboutToHide.connect(lambda: action.setEnabled(True))  # its key must work once it applies again
