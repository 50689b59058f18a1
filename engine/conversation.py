"""The current branch of a chat, and the ways to add to it."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import takewhile
from typing import TYPE_CHECKING, Any

from engine.errors import ChainringError
from engine.store.records import storable
from engine.turn import Attachment, Call, CallState, Turn, TurnState, new_id

if TYPE_CHECKING:
    from engine.store.chats import ChatStore

MAX_ATTACHMENTS = 20
LONGEST_ATTACHMENT = 10_000_000  # characters


class Conversation:
    """Lives in memory; given a store, it loads from it and saves every change to it."""

    def __init__(self, store: ChatStore | None = None, chat_id: str | None = None) -> None:
        self.id = chat_id or new_id()
        self.turns: list[Turn] = store.branch(chat_id) if store and chat_id else []
        self._store = store

    @property
    def last(self) -> Turn:
        return self.turns[-1]

    @property
    def users_turns(self) -> list[Turn]:
        """What approvals are judged by. For a called assistant, whose message a model wrote, they are not `turns`."""
        return self.turns

    def reason_to_hold(self, call: Call) -> str:
        """Why the call must wait for approval whatever its tool's permission. A run's row may know of one."""
        return ""

    def ask(self, message: str, attachments: Iterable[Attachment] = (), assistant: str = "") -> Turn:
        files = list(map(checked_attachment, attachments))
        if len(files) > MAX_ATTACHMENTS:
            raise ChainringError(f"A message takes at most {MAX_ATTACHMENTS} files. Attach the rest to the next one.")
        turn = Turn(_checked(message, files), assistant=assistant, attachments=files)
        self._close_last()
        return self._begin(len(self.turns), turn)

    def redo(self, turn_id: str, message: str | None = None, assistant: str | None = None) -> Turn:
        """Branch off at a turn: regenerate its reply, or answer an edited `message` in its place."""
        index = [turn.id for turn in self.turns].index(turn_id)
        old = self.turns[index]
        turn = Turn(
            _checked(message or old.message, old.attachments),
            assistant=old.assistant if assistant is None else assistant,
            own_words=old.own_words,
        )
        for file in old.attachments:  # notes on a whole file are slow to take, and still serve the same request
            still_serves = turn.message == old.message and file.was_read_in_parts
            turn.attachments.append(file if still_serves else checked_attachment(file))
        self._close_last()
        turn.earlier_changes = self._changes_of_versions(index)
        return self._begin(index, turn)

    def decide(self, call_id: str, approved: bool, arguments: dict[str, Any] | None = None) -> None:
        """Settle a waiting call, with the arguments as the user left them."""
        call = next((call for call in self.last.tool_calls if call.id == call_id), None)
        if call is None or call.state is not CallState.WAITING:
            raise ChainringError("That call no longer waits for a decision. Reopen the chat to see its outcome.")
        self.last.update_call(call.decided(approved, arguments))
        self.last.state = TurnState.RUNNING
        self.save()

    def save(self) -> None:
        if self._store:
            self._store.save_turn(self.id, self.last)

    def _begin(self, index: int, turn: Turn) -> Turn:
        turn.parent_id = self.turns[index - 1].id if index else None
        if self._store:
            self._store.save_turn(self.id, turn)
        self.turns[index:] = [turn]
        return turn

    def _changes_of_versions(self, index: int) -> list[Call]:
        """What any version of the turn has changed. The user may have walked back to one that changed nothing."""
        turn, *later = self.turns[index:]
        # The answers to its questions carried out the same request.
        others = list(takewhile(lambda other: any(step.resumes for step in other.steps), later))
        if store := self._store:
            ids = [other for other in store.versions(self.id, turn.parent_id) if other != turn.id]
            others += [store.branch(self.id, 1, until=other)[0] for other in ids]
        calls = [call for other in others for call in other.tool_calls] + turn.earlier_changes + turn.tool_calls
        return list({call.id: call for call in calls if call.effect.may_change and call.state.has_run}.values())

    def _close_last(self) -> None:
        if not self.turns:
            return
        # A failed turn can have open calls too, which the model would take for done.
        if self.last.state in (TurnState.RUNNING, TurnState.WAITING) or any(c.state.is_open for c in self.last.calls):
            self.last.abandon()
            self.save()


def checked_attachment(file: Attachment) -> Attachment:
    """A copy that the model has yet to read."""
    if not file.text.strip():
        raise ChainringError(f"{file.name} holds no text. Check that it is the right file.")
    if len(file.text) > LONGEST_ATTACHMENT:
        raise ChainringError(f"{file.name} holds more than {LONGEST_ATTACHMENT:,} characters. Attach a part of it.")
    return Attachment(storable(file.name), storable(file.text))


def _checked(message: str, files: list[Attachment]) -> str:
    if not isinstance(message, str) or not (message.strip() or files):
        raise ChainringError("The message holds no text. Write what you want to ask.")
    return storable(message)
