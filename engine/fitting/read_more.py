"""The tool with which the model reads what was left out of a result or a file."""

import json
from collections.abc import Sequence
from functools import partial

from engine.calling.side_questions import phrase
from engine.calling.style import in_context
from engine.fitting.passages import excerpt
from engine.fitting.tokens import share_out
from engine.tools.effect import Effect
from engine.tools.tool import ChatTool
from engine.turn import Turn

READ_MORE = "read_more"
READING_SHARE = 0.2  # of the context
MOST_SEARCHED = 4  # texts in one call


def read_more_tools(turns: Sequence[Turn], context_length: int) -> list[ChatTool]:
    """The tool, once there is something to read with it."""
    if not _cut_texts(turns):
        return []
    properties = {
        "words": {"type": "string", "description": phrase("read_more_words")},
        "position": {"type": "integer", "description": phrase("read_more_position")},
        "name": {"type": "string", "description": phrase("read_more_name")},
    }
    schema = {
        "name": READ_MORE,
        "description": phrase("read_more"),
        "parameters": {"type": "object", "properties": properties},
    }
    return [ChatTool.from_schema(schema, partial(_read, turns, context_length), effect=Effect.READS)]


def _read(turns: Sequence[Turn], context_length: int, words: str = "", position: int = 0, name: str = "") -> str:
    texts = _cut_texts(turns)
    named = [(label, text) for label, text in texts if name.casefold() in label.casefold()] or texts
    wanted = position or words.strip() or 0
    chosen = named[-1:] if isinstance(wanted, int) else named[-MOST_SEARCHED:]
    room = int((turns[-1].timings.context_length or context_length) * READING_SHARE)
    allowed = share_out([text for _, text in chosen], room)
    return "\n\n".join(
        (f"{label:.200}:\n" if len(texts) > 1 else "") + excerpt(text, wanted, characters)
        for (label, text), characters in zip(chosen, allowed, strict=True)
    )


def _cut_texts(turns: Sequence[Turn]) -> list[tuple[str, str]]:
    """Each with a label, oldest first. A file stays within reach after its message has been compacted away."""
    seen = {turn.id for turn in in_context(turns)}
    texts = []
    for turn in (turn for turn in turns if turn.steps or turn.id in seen):
        texts += [(file.name, file.text) for file in turn.attachments if file.shown is not None or turn.id not in seen]
        if turn.id in seen:
            texts += [
                (f"{call.name} {json.dumps(call.arguments, ensure_ascii=False)}", call.outcome)
                for call in turn.calls
                if call.shortened is not None and call.name != READ_MORE
            ]
    return texts
