"""The loop that every front end shares: offer tools, let the model respond, run its calls, and go round again."""

import time
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from engine.backends.llama.context_files import chat_folder
from engine.backends.scheduler import Priority, Scheduler
from engine.conversation import Conversation
from engine.errors import ChainringError, Stopped
from engine.events import ApprovalNeeded, CallFinished, Done, Event, Failed, turn_notice
from engine.execution.executor import Executor
from engine.fitting.attachments import fit_attachments
from engine.fitting.compaction import forget_recap
from engine.fitting.read_more import read_more_tools
from engine.fitting.results import fit_results
from engine.responder import Responder
from engine.sent import RecordingWriter
from engine.settings import Settings
from engine.stop import StopToken
from engine.store.chats import ChatStore
from engine.tools.source import ToolSource, WithExtraTools
from engine.turn import Call, Turn, TurnState

Approver = Callable[[Call], bool | dict[str, Any] | None]
"""True runs the call, a dict runs it with those arguments, and anything else denies it."""


@dataclass(frozen=True)
class Chain:
    """A model with its tools and instructions. It keeps no state: all of that is in the conversation."""

    model: Scheduler
    tools: ToolSource
    settings: Settings
    instructions: str = ""
    priority: Priority = Priority.LIVE
    notices: Sequence[str] = ()  # for the user, with every reply
    is_foreign: Callable[[str], bool] = lambda source: False  # whether someone else's program is behind a toolkit
    store: ChatStore | None = None  # only a chat that is in it may have its context kept on disk

    def tools_for(self, turns: Sequence[Turn]) -> ToolSource:
        return WithExtraTools(self.tools, partial(read_more_tools, turns, self.settings.context_length))

    def run(self, conversation: Conversation, stop: StopToken) -> Generator[Event, None, None]:
        """Take the last turn from wherever it stands to its answer, or to a call that needs approval."""
        turn, started = conversation.last, time.perf_counter()
        turn.state, turn.error, turn.model = TurnState.RUNNING, "", self.model.name
        waiting = None
        try:
            with self.model.taking_turn(self.priority):
                waiting = yield from self._advance(conversation, stop, started)
            turn.state = TurnState.WAITING if waiting else TurnState.DONE
        except Stopped:
            turn.abandon()
        except ChainringError as error:
            turn.state, turn.error = TurnState.FAILED, str(error)
        except BaseException:  # the caller closed the stream, or pressed Ctrl+C
            stop.stop()
            turn.abandon()
            raise
        finally:
            turn.timings.total_seconds += time.perf_counter() - started
            if not turn.steps:
                forget_recap(turn)
            try:
                conversation.save()
            except ChainringError as error:
                turn.state, turn.error = TurnState.FAILED, str(error)
        if turn.state is TurnState.FAILED:
            yield Failed(turn.error, turn)
        else:
            yield ApprovalNeeded(waiting) if waiting else Done(turn)

    def run_to_end(
        self, conversation: Conversation, stop: StopToken, approve: Approver
    ) -> Generator[Event, None, None]:
        """For a caller that can decide approvals on the spot."""
        while True:
            with closing(self.run(conversation, stop)) as events:
                for event in events:
                    yield event
            if not isinstance(event, ApprovalNeeded):
                return
            decision = approve(event.call)
            edited = decision if isinstance(decision, dict) else None
            conversation.decide(event.call.id, edited is not None or decision is True, edited)
            if edited is None and decision is not True:
                yield from (CallFinished(call) for call in conversation.last.calls if call.id == event.call.id)

    def _advance(
        self, conversation: Conversation, stop: StopToken, started: float
    ) -> Generator[Event, None, Call | None]:
        """The loop itself. Returns the call that waits for approval, or None once the model has answered."""
        turns, turn = conversation.turns, conversation.last
        yield from (turn_notice(turn, notice) for notice in self.notices if notice not in turn.notices)
        if turn.steps and not turn.steps[-1].calls:
            turn.steps.pop()  # a reply that was cut off is written again
        tools, writer = self.tools_for(turns), None
        executor = Executor(conversation, tools, stop)

        def begin_read(call: Call) -> Call:
            return executor.begin_read(self._with_origin(call))

        while not turn.steps or turn.steps[-1].calls:
            if waiting := (yield from executor.settle()):
                return waiting
            if writer is None:  # no sooner, so that a call just approved does not wait for the model to load
                writer = yield from self._load_writer(conversation, stop, started)
                yield from fit_attachments(turn, writer, self.instructions)
            yield from fit_results(turn, writer.info.context_length)
            yield from Responder(turns, tools, writer, self.settings, self.instructions, begin_read).step()
            for call in turn.steps[-1].calls:
                turn.update_call(self._with_origin(call))
            conversation.save()
        return None

    def _load_writer(
        self, conversation: Conversation, stop: StopToken, started: float
    ) -> Generator[Event, None, RecordingWriter]:
        folder = chat_folder(conversation.id) if self.store and self.store.chat(conversation.id) else None
        info = yield from self.model.load(stop, self.priority)
        timings, turns = conversation.last.timings, conversation.turns
        return RecordingWriter(self.model, info, stop, self.priority, timings, started, turns=turns, chat_folder=folder)

    def _with_origin(self, call: Call) -> Call:
        return replace(call, foreign=self.is_foreign(call.source))
