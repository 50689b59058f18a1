"""Reading a text that is longer than the context: a part at a time, taking notes."""

import math
import re
from collections.abc import Generator
from itertools import pairwise

from engine.backends.base import Message, PromptTooLong, Request
from engine.calling.side_questions import phrase, prose_answer
from engine.calling.wording import neutralise
from engine.calling.writer import Writer
from engine.events import Event, Working
from engine.fitting.passages import shorten
from engine.fitting.tokens import SHORTEST_CUT, characters_in, clip, estimate_tokens

PART_SHARE = 0.6  # of the context
NOTE_SHARE = 0.1
SHORTEST_NOTE, LONGEST_NOTE = 100, 300  # tokens, for each of several parts
_BREAK = re.compile(r"(?<=[\n.!?。])\s*")


def part_length(text: str, writer: Writer) -> int:
    return characters_in(text, int(writer.info.context_length * PART_SHARE))


def take_notes(text: str, question: str, tokens: int, writer: Writer, doing: str) -> Generator[Event, None, str]:
    """Notes of at most `tokens` on all of the text. Notes that run longer are read in parts themselves."""
    longest = int(writer.info.context_length * NOTE_SHARE)
    question = clip(question, longest)
    while True:
        parts, notes = _split(text, math.ceil(len(text) / part_length(text, writer))), []
        each = tokens if len(parts) == 1 else min(max(tokens // len(parts), SHORTEST_NOTE), LONGEST_NOTE)
        for number, part in enumerate(parts, 1):
            yield Working("reading", writer.info.device, f"{doing}, part {number} of {len(parts)}")
            notes.append(_note(part, f"{number} of {len(parts)}", question, min(each, longest), writer))
        noted = "\n".join(notes)
        if estimate_tokens(noted) <= tokens or len(parts) == 1:
            return noted
        if len(noted) > len(text) * 0.9:  # another round would gain nothing
            return clip(noted, tokens)
        text, doing = noted, "Combining the notes"


def _note(part: str, place: str, question: str, tokens: int, writer: Writer) -> str:
    asked = neutralise(phrase("note", place=place, text=part, question=question), writer.info)
    messages = (Message(writer.info.family.system_role, phrase("note_system")), Message("user", asked))
    try:
        note = prose_answer(writer, Request(messages, max_tokens=tokens), phrase("note_opening"))
    except PromptTooLong:  # denser than the rest of the text
        if len(part) < SHORTEST_CUT:
            raise
        return "\n".join(_note(half, place, question, tokens // 2 + 1, writer) for half in _split(part, 2))
    return note or shorten(part, question, characters_in(part, tokens))


def _split(text: str, count: int) -> list[str]:
    """Even parts, each ending with its sentence or line if that is near."""
    reach = len(text) // max(count, 1) // 20
    even = (len(text) * number // count for number in range(1, count))
    cuts = [found.end() if (found := _BREAK.search(text, cut, cut + reach)) else cut for cut in even]
    return [text[start:end] for start, end in pairwise([0, *cuts, len(text)])]
