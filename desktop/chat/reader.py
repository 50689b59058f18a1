"""Keeps the transcript in step with the store, and with the open chat's reply."""

from functools import partial

from PySide6.QtCore import QObject, Signal

from desktop.replies import Replies
from desktop.transcript.view import PAGE_TURNS, Transcript
from desktop.widgets import Task, run_task
from engine.events import Event, ToolsOffered
from engine.store.chats import ChatStore
from engine.turn import Turn


class ChatReader(QObject):
    loaded = Signal()
    changed = Signal()  # the turns on show are others, or have moved on
    failed = Signal(str)
    tools_offered = Signal(object)  # the names of those offered in the last turn

    def __init__(self, store: ChatStore, replies: Replies, transcript: Transcript) -> None:
        super().__init__(transcript)
        self.chat_id = ""
        self._store, self._replies, self._transcript = store, replies, transcript
        self._loading: Task | None = None
        self._paging: Task | None = None
        transcript.earlier_needed.connect(self._load_earlier)
        replies.began.connect(partial(self._show_tail, running=True))
        replies.progressed.connect(self._show_event)
        replies.ended.connect(lambda chat_id, turn: self._show_tail(chat_id, [turn], running=False))

    @property
    def is_loading(self) -> bool:
        return self._loading is not None

    def load(self, turn_id: str = "", match: int | None = None) -> None:
        """Show the chat's end, or else this turn, on whatever branch it is."""

        def show(turns: list[Turn], error: str = "") -> None:
            if task is not self._loading:
                return
            self._loading = None
            self._show_chat(turns, turn_id, match)
            if error:
                self.failed.emit(error)

        # A reply under way would take the branch back with its next step.
        read = partial(_read, self._store, self.chat_id, turn_id, not self._replies.live(self.chat_id))
        task = self._loading = run_task(self, lambda stop, report: read(), show, lambda error: show([], error))

    def reveal(self, turn_id: str, match: int | None = None) -> None:
        if self.is_loading or not self._transcript.reveal(turn_id, match):
            self.load(turn_id, match)

    def catch_up(self) -> None:
        """With what another program has added to the chat."""
        if (shown := self._transcript.turns) and not self.is_loading and not self._replies.live(self.chat_id):
            for saved in self._store.branch(self.chat_id, 1):
                if (saved.id, saved.state) != (shown[-1].id, shown[-1].state):
                    self.load()

    def _load_earlier(self, until: str) -> None:
        if not self._paging or self._paging.isFinished():
            read = partial(self._store.branch, self.chat_id, PAGE_TURNS, until)
            self._paging = run_task(self, lambda stop, report: read(), self._transcript.show_earlier, self.failed.emit)

    def _show_chat(self, turns: list[Turn], turn_id: str, match: int | None) -> None:
        self._transcript.show_turns(turns)
        self.loaded.emit()
        self._announce()
        if (live := self._replies.live(self.chat_id)) and live.tail:
            self._show_tail(self.chat_id, live.tail, running=True)
            for event in live.events:
                self._show_event(self.chat_id, event)
        if turn_id and turns and not self._transcript.reveal(turn_id, match):
            self.failed.emit("That message is on another branch. Open it when this reply has ended.")

    def _show_tail(self, chat_id: str, tail: list[Turn], running: bool) -> None:
        if chat_id != self.chat_id:
            return
        if self._loading:
            self.load()  # what is on its way was read before this change
        else:
            self._transcript.show_tail(tail, running)
            self._announce()

    def _show_event(self, chat_id: str, event: Event) -> None:
        if chat_id == self.chat_id and not self._loading:
            self._transcript.apply(event)
            if isinstance(event, ToolsOffered):
                self.tools_offered.emit(set(event.names))

    def _announce(self) -> None:
        turns = self._transcript.turns
        self.tools_offered.emit(set(turns[-1].offered if turns else ()))
        self.changed.emit()


def _read(store: ChatStore, chat_id: str, turn_id: str, may_switch: bool) -> list[Turn]:
    page = store.branch(chat_id, PAGE_TURNS)
    if not turn_id or any(turn.id == turn_id for turn in page):
        return page
    if may_switch:
        store.switch_branch(chat_id, turn_id)
    turns = store.branch(chat_id)
    place = next((index for index, turn in enumerate(turns) if turn.id == turn_id), len(turns))
    return turns[max(0, place - PAGE_TURNS) :]
