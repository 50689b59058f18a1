"""Each chat's unsent message, saved soon after it changes."""

from contextlib import suppress

from PySide6.QtCore import QObject, QTimer, Signal

from desktop.widgets import Task, run_task
from engine.errors import ChainringError
from engine.store.chats import ChatStore, Draft

SAVE_DELAY_MS = 700


class Drafts(QObject):
    failed = Signal(str)  # once, until saving works again

    def __init__(self, store: ChatStore, parent: QObject) -> None:
        super().__init__(parent)
        self._store = store
        self._unsaved: dict[str, Draft] = {}
        self._task: Task | None = None
        self._is_failing = False
        self._saving = QTimer(self, singleShot=True, interval=SAVE_DELAY_MS)
        self._saving.timeout.connect(self._save_on_thread)

    @property
    def is_failing(self) -> bool:
        return self._is_failing

    def get(self, chat_id: str) -> Draft:
        with suppress(ChainringError):  # opening the chat reports a database that cannot be read
            return self._unsaved.get(chat_id) or self._store.draft(chat_id)
        return Draft()

    def put(self, chat_id: str, draft: Draft) -> None:
        self._unsaved[chat_id] = draft
        if not self._saving.isActive():
            self._saving.start()

    def save_now(self) -> None:
        """For closing, once every task has ended."""
        self._saving.stop()
        self._write(self._unsaved)
        self._unsaved = {}

    def _save_on_thread(self) -> None:
        if self._task and self._task.isRunning():
            self._saving.start()  # or an older draft could be written over a newer one
        else:
            batch = dict(self._unsaved)
            self._task = run_task(self, lambda stop, report: self._write(batch), self._forget, self._try_again)

    def _write(self, drafts: dict[str, Draft]) -> dict[str, Draft]:
        """Returns those that were stored. One whose chat's first message is still on its way is not."""
        return {chat_id: draft for chat_id, draft in drafts.items() if self._store.save_draft(chat_id, draft)}

    def _try_again(self, reason: str) -> None:
        if not self._is_failing and any(draft != Draft() for draft in self._unsaved.values()):
            self._is_failing = True
            self.failed.emit(f"What you have typed is not saved yet. {reason}")
        self._saving.start()

    def _forget(self, saved: dict[str, Draft]) -> None:
        self._is_failing = False
        self._unsaved = {key: draft for key, draft in self._unsaved.items() if saved.get(key) is not draft}
