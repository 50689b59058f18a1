"""Decides when the model reads the composer's draft."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, QTimer

from desktop.chat.composer import Composer
from desktop.replies import Replies
from desktop.widgets.task import Task, run_task
from desktop.workspace import Workspace

PAUSE = 350  # milliseconds without a key
LONGEST_WAIT = 1500  # for someone who types without a pause
SETTLING = 1000  # after the focus came or a reply ended, so that passing through a chat costs nothing


class ReadAhead(QObject):
    def __init__(
        self, composer: Composer, workspace: Workspace, replies: Replies, open_chat: Callable[[], tuple[str, str]]
    ) -> None:
        """`open_chat` gives the chat's id and the assistant's name."""
        super().__init__(composer)
        self._composer, self._workspace, self._replies, self._open_chat = composer, workspace, replies, open_chat
        self._task: Task | None = None
        self._is_painted = False  # until then, the window has not built its assistant picker
        self._is_due = False  # again, once the task has ended
        self._pause, self._deadline = QTimer(self, singleShot=True), QTimer(self, singleShot=True)
        self._pause.timeout.connect(self._start)
        self._deadline.timeout.connect(self._start)
        composer.changed.connect(self._note_typing)
        composer.sent.connect(self.cancel)
        composer.installEventFilter(self)
        composer.edit.installEventFilter(self)
        replies.began.connect(self.cancel)
        replies.ended.connect(self.restart)

    def cancel(self) -> None:
        self._pause.stop()
        self._deadline.stop()
        self._is_due = False
        if self._task:
            self._task.cancel()

    def restart(self) -> None:
        """What the draft would follow has changed."""
        self.cancel()
        self._pause.start(SETTLING)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.FocusIn:  # the model, the assistant or the tools may have changed meanwhile
            self._pause.start(SETTLING)
        elif event.type() == QEvent.Type.Paint and not self._is_painted:
            self._is_painted = True
            self.restart()
        return False

    def _note_typing(self) -> None:
        self._pause.start(PAUSE)
        if not self._deadline.isActive():
            self._deadline.start(LONGEST_WAIT)

    def _start(self) -> None:
        self._pause.stop()
        self._deadline.stop()
        composer = self._composer
        if not (self._is_painted and composer.isVisible() and composer.edit.hasFocus()):
            return
        chat_id, assistant = self._open_chat()
        if self._replies.live(chat_id):
            return
        if self._task:  # it is left to finish: most of what it reads begins the newer draft too
            self._is_due = True
            return
        draft, files = composer.edit.message, composer.tray.attachments
        self._task = run_task(
            self,
            lambda stop, report: self._workspace.prepare(chat_id, draft, files, assistant, stop),
            on_result=self._end,
            on_error=self._end,
            on_stopped=self._end,
        )

    def _end(self, _outcome: object = None) -> None:
        self._task, was_due, self._is_due = None, self._is_due, False
        if was_due:
            self._start()
