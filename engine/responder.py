"""One step of a turn: offer tools, get the model's response, and vet the calls in it."""

from collections.abc import Generator, Iterator
from contextlib import closing

from engine.backends.base import GenerationError, PromptTooLong, Proposal
from engine.calling.guided import GuidedStyle
from engine.calling.native import NativeStyle
from engine.calling.offer import begin_step, pick_tools
from engine.calling.style import Response, Sampling, Style
from engine.calling.wording import say
from engine.calling.writer import Writer
from engine.context import ContextKeeper
from engine.events import (
    CallFinished,
    CallProposed,
    Event,
    Notice,
    ResponseEnded,
    ResponseStarted,
    TextDelta,
    ToolsOffered,
    Working,
)
from engine.settings import Settings
from engine.tools.source import ToolSource
from engine.tools.toolkit import ChatToolKit
from engine.turn import CallState, Step, Turn
from engine.vetting import vet

MAX_STEPS = 12  # responses of the model in one turn
MAX_FRUITLESS_STEPS = 3  # in a row, in which no call gave anything new
ATTEMPTS = 3  # at one response


def style_for(writer: Writer, settings: Settings, instructions: str) -> Style:
    sampling = Sampling(settings.temperature, settings.top_p)
    return (NativeStyle if writer.info.native else GuidedStyle)(writer, sampling, instructions)


class Responder:
    def __init__(
        self, turns: list[Turn], tools: ToolSource, writer: Writer, settings: Settings, instructions: str
    ) -> None:
        self._turns, self._turn, self._tools, self._writer = turns, turns[-1], tools, writer
        self._style = style_for(writer, settings, instructions)

    def step(self) -> Iterator[Event]:
        turns, turn, writer = self._turns, self._turn, self._writer
        enabled = self._tools.enabled()
        must_answer = _out_of_steps(turn)
        offered = ChatToolKit() if must_answer else pick_tools(turns, enabled, self._tools.pinned(), writer.info.native)
        step = begin_step(turns, offered, enabled)
        step.notes += [say("answer_now")] if must_answer else []
        turn.tools_enabled = len(enabled)
        turn.steps.append(step)
        try:
            yield ToolsOffered(tuple(turn.offered), len(enabled))
            proposals = yield from self._respond(step, offered)
        except BaseException:
            if not step.text.strip():
                turn.steps.pop()
            raise
        if writer.ending:
            step.context_used = turn.timings.context_used = writer.ending.context_used
            turn.timings.context_length = writer.info.context_length
            if writer.ending.cut_short:
                yield turn_notice(turn, "The reply filled the model's context and was cut off. Ask it to go on.")
        if must_answer and proposals:
            yield turn_notice(turn, "The model kept asking for tools without an answer. Try a simpler request.")
            return
        step.calls = [vet(proposal, turns, enabled) for proposal in proposals]
        for call in step.calls:
            yield CallProposed(call) if call.state.is_open else CallFinished(call)

    def _respond(self, step: Step, offered: ChatToolKit) -> Generator[Event, None, list[Proposal]]:
        writer = self._writer
        context = ContextKeeper(self._turns, writer, self._style)
        yield from context.fit()
        yield Working("reading", writer.info.device)
        yield ResponseStarted()
        attempts = 0
        while True:
            try:
                proposals = yield from _recording(self._style.respond(self._turns, offered), step)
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
                writer.info = yield from writer.model.load(writer.stop, writer.priority)


def _recording(response: Response, step: Step) -> Response:
    with closing(response):
        while True:
            try:
                delta = next(response)
            except StopIteration as end:
                proposals: list[Proposal] = end.value
                return proposals
            if isinstance(delta, TextDelta):
                step.text += delta.text
            else:
                step.thinking += delta.text
            yield delta


def _out_of_steps(turn: Turn) -> bool:
    recent = turn.steps[-MAX_FRUITLESS_STEPS:]
    fruitless = not any(call.state is CallState.DONE and not call.reused for step in recent for call in step.calls)
    return len(turn.steps) >= MAX_STEPS - 1 or (len(recent) == MAX_FRUITLESS_STEPS and fruitless)


def turn_notice(turn: Turn, text: str) -> Notice:
    turn.notices.append(text)
    return Notice(text)
