"""The bar above the chat."""

from contextlib import suppress

from PySide6.QtCore import Qt, Signal

from desktop.widgets import STRETCH, Divider, ElidedLabel, IconButton, Label, Surface, column, plain_tooltip, row
from desktop.workspace import Workspace
from engine.errors import ChainringError
from engine.settings import DEFAULT_MODEL, load_settings


class Header(Surface):
    assistant_shown = Signal(str)
    model_missing = Signal(bool)  # whether the next message would find no model

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._ready = True  # until the picker has looked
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
        self.elsewhere = Label("Another machine", "badge")
        self.elsewhere.setProperty("urgent", True)
        self.picker.model_changed.connect(self._show_model)
        self.picker.readiness_checked.connect(self._note_readiness)
        self._controls.insertWidget(2, OfflineSwitch(self._workspace.tools))
        pickers = row(self.assistants, self.picker, self._own_model, spacing=4)
        pickers.addWidget(self.elsewhere, alignment=Qt.AlignmentFlag.AlignVCenter)
        self._controls.insertLayout(1, pickers)
        self.refresh_assistant()

    def show_assistant(self, name: str) -> None:
        self.assistants.set_current(name)
        self._show_model()
        self.assistant_shown.emit(self.assistants.current())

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

    def _note_readiness(self, ready: bool) -> None:
        self._ready = ready
        self._show_model()  # the server's address may have changed too

    def _show_model(self) -> None:
        """An assistant with a model of its own shows that in the place of the model menu."""
        from engine.models.locate import display_name, other_machine

        own = ""
        with suppress(ChainringError):  # the next reply says what is wrong
            own = self._workspace.assistants.get(self.assistants.current()).model
        self._own_model.setText(display_name(own) if own else "")
        self._own_model.setVisible(bool(own))
        self.picker.setHidden(bool(own))
        self.model_missing.emit(not (own or self._ready))
        host = other_machine(self.model_in_use())
        warning = f"This model runs on {host}. Your messages, attachments and tool results are sent there."
        self.elsewhere.setToolTip(plain_tooltip(warning))
        self.elsewhere.setAccessibleDescription(warning)
        self.elsewhere.setVisible(bool(host))
