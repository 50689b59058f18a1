"""The assistant menu above the chat."""

from contextlib import suppress
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QMenu

from desktop.widgets import Button, plain_tooltip
from desktop.workspace import Workspace
from engine.assistants import GENERAL, Assistant
from engine.errors import ChainringError

WIDEST_NAME = 200  # pixels
_STYLE = """
QPushButton { padding: 5px 14px 5px 8px; text-align: center }
QPushButton::menu-indicator { height: 13px; right: 7px }
"""


class AssistantPicker(Button):
    assistant_changed = Signal(str)  # by the user
    manage_requested = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__("", "nav")
        self._library = workspace.assistants
        self.setStyleSheet(_STYLE)
        self._menu = QMenu(self, toolTipsVisible=True)
        self._menu.aboutToShow.connect(self._fill_menu)
        self.setMenu(self._menu)
        self._show(Assistant(GENERAL))

    def current(self) -> str:
        """Empty for the general assistant."""
        return "" if self.assistant.is_named(GENERAL) else self.assistant.name

    def set_current(self, name: str) -> None:
        """One that is gone gives way to the general assistant."""
        try:
            self._show(self._library.get(name))
        except ChainringError:
            self._show(Assistant(GENERAL))

    def refresh(self) -> None:
        self.set_current(self.current())

    def _show(self, assistant: Assistant) -> None:
        self.assistant = assistant
        name = self.fontMetrics().elidedText(assistant.name, Qt.TextElideMode.ElideRight, WIDEST_NAME)
        self.setText(name.replace("&", "&&"))
        self.setAccessibleName(f"Assistant: {assistant.name}")
        model = f"It uses the model {assistant.model}." if assistant.model else ""
        self.setToolTip(plain_tooltip(f"{assistant.description} {model}".strip() or "Assistant"))

    def _fill_menu(self) -> None:
        self._menu.clear()
        with suppress(ChainringError):  # the Assistants screen says what is wrong
            for assistant in self._library.all():
                action = self._menu.addAction(assistant.name.replace("&", "&&"))
                action.setToolTip(plain_tooltip(assistant.description))
                action.setCheckable(True)
                action.setChecked(assistant.is_named(self.assistant.name))
                action.triggered.connect(partial(self._choose, assistant))
        self._menu.addSeparator()
        self._menu.addAction("Manage assistants…").triggered.connect(self.manage_requested)

    def _choose(self, assistant: Assistant, _checked: bool = False) -> None:
        self._show(assistant)
        self.assistant_changed.emit(self.current())
