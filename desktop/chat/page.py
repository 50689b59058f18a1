"""The open chat: draws it from the store, follows its reply, and passes on what the user asks for."""

from functools import partial
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QStackedLayout, QWidget

from desktop.chat.composer import Composer
from desktop.replies import Replies
from desktop.tool_panel.offered import offered_tools
from desktop.transcript.view import PAGE_TURNS, Transcript
from desktop.widgets import Banner, EmptyState, Surface, Task, column, confirm, run_task
from desktop.widgets.frames import centered
from engine.events import Event, ToolsOffered
from engine.store.chats import ChatStore
from engine.turn import Call, Timings, Turn, new_id
from toolkits.registry import ToolRegistry


class ChatPage(Surface):
    opened = Signal(str)  # the chat's id
    tools_offered = Signal(object)  # the names of those offered in the open chat's last turn

    def __init__(self, store: ChatStore, tools: ToolRegistry, replies: Replies) -> None:
        super().__init__()
        self._store, self._replies = store, replies
        self._new_id = self.chat_id = new_id()  # the chat that the next first message starts
        self._drafts: dict[str, str] = {}
        self._replacing: str | None = None  # the failed turn whose message is back in the composer
        self._loading: Task | None = None
        self._paging: Task | None = None
        self.transcript = Transcript(lambda name: offered_tools(tools).get(name))
        self.composer = Composer(lambda: offered_tools(tools))
        self.banner = Banner()
        self._views = QStackedLayout()
        self._views.addWidget(
            EmptyState(
                "What shall we work on?",
                "Ask anything, or give a task for your tools, such as “What is 4817 times 263?”",
                icon="ring",
            )
        )
        self._views.addWidget(self.transcript)
        foot = QWidget()
        foot.setLayout(column(self.banner, self.composer))
        layout = column(self._views, centered(foot, margins=(28, 0, 28, 20)), spacing=0)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        self.setFocusProxy(self.composer)
        self._connect()

    def new_chat(self) -> None:
        self.open_chat(self._new_id)

    def open_chat(self, chat_id: str) -> None:
        if chat_id != self.chat_id:
            self._drafts[self.chat_id] = self.composer.text
            self.chat_id, self._replacing = chat_id, None
            self.composer.set_text(self._drafts.pop(chat_id, ""))
            self.composer.set_busy(self._replies.live(chat_id) is not None)
            self.banner.hide()
            self.transcript.show_turns([])
            self._load()
        self.opened.emit(chat_id)

    def regenerate(self, turn: Turn | None = None) -> None:
        """Without a turn, the last one."""
        turns = self.transcript.turns
        if not turns or self._replies.live(self.chat_id):
            return
        turn = turn or turns[-1]
        warning = "The chat goes on from the new reply, without the messages that follow this one."
        if turn.id == turns[-1].id or confirm(self, "Regenerate an earlier reply?", warning, "Regenerate"):
            self._replies.redo(self.chat_id, turn.id)
            self._await_reply()

    def _connect(self) -> None:
        self.composer.sent.connect(self._send)
        self.composer.stop_requested.connect(lambda: self._replies.stop(self.chat_id))
        self.transcript.earlier_needed.connect(self._load_earlier)
        requests = self.transcript.requests
        requests.regenerate.connect(self.regenerate)
        requests.edit.connect(self._edit)
        requests.resume.connect(self._resume)
        requests.decide.connect(self._decide)
        self._replies.began.connect(partial(self._show_tail, running=True))
        self._replies.progressed.connect(self._show_event)
        self._replies.ended.connect(self._end_reply)
        self._replies.refused.connect(self._give_back)

    def _load(self) -> None:
        chat_id = self.chat_id
        self._views.setCurrentIndex(0 if chat_id == self._new_id else 1)

        def show(turns: list[Turn], error: str = "") -> None:
            if task is self._loading:
                self._loading = None
                self._show_chat(turns)
                if error:
                    self.banner.show_message(error, actions={"Try again": self._load})

        task = self._loading = run_task(
            self, lambda stop, report: self._store.branch(chat_id, PAGE_TURNS), show, lambda error: show([], error)
        )

    def _load_earlier(self, until: str) -> None:
        if not self._paging or self._paging.isFinished():
            read = partial(self._store.branch, self.chat_id, PAGE_TURNS, until)
            self._paging = run_task(
                self, lambda stop, report: read(), self.transcript.show_earlier, self.banner.show_message
            )

    def _show_chat(self, turns: list[Turn]) -> None:
        live = self._replies.live(self.chat_id)
        self._views.setCurrentIndex(1 if turns or live else 0)
        self.transcript.show_turns(turns)
        self._show_facts()
        if live and live.tail:
            self._show_tail(self.chat_id, live.tail, running=True)
            for event in live.events:
                self._show_event(self.chat_id, event)

    def _show_tail(self, chat_id: str, tail: list[Turn], running: bool) -> None:
        if chat_id != self.chat_id:
            return
        if self._loading:
            self._load()  # what is on its way was read before this change
        else:
            self.transcript.show_tail(tail, running)
            self._show_facts()

    def _show_event(self, chat_id: str, event: Event) -> None:
        if chat_id == self.chat_id and not self._loading:
            self.transcript.apply(event)
            if isinstance(event, ToolsOffered):
                self.tools_offered.emit(set(event.names))

    def _show_facts(self) -> None:
        turns = self.transcript.turns
        self.tools_offered.emit(set(turns[-1].offered if turns else ()))
        measured = (turn.timings for turn in reversed(turns) if turn.timings.context_used)
        self.composer.show_context(next(measured, Timings()))

    def _send(self, message: str) -> None:
        turns = self.transcript.turns
        if turns and turns[-1].id == self._replacing:
            self._replies.redo(self.chat_id, turns.pop().id, message)
        else:
            self._replies.ask(self.chat_id, message)
        if self.chat_id == self._new_id:
            self._new_id = new_id()
            self.opened.emit(self.chat_id)
        # Shown at once; the saved turn takes its place.
        self.transcript.show_tail([Turn(message, parent_id=turns[-1].id if turns else None)], running=True)
        self._views.setCurrentWidget(self.transcript)
        self._await_reply()

    def _edit(self, turn: Turn) -> None:
        self._replacing = turn.id
        self.composer.set_text(_both(turn.message, self.composer.text))
        self.composer.setFocus()

    def _resume(self) -> None:
        self._replies.resume(self.chat_id)
        self._await_reply()

    def _decide(self, call: Call, approved: bool, arguments: dict[str, Any] | None, always: bool) -> None:
        self._replies.decide(self.chat_id, call, approved, arguments, always)
        self._await_reply()

    def _await_reply(self) -> None:
        self._replacing = None
        self.banner.hide()
        self.composer.set_busy(True)
        self.composer.setFocus()
        self.transcript.follow()

    def _end_reply(self, chat_id: str, turn: Turn) -> None:
        self._show_tail(chat_id, [turn], running=False)
        if chat_id == self.chat_id:
            self.composer.set_busy(False)

    def _give_back(self, chat_id: str, reason: str, message: str) -> None:
        self.banner.show_message(reason)
        if chat_id != self.chat_id:
            self._drafts[chat_id] = _both(message, self._drafts.get(chat_id, ""))
            return
        self.composer.set_text(_both(message, self.composer.text))
        self.composer.set_busy(False)
        if message:
            self._load()


def _both(first: str, second: str) -> str:
    return "\n\n".join(text for text in dict.fromkeys((first, second)) if text)
