"""Taking one row as far as it goes.

A pause leaves in the store just what a kill would, so there is one way to resume.
"""

import threading
from collections.abc import Callable
from contextlib import closing

from engine.conversation import Conversation
from engine.errors import ChainringError, Stopped
from engine.events import TextDelta
from engine.runs.job import ANSWER
from engine.runs.store import Outcome, RunStore
from engine.runs.task import Task
from engine.runs.views import Row, RowState
from engine.stop import StopToken
from engine.store.records import storable
from engine.turn import Attachment, Call, CallState, Turn, TurnState


class _RowConversation(Conversation):
    def __init__(self, turn: Turn, save: Callable[[], None]) -> None:
        super().__init__(chat_id=turn.id)
        self.turns, self._save = [turn], save

    def save(self) -> None:
        self._save()


class RowWork:
    def __init__(self, store: RunStore, task: Task, row: Row, chat_id: str, approve_all: bool) -> None:
        self.row, self.stop = row, StopToken()
        self._store, self._task, self._chat_id, self._approve_all = store, task, chat_id, approve_all
        self._lock = threading.Lock()
        self._is_halted = self._is_changing = False

    def halt(self) -> None:
        """Stop at once, unless that would leave the outcome of a change unknown."""
        with self._lock:
            self._is_halted = True
            if not self._is_changing:
                self.stop.stop()

    def do(self) -> Outcome:
        """Raises ChainringError, with the row still queued, if the fault is the model's or the store's."""
        turn = self._stored_turn() or self._new_turn()
        try:
            outcome = self._parked_on_unknown(turn) or self._advance(turn)
        except Stopped:
            stored = self._stored_turn()
            if not (stored and (parked := self._parked_on_unknown(stored))):
                return Outcome(RowState.QUEUED)
            turn, outcome = stored, parked
        except ChainringError as error:
            self._task.check_model(self.stop)
            turn.state, turn.error = TurnState.FAILED, str(error)
            outcome = Outcome(RowState.FAILED, error=turn.error)
        self._write(turn, outcome)
        return outcome

    def _advance(self, turn: Turn) -> Outcome:
        task = self._task
        if not (turn.message or turn.attachments):
            raise ChainringError(f"Row {self.row.number} is empty in {', '.join(task.template.fields)}. Fill it in.")
        needs_chain = turn.state is not TurnState.DONE and (turn.steps or not task.is_direct)
        if needs_chain and (waiting := self._converse(turn)):
            return Outcome(RowState.NEEDS_APPROVAL, call=waiting)
        values = task.typed_result(turn, self.stop) if task.columns else {ANSWER: turn.answer}
        turn.state, turn.error, turn.model = TurnState.DONE, "", task.chain.model.name
        return Outcome(RowState.DONE, values, _caveats(turn))

    def _converse(self, turn: Turn) -> Call | None:
        """Run the chain. Returns the call that waits for approval, if one does."""
        conversation = _RowConversation(turn, lambda: self._checkpoint(turn))
        # Prose that could lead to no change would only be said again in the columns.
        skips_prose = bool(self._task.columns) and self._task.only_reads
        while True:
            with self.stop.child() as stop, closing(self._task.chain.run(conversation, stop)) as events:
                began_prose = any(
                    skips_prose and isinstance(event, TextDelta) and event.text.strip() for event in events
                )
            self.stop.raise_if_stopped()
            if began_prose:
                turn.steps[-1].text = ""
                return None
            if turn.state is TurnState.STOPPED:  # the model was unloaded under it
                raise Stopped
            if turn.state is TurnState.FAILED:
                raise ChainringError(turn.error)
            if not ((waiting := turn.waiting_call) and self._approve_all):
                return waiting
            conversation.decide(waiting.id, True)

    def _checkpoint(self, turn: Turn) -> None:
        """The chain saves before a change starts and after it ends, so this is where a halt can take effect."""
        with self._lock:
            if turn.state is TurnState.STOPPED:
                return
            if self.stop.stopped and turn.state is TurnState.RUNNING:
                raise Stopped
            self._write(turn)
            self._is_changing = any(call.state is CallState.RUNNING for call in _changes(turn))
            is_unknown = any(call.state is CallState.UNKNOWN for call in _changes(turn))
            if is_unknown or (self._is_halted and not self._is_changing):
                self.stop.stop()

    def _parked_on_unknown(self, turn: Turn) -> Outcome | None:
        for call in _changes(turn):
            if call.state in (CallState.RUNNING, CallState.UNKNOWN):
                turn.state = TurnState.STOPPED
                call = turn.update_call(call.cut_off()) if call.state is CallState.RUNNING else call
                return Outcome(RowState.UNKNOWN, call=call)
        return None

    def _stored_turn(self) -> Turn | None:
        turn, *later = self._store.chats.all_turns(self._chat_id) or [None]
        if turn:  # the user may have made its change in the chat meanwhile
            turn.earlier_changes = [call for other in later if other for call in _changes(other) if call.state.has_run]
        return turn

    def _new_turn(self) -> Turn:
        template = self._task.template
        message, files = template.fill(self.row.cells)
        return Turn(
            storable(message),
            self._chat_id,
            assistant=self._task.run.job.assistant,
            attachments=[Attachment(storable(file.name), storable(file.text)) for file in files],
            own_words=template.own_words if template.fields or self._task.run.job.files else None,
        )

    def _write(self, turn: Turn, outcome: Outcome | None = None) -> None:
        run = self._task.run
        title = f"{run.title}, row {self.row.number}" if run.path else run.title
        self._store.save(run.id, self.row, turn, title, outcome)


def _changes(turn: Turn) -> list[Call]:
    return [call for call in turn.tool_calls if call.effect.may_change and not call.reused]


def _caveats(turn: Turn) -> str:
    """What the values alone would hide."""
    last_of_tool = {call.name: call for call in _changes(turn) if call.state is not CallState.REJECTED}
    failed = [f"{call.name}: {call.error}" for call in last_of_tool.values() if call.error]
    cut = [
        f"The model read {file.characters_read:,} of the {len(file.text):,} characters of {file.name}."
        for file in turn.attachments
        if 0 < file.characters_read < len(file.text)
    ]
    return " ".join([*failed, *cut, *turn.notices])
