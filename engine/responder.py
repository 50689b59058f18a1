"""One step of a turn: offer tools, get the model's response, and vet the calls in it."""

from collections.abc import Callable, Generator, Iterator
from contextlib import closing

from engine.backends.base import GenerationError, PromptTooLong, Proposal
from engine.calling.agenda import Next, is_stuck, next_steps
from engine.calling.grammar import MAX_CALLS
from engine.calling.grounding import Evidence
from engine.calling.guided import GuidedStyle
from engine.calling.native import NativeStyle
from engine.calling.offer import WARY, begin_step, has_recent_file, pick_tools, prepare_picking, was_only_conversation
from engine.calling.reply import is_looping
from engine.calling.style import Response, Sampling, Style, in_context
from engine.calling.thresholds import EVEN_ODDS, Thresholds, load_thresholds
from engine.calling.vetting import vet
from engine.calling.writer import Writer
from engine.errors import ChainringError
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
from engine.fitting.keeper import ContextKeeper
from engine.recovery import Recovery
from engine.settings import Settings
from engine.tools.source import ToolSource
from engine.tools.toolkit import ChatToolKit
from engine.turn import Call, CallState, Turn


def style_for(writer: Writer, settings: Settings, instructions: str, call_odds: float = EVEN_ODDS) -> Style:
    sampling = Sampling(settings.temperature, settings.top_p, call_odds)
    return (NativeStyle if writer.info.native else GuidedStyle)(writer, sampling, instructions)


class Responder:
    """`begin_read` gets a call as soon as it is written, and returns it as running if it could start."""

    def __init__(
        self,
        turns: list[Turn],
        tools: ToolSource,
        writer: Writer,
        settings: Settings,
        instructions: str,
        begin_read: Callable[[Call], Call] = lambda call: call,
    ) -> None:
        self._turns, self._turn, self._tools, self._writer = turns, turns[-1], tools, writer
        self._settings, self._instructions, self._begin_read = settings, instructions, begin_read
        self._enabled = tools.enabled()
        self._thresholds = load_thresholds(writer.info.fingerprint)

    def step(self) -> Iterator[Event]:
        turns, turn, writer, enabled = self._turns, self._turn, self._writer, self._enabled
        yield from prepare_picking(turn, enabled, self._settings, writer.stop)
        turn.tools_enabled, taken = len(enabled), len(turn.steps)
        try:
            yield Working("reading", writer.info.device)
            offered, style = yield from self._begin()
            step = turn.steps[-1]
            yield ToolsOffered(tuple(turn.offered), len(enabled))
            step.calls = yield from self._respond(style, offered)
            yield ResponseEnded(step.text)
        except BaseException:
            turn.steps[taken:] = [begun for begun in turn.steps[taken:] if begun.text.strip() or begun.calls]
            raise
        if writer.ending:
            step.context_used = turn.timings.context_used = writer.ending.context_used
            turn.timings.context_length = writer.info.context_length
            if writer.ending.cut_short:
                yield turn_notice(turn, "The reply filled the model's context and was cut off. Ask it to go on.")
        if step.awaits or (step.calls and all(call.held for call in step.calls)):
            step.context_used = 0  # it counts a response that the prompt leaves out
        if not any(earlier.calls for earlier in turns[-2:-1]) and was_only_conversation(turn, enabled):
            step.offered, step.signatures = [], {}  # with tools in view, a small model would talk about them
        for call in step.calls:
            yield CallProposed(call) if call.state.is_open else CallFinished(call)

    def _begin(self) -> Generator[Event, None, tuple[ChatToolKit, Style]]:
        """Add a step for the first thing on the agenda that the model would take up."""
        turns, turn, writer, enabled = self._turns, self._turn, self._writer, self._enabled
        for due, offered in self._options():
            step = begin_step(turns, offered, enabled)
            # Told to answer, a model that could have gone on by itself would stop short.
            if due.note and (due.call_odds or not (writer.info.native or writer.info.family.knows_results)):
                step.notes.append(due.note)
            step.opening, step.awaits, step.about_file = due.opening, due.awaits, due.about_file
            turn.steps.append(step)
            style = style_for(
                writer, self._settings, self._instructions, due.call_odds or self._thresholds.further_call
            )
            yield from ContextKeeper(turns, writer, style).fit()
            if not (due.tool or due.about_file) or style.would_call(turns):
                break
            turn.steps.pop()
        return offered, style

    def _options(self) -> list[tuple[Next, ChatToolKit]]:
        agenda = next_steps(self._turns, self._enabled, self._evidence) if self._turn.steps else [Next("")]
        options = [(due, self._offer(due, self._thresholds)) for due in agenda]
        if not self._turn.steps and has_recent_file(self._turns):
            # Shown tools, a small model calls one for any question about a file, or says that the file cannot tell.
            ((due, usual),) = options
            if len(fewer := self._offer(due, WARY)) < len(usual):
                return [(Next("", about_file=True), usual), (due, fewer)]
        return options

    def _offer(self, due: Next, thresholds: Thresholds) -> ChatToolKit:
        if due.must_answer:
            return ChatToolKit()
        # A native template puts the tools at the top, where any change spoils the whole cache.
        kept = in_context(self._turns) if self._writer.info.native else [self._turn]
        names = [name for turn in kept for name in turn.offered]
        if self._turn.steps:
            names += [*self._tools.pinned(), *([due.tool.name] if due.tool else [])]
        else:
            names += pick_tools(self._turns, self._enabled, self._tools.pinned(), self._instructions, thresholds)
        return self._enabled.select(name for name in names if name in self._enabled)

    def _respond(self, style: Style, offered: ChatToolKit) -> Generator[Event, None, list[Call]]:
        writer, step = self._writer, self._turn.steps[-1]
        yield ResponseStarted()
        recovery = Recovery(writer, ContextKeeper(self._turns, writer, style))
        while True:
            try:
                with closing(style.respond(self._turns, offered)) as response:
                    return (yield from self._record(response))
            except PromptTooLong as error:
                yield from recovery.after(error)
            except ChainringError as error:
                if step.calls:  # reads that have begun; the model goes on from their results
                    return step.calls
                if step.text or not isinstance(error, GenerationError):  # text that was shown cannot be taken back
                    raise
                yield from recovery.after(error)
                step.thinking = ""

    def _record(self, response: Response) -> Generator[Event, None, list[Call]]:
        turn, step = self._turn, self._turn.steps[-1]
        calls: list[Call] = []
        for part in response:
            if isinstance(part, Proposal):
                if is_stuck(turn.steps[:-1]):
                    yield turn_notice(turn, "The model kept asking for tools without an answer. Try a simpler request.")
                    return []
                if not (call := vet(part, calls, turn, self._enabled, self._evidence)):
                    break  # a model that has begun to pad only goes on padding
                all_have_begun = len(calls) == len(step.calls)  # or this one must wait for its place
                calls.append(self._begin_read(call) if all_have_begun else call)
                if calls[-1].state is CallState.RUNNING:
                    step.calls.append(calls[-1])
                if len(calls) == MAX_CALLS:  # no grammar holds a native model to it
                    break
                continue
            if isinstance(part, TextDelta):
                step.text += part.text
            else:
                step.thinking += part.text
            yield part
            if is_looping(step.text):
                yield turn_notice(turn, "The model kept repeating itself, so the reply was ended. Try rewording.")
                return step.calls
        if not calls and not step.text.strip():
            raise GenerationError("The model gave an empty reply. Try again, or reword the message.")
        return calls

    @property
    def _evidence(self) -> Evidence:
        """Made anew each time, since making room may shorten what the model sees."""
        return Evidence(self._turns, self._instructions, self._enabled)
