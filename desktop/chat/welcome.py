"""What a chat shows before its first message."""

from collections.abc import Callable

from desktop.widgets import Button, EmptyState

NO_MODEL, CHOOSE_MODEL = "No model is ready to answer.", "Choose a model"
_INVITATION = "Ask anything, or give a task for your tools, such as “What is 4817 times 263?”"


class Welcome(EmptyState):
    def __init__(self, show_models: Callable[[], object]) -> None:
        button = Button(CHOOSE_MODEL, "primary", show_models)
        super().__init__("What shall we work on?", _INVITATION, button, icon="ring")
        self._button = button
        button.hide()

    def ask_for_model(self, missing: bool) -> None:
        self.hint.setText(NO_MODEL if missing else _INVITATION)
        self._button.setVisible(missing)
