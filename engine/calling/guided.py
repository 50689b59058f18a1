"""The guided style: the model writes freely, and a call that it opens is constrained to the offered tools."""

import json
import math
import re
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import replace

from engine.backends.base import GenerationError, Message, Piece, Proposal, Request
from engine.calling.grammar import NO_TOOL, call_schema
from engine.calling.loose import parse_calls
from engine.calling.prompt import GuidedPrompt
from engine.calling.reply import ReplyReader
from engine.calling.style import Response, Sampling
from engine.calling.wording import neutralise, say
from engine.calling.writer import Writer
from engine.tools.toolkit import ChatToolKit
from engine.turn import Turn

UNLISTED_ODDS = 0.001  # of a token that the grammar allowed but the model had not thought of


class GuidedStyle:
    def __init__(self, writer: Writer, sampling: Sampling, instructions: str) -> None:
        self._writer, self._sampling, self._info = writer, sampling, writer.info
        self._prompt = GuidedPrompt(writer.info, instructions)
        self._constrains = self._info.can_open and self._info.can_constrain

    def messages(self, turns: Sequence[Turn]) -> tuple[Message, ...]:
        return self._prompt.messages(turns)

    def respond(self, turns: Sequence[Turn], offered: ChatToolKit) -> Response:
        messages = self.messages(turns)
        weighs = self._constrains and self._info.can_weigh and any(turn.tools_enabled for turn in turns)
        odds = self._writer.odds(Request(messages)) if weighs else {}
        if len(offered) and self.call_odds(odds) > self._sampling.call_odds:
            if calls := self._constrained_calls(messages, "", offered):
                return calls
            offered = ChatToolKit()
        return (yield from self._write_freely(turns, messages, self._first_word(odds), offered))

    def call_odds(self, odds: Mapping[str, float]) -> float:
        """Prose has many first words and a call has one, so the likeliest token alone would favour the call."""
        return sum(chance for token, chance in odds.items() if self._opens_call(token))

    def _opens_call(self, token: str) -> bool:
        family = self._info.family
        starts = (*family.markers, family.call_opening or '{"name"')
        return bool(token.strip()) and any(start.startswith(token.strip()) for start in starts)

    def _first_word(self, odds: Mapping[str, float]) -> str:
        """Where the model might open a call that is not wanted, its likeliest way to begin in words."""
        if self.call_odds(odds) < max(odds.values(), default=1) / 10:
            return ""
        return max((token for token in odds if token.strip().isalnum()), key=odds.__getitem__, default="")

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
                return self._whole(calls)
        calls = self._constrained_calls(messages, step.text, offered) if len(offered) else []
        return calls if calls or step.text.strip() else [Proposal(NO_TOOL, {})]

    def _constrained_calls(self, messages: tuple[Message, ...], prose: str, offered: ChatToolKit) -> list[Proposal]:
        family = self._info.family
        opening = neutralise(prose, self._info) + family.call_opening
        request = Request(messages, opening, call_schema(list(offered), family), weigh=self._info.can_weigh)
        pieces = list(self._writer.write(request))
        calls = self._whole(parse_calls("".join(piece.text for piece in pieces), ()))
        if not calls:
            raise GenerationError("The model began a call and did not finish it. Try again, or reword the message.")
        return [call for call in _with_certainty(calls, pieces) if call.name != NO_TOOL]

    def _whole(self, calls: list[Proposal]) -> list[Proposal]:
        if calls and self._writer.ending and self._writer.ending.cut_short:
            raise GenerationError(say("call_cut_short"))
        return calls


def _with_certainty(calls: list[Proposal], pieces: Sequence[Piece]) -> list[Proposal]:
    """Add the chance that the model gave to each argument's value."""
    text = "".join(piece.text for piece in pieces)
    chances = [1.0] * len(text)  # a token's chance stands at its last character
    end = 0
    for piece in pieces:
        end += len(piece.text)
        if piece.odds and piece.text.strip('{}[]",: \n'):
            chances[end - 1] = piece.odds.get(piece.text, UNLISTED_ODDS)
    weighed, end = [], 0
    for call in calls:
        certainty = {}
        end = text.find(f'"{call.name}"', end)
        for name in call.arguments if isinstance(call.arguments, dict) else ():
            if key := re.compile(rf'"{re.escape(name)}"\s*:\s*').search(text, end):
                end = json.JSONDecoder(strict=False).raw_decode(text, key.end())[1]
                certainty[name] = math.prod(chances[key.end() : end])
        weighed.append(replace(call, certainty=certainty))
    return weighed
