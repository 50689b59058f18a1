"""The loop that every front end shares: offer tools, let the model respond, run its calls, and go round again."""

import time
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from engine.backends.scheduler import Priority, Scheduler
from engine.calling.writer import Writer
from engine.conversation import Conversation
from engine.errors import ChainringError, Stopped
from engine.events import (
    ApprovalNeeded,
    CallFinished,
    Done,
    Event,
    Failed,
)
from engine.execution import Executor
from engine.responder import Responder
from engine.settings import Settings
from engine.stop import StopToken
from engine.tools.source import ToolSource
from engine.turn import Call, TurnState

Approver = Callable[[Call], bool | dict[str, Any] | None]
"""True runs the call, a dict runs it with those arguments, and anything else denies it."""


@dataclass(frozen=True)
class Chain:
    model: Scheduler
    tools: ToolSource
    settings: Settings
    instructions: str = ""
    priority: Priority = Priority.LIVE

    def run(self, conversation: Conversation, stop: StopToken) -> Generator[Event, None, None]:
        """Take the last turn from wherever it stands to its answer, or to a call that needs approval."""
        turn, started = conversation.last, time.perf_counter()
        turn.state, turn.error, turn.model = TurnState.RUNNING, "", self.model.name
        waiting = None
        try:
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
        turn, writer = conversation.last, None
        if turn.steps and not turn.steps[-1].calls:
            turn.steps.pop()  # a reply that was cut off is written again
        while not turn.steps or turn.steps[-1].calls:
            if waiting := (yield from Executor(conversation, self.tools, stop).settle()):
                return waiting
            if writer is None:
                info = yield from self.model.load(stop, self.priority)
                writer = Writer(self.model, info, stop, self.priority, turn.timings, started)
            yield from Responder(conversation.turns, self.tools, writer, self.settings, self.instructions).step()
            conversation.save()
        return None
