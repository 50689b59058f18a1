"""Having a model put a generated request the way that people type."""

import re
from dataclasses import replace

from engine.backends.base import Message, Request
from engine.calling.writer import Writer
from engine.side_questions import prose_answer
from engine.tools.search.text import words
from engine.tuning.data.lessons import Exchange, Lesson
from engine.tuning.data.values import resource

MOST_TOKENS = 80
_DIGITS = re.compile(r"\d+")


def reworded(writer: Writer, lesson: Lesson) -> Lesson:
    """Only a first message that leads to a call: in any other, a new wording could change what is right."""
    first, prompt = lesson[0], resource("phrases")["rewording"]
    if not first.rounds:
        return lesson
    messages = [Message(writer.info.family.system_role, prompt["instruction"])]
    for plain, natural in prompt["samples"]:
        messages += [Message("user", plain), Message("assistant", natural)]
    request = Request((*messages, Message("user", first.message)), max_tokens=MOST_TOKENS)
    text = prose_answer(writer, request).strip('"“” ')
    is_whole = not (writer.ending and writer.ending.cut_short)
    return [replace(first, message=text), *lesson[1:]] if is_whole and is_faithful(text, first) else lesson


def is_faithful(text: str, exchange: Exchange) -> bool:
    """Whether it holds every value and no new number, and still asks for each change, on the same condition."""
    original = exchange.message
    changes = [card for card in (*(use.card for use in exchange.uses), exchange.tempting) if card and card.changes]
    opening_verbs = {verb for card in changes for ask in card.asks for verb in words(ask.request)[:1]}
    verbs = opening_verbs & set(words(original))
    conditions = {"if", "below", "under", "less", "above", "over", "more", "higher", "lower", "not"}
    values = [said.casefold() for use in exchange.uses for said in use.said.values()]
    return (
        "\n" not in text
        and len(original) / 3 <= len(text) <= 2 * len(original) + 20
        and all(value in text.casefold() for value in values if value in original.casefold())
        and set(_DIGITS.findall(text)) == set(_DIGITS.findall(original))
        and set(words(text)) & (verbs | conditions) == set(words(original)) & (verbs | conditions)
        and not re.match(r"(?i)(sure|sorry,|i'm sorry|i can|i've|i have|here|the .* (is|are) )", text)
    )
