"""Putting a recap in the place of a chat's earlier turns. The turns themselves are kept."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import suppress

from engine.backends.base import PromptTooLong, Request
from engine.calling.side_questions import phrase, prose_answer
from engine.calling.style import Style, in_context
from engine.calling.wording import shown_outcome
from engine.calling.writer import Writer
from engine.events import Event, Working, turn_notice
from engine.fitting.notes import part_length, take_notes
from engine.fitting.passages import shorten
from engine.fitting.tokens import clip
from engine.sent import tools_last_sent
from engine.turn import Step, Turn

SUMMARY_SHARE, LONGEST_SUMMARY = 0.08, 400  # of the context, and in tokens
QUOTE_SHARE, LONGEST_QUOTE = 0.06, 600
SHORTEST_QUOTE = 25
MAX_PARTS = 4  # so that the wait does not grow with the history
DOING = "Summarising the earlier messages"
NOTICE = "This chat outgrew the model's context, so the model now sees a summary of the earlier messages."


def compact(
    turns: Sequence[Turn], writer: Writer, style: Style, tokens_in: Callable[[Sequence[Turn]], int]
) -> Iterator[Event]:
    yield Working("reading", writer.info.device, DOING)
    *earlier, turn = in_context(turns)
    length = writer.info.context_length
    tokens = min(int(length * SUMMARY_SHARE), LONGEST_SUMMARY)
    asking = [*earlier, Turn(phrase("summarise_chat"), steps=[Step()])]
    summary, left_out = "", 0
    if tokens_in(asking) + tokens <= length:
        with suppress(PromptTooLong):  # this extends the chat's own prompt, which the backend has cached
            request = Request(style.messages(asking), tools=tools_last_sent(earlier), max_tokens=tokens)
            summary = prose_answer(writer, request, phrase("summary_opening"))
    if not summary:  # as after a change to a model with a smaller context
        summary, left_out = yield from _summarise_in_parts(earlier, tokens, writer)

    # A small model's summary misses much, and "translate that" needs the very words.
    quote = min(int(length * QUOTE_SHARE), LONGEST_QUOTE)
    messages, answer = _users_words(turns[:-1], quote), clip(earlier[-1].answer, quote)
    turn.recap = phrase("recap", summary=summary, messages=messages, answer=answer)
    yield turn_notice(turn, NOTICE + (f" The oldest {2 * left_out:,} were too much to summarise." if left_out else ""))


def forget_recap(turn: Turn) -> None:
    """For a turn that got no reply: it is left out of later prompts, so it must not stand for the earlier ones."""
    turn.recap = None
    turn.notices = [notice for notice in turn.notices if not notice.startswith(NOTICE)]


def _summarise_in_parts(earlier: list[Turn], tokens: int, writer: Writer) -> Generator[Event, None, tuple[str, int]]:
    """The summary, and how many of the oldest turns it leaves out."""
    part = part_length("\n".join(map(_transcript, earlier[-10:])), writer)
    recap = shorten(earlier[0].recap or "", "", part // 2)
    room, kept = MAX_PARTS * part - len(recap), list[str]()
    for turn in reversed(earlier):
        text = shorten(_transcript(turn), turn.message, part)
        if (room := room - len(text) - 2) < 0:
            break
        kept.append(text)
    transcript = "\n\n".join([recap, *reversed(kept)]).strip()
    summary = yield from take_notes(transcript, phrase("summarise_parts"), tokens, writer, DOING)
    return summary, len(earlier) - len(kept)


def _transcript(turn: Turn) -> str:
    results = [f"{call.name}({call.arguments}): {shown_outcome(call)}" for call in turn.calls]
    return phrase("exchange", message="\n".join([turn.request, *results]), answer=turn.answer)


def _users_words(turns: Sequence[Turn], tokens: int) -> str:
    """The first message, which often sets the task, and as many of the latest as there is room for."""
    first, *later = [turn.message for turn in turns if turn.steps] or [""]
    quoted = [first, *later[-max(tokens // SHORTEST_QUOTE - 1, 1) :]]
    return "\n".join(f"- {clip(message, tokens // len(quoted))}" for message in quoted)
