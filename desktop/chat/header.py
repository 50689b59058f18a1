"""The bar above the chat."""

from contextlib import suppress

from PySide6.QtCore import Signal

from desktop.widgets import STRETCH, Divider, ElidedLabel, IconButton, Surface, column, plain_tooltip, row
from desktop.workspace import Workspace
from engine.errors import ChainringError
from engine.settings import DEFAULT_MODEL, load_settings


class Header(Surface):
    assistant_shown = Signal(str)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.sidebar_button = IconButton("panel-left", "Show or hide the chats")
        self.tools_button = IconButton("panel-right", "Show or hide the tools")
        self._controls = row(self.sidebar_button, STRETCH, self.tools_button, spacing=6, margins=(14, 9, 14, 9))
        self._controls.addStrut(32)
        self.setLayout(column(self._controls, Divider(), spacing=0))

    def fill(self) -> None:
        """Add the pickers and the switch. They look for models and read files, so the first paint does not wait."""
        from desktop.assistants.picker import AssistantPicker
        from desktop.models.picker import ModelPicker
        from desktop.tools.offline import OfflineSwitch

        self.assistants, self.picker = AssistantPicker(self._workspace), ModelPicker()
        self.assistants.setProperty("role", "heading")
        self.assistants.assistant_changed.connect(self.show_assistant)
        self._own_model = ElidedLabel(role="muted")
        self._own_model.setToolTip(plain_tooltip("This assistant has its own model. Change it under Assistants."))
        self._controls.insertWidget(2, OfflineSwitch(self._workspace.tools))
        self._controls.insertLayout(1, row(self.assistants, self.picker, self._own_model, spacing=4))
        self.refresh_assistant()

    def show_assistant(self, name: str) -> None:
        """One with a model of its own shows that in the place of the model menu."""
        from engine.models.locate import display_name

        self.assistants.set_current(name)
        name, model = self.assistants.current(), ""
        with suppress(ChainringError):  # the next reply says what is wrong
            model = self._workspace.assistants.get(name).model
        self._own_model.setText(display_name(model) if model else "")
        self._own_model.setVisible(bool(model))
        self.picker.setHidden(bool(model))
        self.assistant_shown.emit(name)

    def model_in_use(self) -> str:
        """The one that would answer the next message. Empty if that cannot be told."""
        with suppress(ChainringError):
            return (
                self._workspace.assistants.get(self.assistants.current()).model
                or load_settings().model
                or DEFAULT_MODEL
            )
        return ""

    def refresh_assistant(self) -> None:
        self.show_assistant(self.assistants.current())
