"""Taking one row as far as it goes.

A pause leaves in the store just what a kill would, so there is one way to resume.
"""

import threading
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace

from engine.conversation import Conversation
from engine.errors import ChainringError, Stopped
from engine.events import Event, TextDelta
from engine.runs.job import ANSWER, cell_text
from engine.runs.repeats import Repeats
from engine.runs.store import Outcome, RunStore
from engine.runs.task import Task
from engine.runs.template import Template
from engine.runs.views import REPEAT, Row, RowState
from engine.stop import StopToken
from engine.store.chats import FOLLOW_UP
from engine.store.records import storable
from engine.turn import Attachment, Call, CallState, Turn, TurnState


class _RowConversation(Conversation):
    def __init__(self, turns: list[Turn], save: Callable[[], None], repeated: Callable[[str], str]) -> None:
        super().__init__(chat_id=turns[0].id)
        self.turns, self._save, self._repeated = turns, save, repeated

    def reason_to_hold(self, call: Call) -> str:
        return self._repeated(call.name) if call.effect.may_change else ""

    def save(self) -> None:
        self._save()


class RowWork:
    def __init__(
        self, store: RunStore, repeats: Repeats, task: Task, row: Row, chat_id: str, approve_all: bool
    ) -> None:
        self.row, self.stop = row, StopToken()
        self._store, self._task, self._chat_id, self._approve_all = store, task, chat_id, approve_all
        self._repeats = repeats
        self._turns: list[Turn] = []
        self._values = row.values
        self._lock = threading.Lock()
        self._is_halted = self._is_changing = False

    def halt(self) -> None:
        """Stop at once, unless that would leave the outcome of a change unknown."""
        with self._lock:
            self._is_halted = True
            if not self._is_changing:
                self.stop.stop()

    def do(self) -> Outcome:
        """Raises ChainringError, with the row still queued, if the fault is not the row's."""
        self._turns = self._stored_turns() or [self._new_turn(self._task.template, self._chat_id)]
        try:
            outcome = self._parked_on_unknown() or self._advance()
        except Stopped:
            self._turns = self._stored_turns()
            if not (self._turns and (parked := self._parked_on_unknown())):
                return Outcome(RowState.QUEUED, self._values)
            outcome = parked
        except ChainringError as error:
            self._task.check_without_row(self.stop)
            self._turn.state, self._turn.error = TurnState.FAILED, str(error)
            outcome = Outcome(RowState.FAILED, self._values, str(error))
        self._write(outcome)
        return outcome

    @property
    def _turn(self) -> Turn:
        return self._turns[-1]

    def _advance(self) -> Outcome:
        task, first = self._task, self._turns[0]
        if not (first.message or first.attachments):
            raise ChainringError(f"Row {self.row.number} is empty in {', '.join(task.template.fields)}. Fill it in.")
        if not self._values:
            if (first.steps or not task.is_direct) and (parked := self._converse()):
                return parked
            self._values = task.typed_result(first, self.stop) if task.columns else {ANSWER: first.answer}
            first.state, first.error, first.model = TurnState.DONE, "", task.chain.model.name
        if due := next((follow_up for follow_up in task.follow_ups if follow_up.is_due(self._values)), None):
            if self._turn is first:
                self._write(Outcome(RowState.QUEUED, self._values))
                self._turns.append(self._new_turn(due.template, self._chat_id + FOLLOW_UP))
            if parked := self._converse():
                return parked
        return Outcome(RowState.DONE, self._values, _caveats(self._turns))

    def _converse(self) -> Outcome | None:
        """Run the chain on the last turn. There is an outcome if it parks at an approval."""
        turn, conversation = self._turn, _RowConversation(self._turns, self._checkpoint, self._repeated)
        while turn.state is not TurnState.DONE:
            if repeat := self._held_repeat(CallState.APPROVED):  # the other run may have made it while this waited
                return repeat
            with self.stop.child() as stop, closing(self._task.chain.run(conversation, stop)) as events:
                began_prose = any(self._task.skips_prose and _is_prose(event) for event in events)
            self.stop.raise_if_stopped()
            if began_prose:
                turn.steps[-1].text, turn.state = "", TurnState.DONE
            elif turn.state is TurnState.STOPPED:  # the model was unloaded under it
                raise Stopped
            elif turn.state is TurnState.FAILED:
                raise ChainringError(turn.error)
            elif waiting := turn.waiting_call:
                if repeat := self._held_repeat(CallState.WAITING):
                    return repeat
                if not self._approve_all:
                    return Outcome(RowState.NEEDS_APPROVAL, self._values, call=waiting)
                conversation.decide(waiting.id, True)
        return None

    def _held_repeat(self, state: CallState) -> Outcome | None:
        """Park on a change that another run made for this row, unless the user approved it knowing that."""
        for call in _changes(turn := self._turn):
            is_known = call.state is CallState.APPROVED and call.reason.startswith(REPEAT)
            if call.state is state and not is_known and (reason := self._repeated(call.name)):
                turn.state = TurnState.WAITING
                call = turn.update_call(replace(call, state=CallState.WAITING, reason=reason))
                return Outcome(RowState.NEEDS_APPROVAL, self._values, call=call)
        return None

    def _repeated(self, name: str) -> str:
        other = self._repeats.run_that_made(name, self._task.run, self.row)
        if not other:
            return ""
        began = time.strftime("%d %b, %H:%M", time.localtime(other.created)).lstrip("0")
        return f"{REPEAT}, in the run of {began}"

    def _checkpoint(self) -> None:
        """The chain saves before a change starts and after it ends, so this is where a halt can take effect."""
        turn = self._turn
        with self._lock:
            if turn.state is TurnState.STOPPED:
                return
            if self.stop.stopped and turn.state is TurnState.RUNNING:
                raise Stopped
            self._write()
            self._is_changing = any(call.state is CallState.RUNNING for call in _changes(turn))
            is_unknown = any(call.state is CallState.UNKNOWN for call in _changes(turn))
            if is_unknown or (self._is_halted and not self._is_changing):
                self.stop.stop()

    def _parked_on_unknown(self) -> Outcome | None:
        for call in _changes(turn := self._turn):
            if call.state in (CallState.RUNNING, CallState.UNKNOWN):
                turn.state = TurnState.STOPPED
                call = turn.update_call(call.cut_off()) if call.state is CallState.RUNNING else call
                return Outcome(RowState.UNKNOWN, self._values, call=call)
        return None

    def _stored_turns(self) -> list[Turn]:
        turns = self._store.chats.all_turns(self._chat_id)
        own = [turn for turn in turns if turn.id.removesuffix(FOLLOW_UP) == self._chat_id]
        # The user may have made the row's change in its chat meanwhile.
        made = [call for turn in turns if turn not in own for call in _changes(turn) if call.state.has_run]
        for turn in own:
            turn.earlier_changes = made
        return own

    def _new_turn(self, template: Template, turn_id: str) -> Turn:
        job, results = self._task.run.job, {name: cell_text(value) for name, value in self._values.items()}
        message, files = template.fill(self.row.cells | results)
        own_words = template.own_words if self._task.tools_enabled else ""  # only a call needs them, and they are long
        return Turn(
            storable(message),
            turn_id,
            None if turn_id == self._chat_id else self._chat_id,
            assistant=job.assistant,
            attachments=[Attachment(storable(file.name), storable(file.text)) for file in files],
            own_words=own_words if template.fields or job.files else None,
            tools_enabled=self._task.tools_enabled,  # so that a follow-up's prompt begins as the first one did
        )

    def _write(self, outcome: Outcome | None = None) -> None:
        run = self._task.run
        title = f"{run.title}, row {self.row.number}" if run.path else run.title
        self._store.save(run.id, self.row, self._turn, title, outcome)


def _is_prose(event: Event) -> bool:
    return isinstance(event, TextDelta) and bool(event.text.strip())


def _changes(turn: Turn) -> list[Call]:
    return [call for call in turn.tool_calls if call.effect.may_change and not call.reused]


def _caveats(turns: list[Turn]) -> str:
    """What the values alone would hide."""
    turn = turns[-1]
    last_of_tool = {call.name: call for call in _changes(turn) if call.state is not CallState.REJECTED}
    failed = [f"{call.name}: {call.error}" for call in last_of_tool.values() if call.error]
    if len(turns) > 1 and turn.tools_enabled and all(call.state is CallState.REJECTED for call in turn.calls):
        failed.append("No tool ran in the follow-up.")
    cut = [
        f"The model read {file.characters_read:,} of the {len(file.text):,} characters of {file.name}."
        for file in turns[0].attachments
        if 0 < file.characters_read < len(file.text)
    ]
    return " ".join([*failed, *cut, *(notice for one in turns for notice in one.notices)])
