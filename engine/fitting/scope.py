"""Whether a request needs a whole file. The model judges, so that no language is favoured."""

import math
from statistics import mean

from engine.backends.base import Message, PromptTooLong, Request
from engine.calling.side_questions import prose_answer
from engine.calling.wording import neutralise
from engine.calling.writer import Writer
from engine.fitting.passages import shorten
from resources import read_toml

LONGEST_REQUEST = 600  # characters
WHOLE_FROM = 0.4  # of the way from the known details to the known summaries: reading too much only costs time


def needs_whole_file(message: str, writer: Writer) -> bool:
    """In doubt it does: the whole file answers any request, while passages cannot give a summary."""
    scope = read_toml("prompts/chats")["scope"]
    if not message.strip():
        return True
    try:
        if not writer.info.can_weigh:
            return not prose_answer(writer, _question(message, writer)).startswith(scope["detail"])
        # A small model's odds rank well but are off in scale, so known requests set the line.
        wholes, details = ([_leaning(known, writer) for known in scope[key]] for key in ("known_whole", "known_detail"))
        line = mean(details) + WHOLE_FROM * (mean(wholes) - mean(details))
        return not (max(details) < line < min(wholes) and _leaning(message, writer) < line)
    except PromptTooLong:
        return True


def _leaning(message: str, writer: Writer) -> float:
    """The log-odds of the whole file against a detail."""
    odds, scope = writer.odds(_question(message, writer)), read_toml("prompts/chats")["scope"]
    whole, detail = (
        sum(chance for token, chance in odds.items() if token.strip() == scope[key]) + 1e-6
        for key in ("whole", "detail")
    )
    return math.log(whole / detail)


def _question(message: str, writer: Writer) -> Request:
    scope = read_toml("prompts/chats")["scope"]
    messages = [Message(writer.info.family.system_role, scope["system"].strip())]
    for request, answer in scope["examples"]:
        messages += [Message("user", request), Message("assistant", answer)]
    asked = neutralise(shorten(message, "", LONGEST_REQUEST), writer.info)
    return Request((*messages, Message("user", asked)), max_tokens=2)
