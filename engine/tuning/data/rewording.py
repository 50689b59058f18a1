"""Having a model put a generated request the way that people type."""

import re
from dataclasses import replace

from engine.backends.base import Message, Request
from engine.calling.side_questions import prose_answer
from engine.calling.writer import Writer
from engine.tools.search.text import words
from engine.tuning.data.lessons import Exchange, Lesson
from engine.tuning.data.phrasing import is_request
from engine.tuning.data.values import resource

MOST_TOKENS = 80
STEM = 6  # letters
_CONDITIONS = {"if", "below", "under", "less", "above", "over", "more", "higher", "lower", "not"}
_NAME = re.compile(r"(?<=[\w,] )[A-Z]\w+")
_DIGITS = re.compile(r"\d+")


def reworded(writer: Writer, lesson: Lesson) -> Lesson:
    """Only a first message that leads to a call: in any other, a new wording could change what is right."""
    first, prompt = lesson[0], resource("phrases")["rewording"]
    if not first.rounds:
        return lesson
    messages = [Message(writer.info.family.system_role, prompt["instruction"])]
    for plain, natural in prompt["samples"]:
        messages += [
            Message("user", prompt["task"].format(plain)),
            Message("assistant", f'{prompt["opening"]}{natural}"'),
        ]
    request = Request((*messages, Message("user", prompt["task"].format(first.message))), max_tokens=MOST_TOKENS)
    text = prose_answer(writer, request, prompt["opening"]).removeprefix(prompt["opening"]).strip('"“” ')
    is_whole = not (writer.ending and writer.ending.cut_short)
    return [replace(first, message=text), *lesson[1:]] if is_whole and is_faithful(text, first) else lesson


def is_faithful(text: str, exchange: Exchange) -> bool:
    """Whether it is still a request for the same things, with every value and no new one, on the same condition."""
    original, uses = exchange.message, exchange.uses
    before, after = _stems(original), _stems(text)
    values = [said.casefold() for use in uses for said in use.said.values()]
    cards = [card for card in (*(use.card for use in uses), exchange.tempting) if card]
    verbs = {verb for card in cards if card.changes for ask in card.asks for verb in _stems(ask.request.split()[0])}
    told = {stem for use in uses for field in use.card.tells(use.ask) for stem in _stems(field)}
    subjects = [_stems(card.tool.name) & before for card in cards]
    return (
        "\n" not in text
        and len(text) <= 2 * len(original) + 20
        and (is_request(text) or words(text)[:1] == words(original)[:1])
        and all(value in text.casefold() for value in values if value in original.casefold())
        and set(_DIGITS.findall(text)) == set(_DIGITS.findall(original))
        and _stems(" ".join(_NAME.findall(text))) <= before
        and (verbs | told) & before <= after
        and all(subject & after for subject in subjects if subject)
        and _CONDITIONS & before == _CONDITIONS & after
    )


def _stems(text: str) -> set[str]:
    return {word[:STEM] for word in words(text)}
