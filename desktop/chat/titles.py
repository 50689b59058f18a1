"""Has the model name each new chat once it has been answered."""

from functools import partial

from PySide6.QtCore import QObject, Signal

from desktop.widgets import run_task
from desktop.workspace import Workspace
from engine.turn import Turn, TurnState

ATTEMPTS = 3


class Titles(QObject):
    made = Signal()

    def __init__(self, workspace: Workspace, parent: QObject) -> None:
        super().__init__(parent)
        self._workspace = workspace
        self._attempts_left: dict[str, int] = {}

    def note_reply(self, chat_id: str, turn: Turn) -> None:
        """A title gives way to real work, and is then tried again after the chat's next reply."""
        if turn.parent_id is None:
            self._attempts_left[chat_id] = ATTEMPTS
        if turn.state is TurnState.DONE and self._attempts_left.get(chat_id):
            self._attempts_left[chat_id] -= 1
            run_task(self, lambda stop, report: self._workspace.make_title(chat_id, stop), partial(self._end, chat_id))

    def _end(self, chat_id: str, title: str) -> None:
        if title:
            self._attempts_left.pop(chat_id, None)
            self.made.emit()
