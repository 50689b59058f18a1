"""The exact prompt of each step, recorded as it is sent.

A prompt is a list of blocks, one for each message. A step keeps the blocks that are new, and for the rest, ranges
of the blocks of the step before it.
"""

import json
from collections.abc import Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from itertools import islice
from pathlib import Path
from typing import Any

from engine.backends.base import Message, Piece, Request
from engine.calling.writer import Writer
from engine.turn import Step, Turn

WHOLE_EVERY = 100  # steps, so that unpacking a prompt never goes far back
TOOLS = "[tools]\n"

Packed = list[str | tuple[int, int]]


@dataclass
class RecordingWriter(Writer):
    """Writes for the last of `turns`, and keeps each prompt in its step."""

    turns: Sequence[Turn] = ()
    chat_folder: Path | None = None  # where the backend may keep this chat's context
    _recorded: tuple[Step, tuple[Message, ...]] | None = field(default=None, init=False)

    def write(self, request: Request) -> Generator[Piece, None, None]:
        step = self.turns[-1].steps[-1]
        # A reply may be written in stages, of which the later ones only continue the first.
        if not (self._recorded and self._recorded[0] is step and self._recorded[1] == request.messages):
            self._recorded, step.sent = (step, request.messages), []
            base = _since_whole(self.turns)
            step.sent = _pack(_blocks(request), _unpack(base) if len(base) < WHOLE_EVERY else [])
        return super().write(request)

    def _generate(self, request: Request) -> Generator[Piece, None, None]:
        return super()._generate(replace(request, chat_folder=self.chat_folder))


def prompts_sent(turns: Sequence[Turn]) -> list[str]:
    """One for each step of the last turn, and after it those of the assistants that it asked."""
    blocks, prompts = _unpack(_since_whole(turns[:-1])), []
    for step in turns[-1].steps:
        blocks = _unpack([step.sent], blocks) if step.sent else blocks
        prompts.append("\n\n".join(blocks) if step.sent else "")
        prompts += [
            prompt for call in step.calls if call.inner and not call.reused for prompt in prompts_sent([call.inner])
        ]
    return prompts


def tools_last_sent(turns: Sequence[Turn]) -> tuple[Mapping[str, Any], ...]:
    """In the native style they open the prompt, so a side question that left them out would lose the cache."""
    blocks = _unpack(_since_whole(turns))
    return tuple(json.loads(blocks[0].removeprefix(TOOLS))) if blocks and blocks[0].startswith(TOOLS) else ()


def _blocks(request: Request) -> list[str]:
    tools = [TOOLS + json.dumps(request.tools, ensure_ascii=False)] if request.tools else []
    opening = [Message("assistant", request.opening)] if request.opening else []
    return [*tools, *map(_block, [*request.messages, *opening])]


def _block(message: Message) -> str:
    calls = [json.dumps({"name": call.name, "arguments": call.arguments}, ensure_ascii=False) for call in message.calls]
    heading = f"{message.role} {message.tool_name}".strip()
    return "\n".join([f"[{heading}]", *filter(None, [message.content, *calls])]).encode(errors="replace").decode()


def _pack(blocks: list[str], before: list[str]) -> Packed:
    packed: Packed = []
    for kind, start, end, new_start, new_end in SequenceMatcher(None, before, blocks).get_opcodes():
        packed += [(start, end)] if kind == "equal" else blocks[new_start:new_end]
    return packed


def _unpack(prompts: Sequence[Packed], before: Sequence[str] = ()) -> list[str]:
    blocks = list(before)
    for packed in prompts:
        blocks = [block for part in packed for block in ([part] if isinstance(part, str) else blocks[slice(*part)])]
    return blocks


def _since_whole(turns: Sequence[Turn]) -> list[Packed]:
    """The recorded prompts from the last one that stands alone."""

    def backwards() -> Iterator[Packed]:
        for packed in (step.sent for turn in reversed(turns) for step in reversed(turn.steps) if step.sent):
            yield packed
            if all(isinstance(part, str) for part in packed):
                return

    return list(islice(backwards(), WHOLE_EVERY))[::-1]
