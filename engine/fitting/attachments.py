"""Fitting a message's files: whole if there is room, else as passages, or as notes on every part."""

from collections.abc import Generator, Iterator
from dataclasses import replace

from engine.calling.side_questions import phrase
from engine.calling.writer import Writer
from engine.events import Event, Working, turn_notice
from engine.fitting.notes import part_length, take_notes
from engine.fitting.passages import shorten
from engine.fitting.scope import needs_whole_file
from engine.fitting.tokens import SHORTEST_CUT, characters_in, estimate_tokens, share_out
from engine.turn import Attachment, Turn

FILES_SHARE = 0.55  # of the context, with the message and the instructions
NOTES_SHARE = 0.65  # of a file's room; passages get the rest
MAX_PARTS = 32  # read for one message


def fit_attachments(turn: Turn, writer: Writer, instructions: str) -> Iterator[Event]:
    if all(file.characters_read or not file.text for file in turn.attachments):
        return
    room = int(writer.info.context_length * FILES_SHARE) - estimate_tokens(instructions + turn.message)
    allowed = share_out([file.text for file in turn.attachments], room)
    too_long = sum(len(file.text) > characters for file, characters in zip(turn.attachments, allowed, strict=True))
    if too_long:
        yield Working("reading", writer.info.device)
    whole = bool(too_long) and room > 0 and needs_whole_file(turn.message, writer)
    for index, (file, characters) in enumerate(zip(turn.attachments, allowed, strict=True)):
        if file.characters_read:
            continue
        if len(file.text) <= characters:
            file = replace(file, characters_read=len(file.text))
        elif whole:
            file = yield from _read_in_parts(file, characters, MAX_PARTS // too_long or 1, turn, writer)
        else:
            file = _cut(file, turn, characters, for_detail=True)
        turn.attachments[index] = file


def shrink_attachments(turn: Turn) -> bool:
    """Take a third off each file that is still long. False if none is."""
    before = list(turn.attachments)
    for index, file in enumerate(before):
        shown = file.text if file.shown is None else file.shown
        if len(shown) <= 2 * SHORTEST_CUT:
            continue
        if file.was_read_in_parts:
            turn.attachments[index] = replace(file, shown=shorten(shown, "", len(shown) * 2 // 3))
        else:
            turn.attachments[index] = _cut(file, turn, len(shown) * 2 // 3)
    return turn.attachments != before


def _cut(file: Attachment, turn: Turn, characters: int, for_detail: bool = False) -> Attachment:
    passages = shorten(file.text, turn.message, characters, for_detail=for_detail)
    return replace(file, shown=passages, characters_read=len(passages))


def _read_in_parts(
    file: Attachment, characters: int, max_parts: int, turn: Turn, writer: Writer
) -> Generator[Event, None, Attachment]:
    text = file.text
    while len(text) > (most := max_parts * part_length(text, writer)):  # the marks for gaps make it denser
        text = shorten(file.text, turn.message, int(most * 0.95))
    if len(text) < len(file.text):
        yield turn_notice(
            turn,
            f"{file.name} is longer than the {max_parts} parts that the model reads of it, so the reply rests on "
            "samples from all over it. Split the file, or raise the context length in Settings.",
        )
    tokens = int(NOTES_SHARE * characters * 1000 / characters_in(file.text, 1000))
    notes = yield from take_notes(text, turn.message, tokens, writer, f"Reading {file.name}")
    passages = shorten(file.text, turn.message, int(characters * (1 - NOTES_SHARE)))
    return replace(file, shown=phrase("notes_on_file", notes=notes, passages=passages), characters_read=len(text))
