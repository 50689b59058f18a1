"""The native style: the server renders the tools and parses the calls."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import Any

from engine.backends.base import GenerationError, Message, Proposal, Request
from engine.calling.reply import ReplyReader
from engine.calling.style import Response, Sampling, in_context
from engine.calling.wording import date_note, neutralise, say, shown_outcome
from engine.calling.writer import Writer
from engine.events import ThinkingDelta
from engine.tools.signature import signature
from engine.tools.toolkit import ChatToolKit
from engine.turn import Turn


class NativeStyle:
    def __init__(self, writer: Writer, sampling: Sampling, instructions: str) -> None:
        self._writer, self._sampling, self._instructions = writer, sampling, instructions

    def messages(self, turns: Sequence[Turn]) -> tuple[Message, ...]:
        parts = [say("native_system"), self._safe(self._instructions).strip(), date_note(in_context(turns)[0])]
        system = Message("system", "\n\n".join(filter(None, parts)))
        return (system, *(message for turn in in_context(turns) for message in self._turn(turn)))

    def would_call(self, turns: Sequence[Turn]) -> bool:
        return True

    def respond(self, turns: Sequence[Turn], offered: ChatToolKit) -> Response:
        # The server drops defaults, formats and nested references from a schema; the signature restates them.
        tools = tuple(
            {
                "type": "function",
                "function": {
                    "name": tool.name,
                    "description": self._safe(signature(tool)),
                    "parameters": self._safe_values(_without_booleans(tool.parameters)),
                },
            }
            for tool in offered
        )
        request = Request(
            self.messages(turns), tools=tools, temperature=self._sampling.temperature, top_p=self._sampling.top_p
        )
        reader = ReplyReader(self._writer.info.family.markers, turns[-1].offered)
        has_called = False
        with closing(self._writer.write(request)) as pieces:
            for piece in pieces:
                if piece.thinking:
                    yield ThinkingDelta(piece.thinking)
                yield from reader.feed(piece.text)
                yield from piece.calls
                has_called |= bool(piece.calls)
        rest, missed_by_server = reader.finish()
        yield from rest
        step = turns[-1].steps[-1]
        if not (has_called or missed_by_server or step.text.strip()):
            missed_by_server = reader.calls_in_thinking(step.thinking)
        if (has_called or missed_by_server) and self._writer.ending and self._writer.ending.cut_short:
            raise GenerationError(say("call_cut_short"))
        yield from missed_by_server

    def _turn(self, turn: Turn) -> Iterator[Message]:
        for index, step in enumerate(turn.steps):
            recap = [say("recap", recap=turn.recap)] if turn.recap else []
            if said := [*recap, *step.notes, turn.request] if index == 0 else step.notes:
                yield Message("user", self._safe("\n\n".join(said)))
            if step.text or step.calls:
                calls = tuple(Proposal(self._safe(call.name), self._safe_values(call.arguments)) for call in step.calls)
                yield Message("assistant", self._safe(step.text), calls)
            for call in step.calls:
                yield Message("tool", self._safe(shown_outcome(call)), tool_name=self._safe(call.name))

    def _safe(self, text: str) -> str:
        return neutralise(text, self._writer.info)

    def _safe_values(self, value: object) -> object:
        if isinstance(value, dict):
            return {self._safe(str(key)): self._safe_values(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self._safe_values(item) for item in value]
        return self._safe(value) if isinstance(value, str) else value


def _without_booleans(schema: Any) -> dict[str, Any]:
    """`true` is a valid schema, but one such property makes Ollama refuse the request, with every tool in it."""
    plain = dict(schema) if isinstance(schema, dict) else {}
    if "properties" in plain:
        plain["properties"] = {name: _without_booleans(part) for name, part in plain["properties"].items()}
    if "anyOf" in plain:
        plain["anyOf"] = [_without_booleans(part) for part in plain["anyOf"]]
    return plain
