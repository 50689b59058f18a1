"""Joins runs to the rest of the window: tasks from the composer, rows as chats, and the news of both."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject

from desktop.chat.page import ChatPage
from desktop.replies import Replies
from desktop.runs.monitor import Monitor
from desktop.sidebar.view import Sidebar
from desktop.widgets.notifier import Notifier
from desktop.widgets.toast import Toast
from desktop.workspace import Workspace
from engine.store.chats import Draft
from engine.turn import Call, Turn, TurnState

if TYPE_CHECKING:
    from desktop.runs.screen import RunsScreen
    from engine.runs import Run
    from engine.runs.runs import Runs

_REPLY_NEWS = {
    TurnState.DONE: "A background task is done.",
    TurnState.WAITING: "A background task needs your decision.",
    TurnState.FAILED: "A background task has failed.",
}


class Background(QObject):
    def __init__(
        self,
        workspace: Workspace,
        replies: Replies,
        chat: ChatPage,
        sidebar: Sidebar,
        toast: Toast,
        show_screen: Callable[[], object],
    ) -> None:
        """`show_screen` brings up the Runs screen, and has `build_screen` called the first time."""
        super().__init__(toast)
        self._workspace, self._chat, self._sidebar, self._toast = workspace, chat, sidebar, toast
        self._show_screen = show_screen
        self.monitor, self.notifier = Monitor(workspace, self), Notifier(toast)
        self._screen: RunsScreen | None = None
        self._left_chats: set[str] = set()  # whose reply the user does not wait for
        self.monitor.changed.connect(self._show_badge)
        self.monitor.noteworthy.connect(self._tell)
        self.monitor.resumed.connect(self._tell_resumed)
        self.monitor.failed.connect(toast.show_message)
        chat.task_given.connect(self._start_task)
        chat.reply_left.connect(self._leave_reply)
        chat.row_decided.connect(self._decide)
        chat.opened.connect(lambda: self.notifier.withdraw(chat.chat_id))
        replies.ended.connect(self._end_reply)

    def build_screen(self) -> RunsScreen:
        from desktop.runs.screen import RunsScreen

        self._screen = RunsScreen(self._workspace, self.monitor, self._chat.assistant)
        self._screen.chat_requested.connect(self._open_row)
        self._screen.run_shown.connect(self.notifier.withdraw)
        return self._screen

    def open_screen(self) -> RunsScreen:
        self._show_screen()
        assert self._screen
        return self._screen

    def _show_badge(self) -> None:
        waiting, running = self.monitor.waiting, self.monitor.running
        text = f"{waiting:,} waiting" if waiting else f"{running:,} running" if running else ""
        self._sidebar.show_badge("Runs", text, urgent=bool(waiting))

    def _tell(self, run: Run, news: str) -> None:
        if not (self._screen and self._screen.isActiveWindow() and self._screen.shows(run)):
            self.notifier.tell(news, run.title, run.id, partial(self._open, run.id))

    def _tell_resumed(self, count: int) -> None:
        text = "An interrupted run has resumed." if count == 1 else f"{count} interrupted runs have resumed."
        self._toast.tell(text, {"Show": self.open_screen}, seconds=10)

    def _open(self, run_id: str) -> None:
        if not (run := self.monitor.runs.get(run_id)):
            self.open_screen()
        elif run.waiting:
            self.open_screen().show_inbox(run.id)
        else:
            self.open_screen().show_result(run)

    def _open_row(self, chat_id: str, name: str) -> None:
        self._chat.open_afresh(chat_id)
        self._chat.banner.show_message(name, "plain", {"Back to Runs": self.open_screen})

    def _start_task(self, chat_id: str, draft: Draft) -> None:
        work = partial(_start_task, draft.text, self._chat.assistant())
        self.monitor.steer(work, lambda _: self._tell_sent(), lambda why: self._chat.give_back(chat_id, why, draft))

    def _leave_reply(self, chat_id: str) -> None:
        self._left_chats.add(chat_id)
        self._tell_sent()

    def _tell_sent(self) -> None:
        self._toast.tell("Working on it in the background. You will hear when it ends.")

    def _end_reply(self, chat_id: str, turn: Turn) -> None:
        is_in_view = self._chat.isVisible() and self._chat.isActiveWindow() and self._chat.chat_id == chat_id
        if chat_id in self._left_chats and turn.state in _REPLY_NEWS and not is_in_view:
            subject = " ".join(turn.message[:80].split())
            self.notifier.tell(_REPLY_NEWS[turn.state], subject, chat_id, partial(self._chat.open_chat, chat_id))
        if turn.state is not TurnState.WAITING:
            self._left_chats.discard(chat_id)

    def _decide(self, call: Call, approved: bool, arguments: dict[str, Any] | None, always: bool) -> None:
        """The row goes on in its run, which is where the user can then watch it."""
        from desktop.runs.decisions import Verdict, pass_on

        def decide(runs: Runs) -> int:
            calls = [one for one in runs.inbox() if one.call.id == call.id]
            edits = {} if arguments is None else {call.id: arguments}
            return pass_on(Verdict.of(approved, always), calls, edits, self._workspace.tools, runs)

        self.monitor.steer(decide, lambda count: None if count else self._toast.tell("That call no longer waits."))
        self._chat.new_chat()
        self.open_screen()


def _start_task(message: str, assistant: str, runs: Runs) -> Run:
    return runs.start_task(message, assistant)
