"""The guided style: the model writes freely, and a call that it opens is constrained to the offered tools."""

from collections.abc import Sequence
from contextlib import closing

from engine.backends.base import GenerationError, Message, Proposal, Request
from engine.calling.grammar import NO_TOOL, call_schema
from engine.calling.loose import parse_calls
from engine.calling.prompt import GuidedPrompt
from engine.calling.reply import ReplyReader
from engine.calling.style import Response, Sampling
from engine.calling.wording import neutralise, say
from engine.calling.writer import Writer
from engine.tools.toolkit import ChatToolKit
from engine.turn import Turn


class GuidedStyle:
    def __init__(self, writer: Writer, sampling: Sampling, instructions: str) -> None:
        self._writer, self._sampling, self._info = writer, sampling, writer.info
        self._prompt = GuidedPrompt(writer.info, instructions)

    def messages(self, turns: Sequence[Turn]) -> tuple[Message, ...]:
        return self._prompt.messages(turns)

    def respond(self, turns: Sequence[Turn], offered: ChatToolKit) -> Response:
        messages = self.messages(turns)
        constrain = self._info.can_open and self._info.can_constrain
        reader = ReplyReader(self._info.family.markers, [tool.name for tool in offered])
        request = Request(messages, temperature=self._sampling.temperature, top_p=self._sampling.top_p)
        with closing(self._writer.write(request)) as pieces:
            for piece in pieces:
                yield from reader.feed(piece.text)
                if reader.call_opened and constrain:
                    break
        if reader.call_opened and constrain:
            calls = self._constrained_calls(messages, turns[-1].steps[-1].text, offered)
        else:
            rest, calls = reader.finish()
            yield from rest
        if calls and self._writer.ending and self._writer.ending.cut_short:
            raise GenerationError(say("call_cut_short"))
        return calls

    def _constrained_calls(self, messages: tuple[Message, ...], prose: str, offered: ChatToolKit) -> list[Proposal]:
        family = self._info.family
        opening = neutralise(prose, self._info) + family.call_opening
        request = Request(messages, opening, call_schema(list(offered), family))
        text = "".join(piece.text for piece in self._writer.write(request))
        calls = parse_calls(text, ())
        return [call for call in calls if call.name != NO_TOOL] or calls[:1]
