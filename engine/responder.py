"""One step of a turn: offer tools, get the model's response, and vet the calls in it."""

from collections.abc import Generator, Iterator
from contextlib import closing

from engine.backends.base import GenerationError, PromptTooLong, Proposal
from engine.calling.agenda import Next, is_stuck, next_steps
from engine.calling.grounding import Evidence
from engine.calling.guided import GuidedStyle
from engine.calling.native import NativeStyle
from engine.calling.offer import begin_step, pick_tools, prepare_picking, was_only_conversation
from engine.calling.reply import is_looping
from engine.calling.style import Response, Sampling, Style, in_context
from engine.calling.thresholds import EVEN_ODDS, load_thresholds
from engine.calling.writer import Writer
from engine.context import ContextKeeper
from engine.events import (
    CallFinished,
    CallProposed,
    Event,
    ResponseEnded,
    ResponseStarted,
    TextDelta,
    ToolsOffered,
    Working,
    turn_notice,
)
from engine.settings import Settings
from engine.tools.source import ToolSource
from engine.tools.toolkit import ChatToolKit
from engine.turn import Step, Turn
from engine.vetting import vet

ATTEMPTS = 3  # at one response


def style_for(writer: Writer, settings: Settings, instructions: str, call_odds: float = EVEN_ODDS) -> Style:
    sampling = Sampling(settings.temperature, settings.top_p, call_odds)
    return (NativeStyle if writer.info.native else GuidedStyle)(writer, sampling, instructions)


class Responder:
    def __init__(
        self, turns: list[Turn], tools: ToolSource, writer: Writer, settings: Settings, instructions: str
    ) -> None:
        self._turns, self._turn, self._tools, self._writer = turns, turns[-1], tools, writer
        self._settings, self._instructions = settings, instructions
        self._thresholds = load_thresholds(writer.info.fingerprint)

    def step(self) -> Iterator[Event]:
        turns, turn, writer = self._turns, self._turn, self._writer
        enabled = self._tools.enabled()
        yield from prepare_picking(turn, enabled, self._settings, writer.stop)
        turn.tools_enabled, taken = len(enabled), len(turn.steps)
        try:
            yield Working("reading", writer.info.device)
            offered, style = yield from self._begin(enabled)
            step = turn.steps[-1]
            yield ToolsOffered(tuple(turn.offered), len(enabled))
            proposals = yield from self._respond(step, offered, style)
        except BaseException:
            turn.steps[taken:] = [begun for begun in turn.steps[taken:] if begun.text.strip()]
            raise
        if writer.ending:
            step.context_used = turn.timings.context_used = writer.ending.context_used
            turn.timings.context_length = writer.info.context_length
            if writer.ending.cut_short:
                yield turn_notice(turn, "The reply filled the model's context and was cut off. Ask it to go on.")
        if proposals and is_stuck(turn.steps[:-1]):
            yield turn_notice(turn, "The model kept asking for tools without an answer. Try a simpler request.")
            return
        # Made anew, since making room may have shortened what the model saw.
        step.calls = vet(proposals, turn, enabled, Evidence(turns, self._instructions, enabled))
        if step.calls and all(call.held for call in step.calls):
            step.context_used = 0  # it counts a response that the prompt leaves out
        if not any(earlier.calls for earlier in turns[-2:-1]) and was_only_conversation(turn, enabled):
            step.offered, step.signatures = [], {}  # with tools in view, a small model would talk about them
        for call in step.calls:
            yield CallProposed(call) if call.state.is_open else CallFinished(call)

    def _begin(self, enabled: ChatToolKit) -> Generator[Event, None, tuple[ChatToolKit, Style]]:
        """Add a step for the first thing on the agenda that the model would take up."""
        turns, turn, writer = self._turns, self._turn, self._writer
        evidence = Evidence(turns, self._instructions, enabled)
        for due in list(next_steps(turn, enabled, evidence)) if turn.steps else [Next("")]:
            offered = self._offer(due, enabled)
            step = begin_step(turns, offered, enabled)
            # Told to answer, a model that could have gone on by itself would stop short.
            if due.note and (due.call_odds or not (writer.info.native or writer.info.family.knows_results)):
                step.notes.append(due.note)
            step.opening = due.opening
            turn.steps.append(step)
            style = style_for(
                writer, self._settings, self._instructions, due.call_odds or self._thresholds.further_call
            )
            yield from ContextKeeper(turns, writer, style).fit()
            if due.tool is None or style.would_call(turns):
                break
            turn.steps.pop()
        return offered, style

    def _offer(self, due: Next, enabled: ChatToolKit) -> ChatToolKit:
        if due.must_answer:
            return ChatToolKit()
        # A native template puts the tools at the top, where any change spoils the whole cache.
        kept = in_context(self._turns) if self._writer.info.native else [self._turn]
        names = [name for turn in kept for name in turn.offered]
        if self._turn.steps:
            names += [*self._tools.pinned(), *([due.tool.name] if due.tool else [])]
        else:
            names += pick_tools(self._turns, enabled, self._tools.pinned(), self._instructions, self._thresholds)
        return enabled.select(name for name in names if name in enabled)

    def _respond(self, step: Step, offered: ChatToolKit, style: Style) -> Generator[Event, None, list[Proposal]]:
        writer = self._writer
        yield ResponseStarted()
        attempts = 0
        while True:
            try:
                proposals = yield from _recording(style.respond(self._turns, offered), self._turn)
                if not proposals and not step.text.strip():
                    raise GenerationError("The model gave an empty reply. Try again, or reword the message.")
                yield ResponseEnded(step.text)
                return proposals
            except PromptTooLong:
                yield from ContextKeeper(self._turns, writer, style).make_room()
            except GenerationError:
                attempts += 1
                if attempts == ATTEMPTS or step.text:  # text that was shown cannot be taken back
                    raise
                step.thinking = ""
                writer.stop.sleep(0.2 * attempts)
                writer.info = yield from writer.model.load(writer.stop, writer.priority)


def _recording(response: Response, turn: Turn) -> Generator[Event, None, list[Proposal]]:
    step = turn.steps[-1]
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
            if is_looping(step.text):
                yield turn_notice(turn, "The model kept repeating itself, so the reply was ended. Try rewording.")
                return []
