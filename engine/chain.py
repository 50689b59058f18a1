"""The loop that every front end shares: offer tools, let the model respond, run its calls, and go round again."""

import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from engine.backends.base import GenerationError, PromptTooLong, Proposal
from engine.backends.scheduler import Priority, Scheduler
from engine.calling.guided import GuidedStyle
from engine.calling.native import NativeStyle
from engine.calling.offer import begin_step, pick_tools
from engine.calling.style import Sampling, Style
from engine.calling.wording import say
from engine.calling.writer import Writer
from engine.context import ContextKeeper
from engine.conversation import Conversation
from engine.errors import ChainringError, Stopped
from engine.events import (
    ApprovalNeeded,
    CallFinished,
    CallProposed,
    Done,
    Event,
    Failed,
    Notice,
    ResponseEnded,
    ResponseStarted,
    TextDelta,
    ToolsOffered,
    Working,
)
from engine.execution import Executor
from engine.settings import Settings
from engine.stop import StopToken
from engine.tools.source import ToolSource
from engine.tools.toolkit import ChatToolKit
from engine.turn import Call, CallState, Turn, TurnState
from engine.vetting import vet

MAX_STEPS = 12  # responses of the model in one turn
MAX_FRUITLESS_STEPS = 3  # in a row, in which no call gave anything new
ATTEMPTS = 3  # at one response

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
            yield from self._step(conversation, writer)
            conversation.save()
        return None

    def _step(self, conversation: Conversation, writer: Writer) -> Iterator[Event]:
        turns, turn = conversation.turns, conversation.last
        enabled = self.tools.enabled()
        must_answer = _out_of_steps(turn)
        offered = ChatToolKit() if must_answer else pick_tools(turns, enabled, self.tools.pinned(), writer.info.native)
        step = begin_step(turns, offered, enabled)
        step.notes += [say("answer_now")] if must_answer else []
        turn.tools_enabled = len(enabled)
        turn.steps.append(step)
        yield ToolsOffered(tuple(turn.offered), len(enabled))
        try:
            proposals = yield from self._respond(turns, offered, writer)
        finally:
            if not step.text.strip():
                turn.steps.pop()
        if not step.text.strip():
            turn.steps.append(step)
        if writer.ending:
            step.context_used = turn.timings.context_used = writer.ending.context_used
            turn.timings.context_length = writer.info.context_length
            if writer.ending.cut_short:
                yield _notice(turn, "The reply filled the model's context and was cut off. Ask it to go on.")
        if must_answer and proposals:
            yield _notice(turn, "The model kept asking for tools without an answer. Try a simpler request.")
            return
        step.calls = [vet(proposal, turns, enabled) for proposal in proposals]
        for call in step.calls:
            yield CallProposed(call) if call.state.is_open else CallFinished(call)

    def _respond(
        self, turns: list[Turn], offered: ChatToolKit, writer: Writer
    ) -> Generator[Event, None, list[Proposal]]:
        step, style = turns[-1].steps[-1], self._style(writer)
        context = ContextKeeper(turns, writer, style)
        yield from context.fit()
        yield Working("reading", writer.info.device)
        yield ResponseStarted()
        attempts = 0
        while True:
            try:
                response = style.respond(turns, offered)
                try:
                    while True:
                        delta = next(response)
                        if isinstance(delta, TextDelta):
                            step.text += delta.text
                        else:
                            step.thinking += delta.text
                        yield delta
                except StopIteration as end:
                    proposals: list[Proposal] = end.value
                finally:
                    response.close()
                if not proposals and not step.text.strip():
                    raise GenerationError("The model gave an empty reply. Try again, or reword the message.")
                yield ResponseEnded(step.text)
                return proposals
            except PromptTooLong:
                yield from context.make_room()
            except GenerationError:
                attempts += 1
                if attempts == ATTEMPTS or step.text:  # text that was shown cannot be taken back
                    raise
                writer.stop.sleep(0.2 * attempts)
                writer.info = yield from self.model.load(writer.stop, self.priority)

    def _style(self, writer: Writer) -> Style:
        sampling = Sampling(self.settings.temperature, self.settings.top_p)
        return (NativeStyle if writer.info.native else GuidedStyle)(writer, sampling, self.instructions)


def _out_of_steps(turn: Turn) -> bool:
    recent = turn.steps[-MAX_FRUITLESS_STEPS:]
    fruitless = not any(call.state is CallState.DONE and not call.reused for step in recent for call in step.calls)
    return len(turn.steps) >= MAX_STEPS - 1 or (len(recent) == MAX_FRUITLESS_STEPS and fruitless)


def _notice(turn: Turn, text: str) -> Notice:
    turn.notices.append(text)
    return Notice(text)
