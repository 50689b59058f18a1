"""Runs each chat's turn on a thread, and turns the engine's events into signals."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Signal

from desktop.widgets.task import Report, Task, explain, run_task
from desktop.workspace import Workspace
from engine.conversation import Conversation
from engine.errors import ChainringError, Stopped
from engine.events import CallProgressed, Event, Failed, TextDelta, ThinkingDelta
from engine.stop import StopToken
from engine.store.chats import Draft
from engine.turn import Attachment, Call, Turn, TurnState

Opening = Callable[[Conversation], object]


@dataclass
class LiveReply:
    """What a view needs to catch up with a reply that began while another chat was open."""

    task: Task
    tail: list[Turn] = field(default_factory=list)  # as `began` gave it
    events: list[Event] = field(default_factory=list)

    def record(self, event: Event) -> None:
        last = self.events[-1] if self.events else None
        if isinstance(event, TextDelta | ThinkingDelta) and isinstance(last, type(event)):
            self.events[-1] = type(event)(last.text + event.text)
        elif isinstance(event, CallProgressed) and isinstance(last, CallProgressed) and last.call.id == event.call.id:
            self.events[-1] = event
        else:
            self.events.append(event)


class Replies(QObject):
    """Every signal starts with the chat's id. A request ends with `ended`, or with `refused` if it was not saved."""

    began = Signal(str, object)  # the branch's last two turns, as saved
    progressed = Signal(str, object)  # an Event: one for each token
    ended = Signal(str, object)  # the Turn: answered, stopped, failed or waiting
    refused = Signal(str, str, object)  # why, and the Draft that the user must get back

    def __init__(self, workspace: Workspace, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._workspace = workspace
        self._live: dict[str, LiveReply] = {}

    @property
    def any_live(self) -> bool:
        return bool(self._live)

    def live(self, chat_id: str) -> LiveReply | None:
        return self._live.get(chat_id)

    def ask(self, chat_id: str, draft: Draft, attachments: Sequence[Attachment] = (), assistant: str = "") -> None:
        self._start(chat_id, lambda conversation: conversation.ask(draft.text, attachments, assistant), draft)

    def redo(self, chat_id: str, turn_id: str, message: str | None = None, assistant: str = "") -> None:
        self._start(chat_id, lambda conversation: conversation.redo(turn_id, message, assistant), Draft(message or ""))

    def resume(self, chat_id: str) -> None:
        self._start(chat_id, lambda conversation: None)

    def decide(self, chat_id: str, call: Call, approved: bool, arguments: dict[str, Any] | None, always: bool) -> None:
        def settle(conversation: Conversation) -> None:
            if always:  # first, so that the call still waits if this cannot be saved
                self._workspace.tools.set_always_allowed(call.name, True)
            conversation.decide(call.id, approved, arguments)

        self._start(chat_id, settle)

    def stop(self, chat_id: str) -> None:
        if reply := self.live(chat_id):
            reply.task.cancel()

    def _start(self, chat_id: str, opening: Opening, unsent: Draft | None = None) -> None:
        if chat_id not in self._live:
            task = run_task(
                self,
                partial(_run_turn, self._workspace, chat_id, opening),
                on_result=partial(self._end, chat_id),
                on_error=partial(self._refuse, chat_id, unsent or Draft()),
                on_progress=partial(self._relay, chat_id),
            )
            self._live[chat_id] = LiveReply(task)

    def _relay(self, chat_id: str, news: list[Turn] | Event) -> None:
        if isinstance(news, list):
            self._live[chat_id].tail = news
            self.began.emit(chat_id, news)
        else:
            self._live[chat_id].record(news)
            self.progressed.emit(chat_id, news)

    def _end(self, chat_id: str, turn: Turn) -> None:
        del self._live[chat_id]
        self.ended.emit(chat_id, turn)

    def _refuse(self, chat_id: str, unsent: Draft, reason: str) -> None:
        del self._live[chat_id]
        self.refused.emit(chat_id, reason, unsent)


def _run_turn(workspace: Workspace, chat_id: str, opening: Opening, stop: StopToken, report: Report) -> Turn:
    conversation = Conversation(workspace.store, chat_id)
    opening(conversation)
    turn = conversation.last
    report(deepcopy(conversation.turns[-2:]))  # the engine goes on changing its own
    try:
        for event in workspace.run(conversation, stop):
            if isinstance(event, Failed):
                turn.state, turn.error = TurnState.FAILED, event.message
            report(event)
        return turn
    except Stopped:
        turn.abandon()
    except Exception as error:  # noqa: BLE001 - the message is saved, so any failure belongs under it
        turn.state, turn.error = TurnState.FAILED, explain(error)
    with suppress(ChainringError):  # unsaved, the turn opens as interrupted and can still go on
        conversation.save()
    return turn
