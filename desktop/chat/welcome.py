"""What a chat shows before its first message."""

from collections.abc import Callable

from desktop.widgets import Button, EmptyState
from engine.assistants import GENERAL, Assistant

NO_MODEL, CHOOSE_MODEL = "No model is ready to answer.", "Choose a model"
_INVITATION = "Ask anything, or give a task for your tools, such as “What is 4817 times 263?”"


class Welcome(EmptyState):
    def __init__(self, show_models: Callable[[], object]) -> None:
        button = Button(CHOOSE_MODEL, "primary", show_models)
        super().__init__("What shall we work on?", _INVITATION, button, icon="ring")
        self._button = button
        self._invitation, self.model_missing = _INVITATION, False
        self._show()

    def introduce(self, assistant: Assistant) -> None:
        """The usual example needs the calculator, which an assistant may lack. The tool panel does not say so."""
        self._invitation = _INVITATION if assistant.is_named(GENERAL) else assistant.description[:300]
        if not assistant.uses_all_tools:
            from desktop.assistants.needs import listed

            names = listed([*(assistant.toolkits or ()), *(assistant.tools or ())])
            tools = f"Its tools: {names}" if names else "It has no tools of its own."
            self._invitation = f"{assistant.description[:300]}\n{tools}".strip()
        self._show()

    def ask_for_model(self, missing: bool) -> None:
        self.model_missing = missing
        self._show()

    def _show(self) -> None:
        self.hint.setText(NO_MODEL if self.model_missing else self._invitation)
        self._button.setVisible(self.model_missing)
