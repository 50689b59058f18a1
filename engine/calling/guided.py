"""The guided style: the model writes freely, and a call that it opens is constrained to the offered tools."""

from collections.abc import Generator, Mapping, Sequence
from contextlib import closing, suppress
from itertools import takewhile

from engine.backends.base import GenerationError, Message, Piece, PromptTooLong, Proposal, Request
from engine.calling.certainty import with_certainty
from engine.calling.grammar import NO_TOOL, call_schema
from engine.calling.loose import calls_so_far, parse_calls
from engine.calling.prompt import GuidedPrompt
from engine.calling.reply import ReplyReader, is_looping
from engine.calling.style import Response, Sampling
from engine.calling.wording import neutralise, say
from engine.calling.writer import Writer
from engine.tools.toolkit import ChatToolKit
from engine.turn import Step, Turn

Proposals = Generator[Proposal, None, None]


class GuidedStyle:
    def __init__(self, writer: Writer, sampling: Sampling, instructions: str) -> None:
        self._writer, self._sampling, self._info = writer, sampling, writer.info
        self._prompt = GuidedPrompt(writer.info, instructions)
        self._constrains = self._info.can_open and self._info.can_constrain
        self._odds: dict[tuple[Message, ...], dict[str, float]] = {}

    def messages(self, turns: Sequence[Turn]) -> tuple[Message, ...]:
        return self._prompt.messages(turns)

    def would_call(self, turns: Sequence[Turn]) -> bool:
        with suppress(PromptTooLong, GenerationError):  # `respond` meets them again, and is retried
            if odds := self._first_odds(self.messages(turns)):
                return self.call_odds(odds) > self._sampling.call_odds
        return True

    def respond(self, turns: Sequence[Turn], offered: ChatToolKit) -> Response:
        messages = self.messages(turns)
        odds = self._first_odds(messages) if any(turn.tools_enabled for turn in turns) else {}
        if len(offered) and self.call_odds(odds) > self._sampling.call_odds:
            if (yield from _unless_just_ran(self._constrained_calls(messages, "", offered), turns[-1])):
                return
            offered = ChatToolKit()
        yield from self._write_freely(turns, messages, self._opening(odds, turns[-1].steps[-1]), offered)

    def call_odds(self, odds: Mapping[str, float]) -> float:
        """Prose has many first words and a call has one, so the likeliest token alone would favour the call."""
        return sum(chance for token, chance in odds.items() if self._opens_call(token))

    def _first_odds(self, messages: tuple[Message, ...]) -> dict[str, float]:
        if self._constrains and self._info.can_weigh and messages not in self._odds:
            self._odds[messages] = self._writer.odds(Request(messages))
        return self._odds.get(messages, {})

    def _opens_call(self, token: str) -> bool:
        family = self._info.family
        starts = (*family.markers, family.call_start)
        return bool(token.strip()) and any(start.startswith(token.strip()) for start in starts)

    def _opening(self, odds: Mapping[str, float], step: Step) -> str:
        """Where the model might open a call that is not wanted, the reply is begun for it in words."""
        if self.call_odds(odds) < max(odds.values(), default=1) / 10:
            return ""
        words = (token for token in odds if token.strip().isalnum())
        return step.opening or max(words, key=odds.__getitem__, default="")

    def _write_freely(
        self, turns: Sequence[Turn], messages: tuple[Message, ...], opening: str, offered: ChatToolKit
    ) -> Response:
        step = turns[-1].steps[-1]
        reader = ReplyReader(self._info.family.markers, turns[-1].offered)
        request = Request(messages, opening, temperature=self._sampling.temperature, top_p=self._sampling.top_p)
        yield from reader.feed(opening)
        with closing(self._writer.write(request)) as pieces:
            for piece in pieces:
                yield from reader.feed(piece.text)
                if reader.call_opened and self._constrains:
                    break
            else:
                rest, calls = reader.finish()
                yield from rest
                if calls:
                    self._refuse_if_cut_short()
                yield from calls
                return
        with closing(self._constrained_calls(messages, step.text, offered)) as proposals:
            if step.text.strip():
                yield from _unless_just_ran(proposals, turns[-1])
            else:
                yield next(proposals, Proposal(NO_TOOL, {}))
                yield from proposals

    def _constrained_calls(self, messages: tuple[Message, ...], prose: str, offered: ChatToolKit) -> Proposals:
        if not len(offered):
            return
        family = self._info.family
        opening = neutralise(prose, self._info) + family.call_opening
        request = Request(messages, opening, call_schema(list(offered), family), weigh=self._info.can_weigh)
        pieces: list[Piece] = []
        text, given = "", 0

        def weighed(calls: list[Proposal]) -> list[Proposal]:
            return [call for call in with_certainty(calls, pieces)[given:] if call.name != NO_TOOL]

        with closing(self._writer.write(request)) as written:
            for piece in written:
                pieces.append(piece)
                text += piece.text
                if is_looping(text):
                    break
                if "}" in piece.text and (calls := calls_so_far(text))[given:]:
                    yield from weighed(calls)
                    given = len(calls)
        self._refuse_if_cut_short()
        if not (calls := parse_calls(text, ())):
            raise GenerationError("The model began a call and did not finish it. Try again, or reword the message.")
        yield from weighed(calls)

    def _refuse_if_cut_short(self) -> None:
        if self._writer.ending and self._writer.ending.cut_short:
            raise GenerationError(say("call_cut_short"))


def _unless_just_ran(proposals: Proposals, turn: Turn) -> Generator[Proposal, None, bool]:
    """All of the calls, or none if each is a repeat. Returns whether any was passed on."""
    with closing(proposals):
        repeats = []
        for proposal in proposals:
            repeats.append(proposal)
            if not _just_ran(proposal, turn):
                yield from repeats
                yield from proposals
                return True
    return False


def _just_ran(proposal: Proposal, turn: Turn) -> bool:
    """Asking again for what it has just been given is a model's way of having nothing left to do."""
    latest = turn.steps[-2].calls if len(turn.steps) > 1 else []
    fresh_reads = takewhile(lambda call: not call.effect.may_change, reversed(turn.calls))
    return any(
        call.state.has_run and proposal == Proposal(call.name, call.arguments) for call in (*latest, *fresh_reads)
    )
