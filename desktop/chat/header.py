"""The bar above the chat."""

from contextlib import suppress

from PySide6.QtCore import Signal

from desktop.assistants.picker import AssistantPicker
from desktop.models.picker import ModelPicker
from desktop.tools.offline import OfflineSwitch
from desktop.widgets import STRETCH, Divider, ElidedLabel, IconButton, Surface, column, plain_tooltip, row
from desktop.workspace import Workspace
from engine.errors import ChainringError
from engine.models.locate import display_name


class Header(Surface):
    assistant_shown = Signal(str)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._library = workspace.assistants
        self.assistants, self.picker = AssistantPicker(workspace), ModelPicker()
        self.assistants.setProperty("role", "heading")
        self._own_model = ElidedLabel(role="muted")
        self.sidebar_button = IconButton("panel-left", "Show or hide the chats")
        self.tools_button = IconButton("panel-right", "Show or hide the tools")
        pickers = row(self.assistants, self.picker, self._own_model, spacing=4)
        controls = self.sidebar_button, pickers, STRETCH, OfflineSwitch(workspace.tools), self.tools_button
        self.setLayout(column(row(*controls, spacing=6, margins=(14, 11, 14, 11)), Divider(), spacing=0))
        self._own_model.hide()
        self.assistants.assistant_changed.connect(self.show_assistant)

    def show_assistant(self, name: str) -> None:
        """One with a model of its own shows that in the place of the model menu."""
        self.assistants.set_current(name)
        name, model = self.assistants.current(), ""
        with suppress(ChainringError):  # the next reply says what is wrong
            model = self._library.get(name).model or ""
        self._own_model.setText(display_name(model) if model else "")
        self._own_model.setToolTip(plain_tooltip("This assistant has its own model. Change it under Assistants."))
        self._own_model.setVisible(bool(model))
        self.picker.setHidden(bool(model))
        self.assistant_shown.emit(name)

    def refresh_assistant(self) -> None:
        self.show_assistant(self.assistants.current())
