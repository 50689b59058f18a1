"""Turning a plain request into a message as someone might type it."""

import re
from collections.abc import Sequence

from engine.tuning.data.cards import capitalised
from engine.tuning.data.values import Dice, resource

_QUESTION = re.compile(r"(?i)(wh\w+|how|is|are|do|does|did|can|could|will|has|have|any|am|was|should)\b")
_DOUBLED = re.compile(
    r"\b(for|by|from|to|until|about|meant|of|on|after) on(?= \d| [A-Z][a-z]+day| [A-Z][a-z]+ \d)|\b(the) the\b"
)
_SHORT_WORD = 6  # letters; a slip in a shorter word makes another word


def is_order(request: str) -> bool:
    verbs = resource("phrases")
    return request.partition(" ")[0] in f"{verbs['reading_verbs']} {verbs['changing_verbs']}".split()


def is_request(text: str) -> bool:
    """As opposed to an answer. "Order 12 is late" opens like an order, so a bare one may not go on with "is"."""
    plain = text.lower()
    is_bare_order = is_order(plain) and not re.search(r" (is|are|was) ", plain)
    return is_bare_order or bool(_QUESTION.match(plain) or re.match(r"(please|i need|i want|i'd like) ", plain))


def joined(requests: Sequence[str], dice: Dice) -> str:
    if len(requests) > 2:
        return dice.phrase("three_parts", a=requests[0], b=requests[1], c=requests[2])
    return dice.phrase("two_parts", a=requests[0], b=requests[1], end="?" if _QUESTION.match(requests[0]) else ".")


def typed(request: str, dice: Dice, keep: str = "", framed: bool = True) -> str:
    """No word that is in `keep` gets a typo."""
    text = _DOUBLED.sub(lambda found: found[1] or found[2], request)
    is_english = text.isascii()
    if framed and is_english and is_order(text) and dice.chance(0.4):
        text = dice.phrase("order", request=text)
    end = "?" if _QUESTION.match(re.split(r"[.?] ", text)[-1]) else "."
    if framed and is_english and dice.chance(0.2):
        text = dice.phrase("aside", request=text, end=end)
        end = end if text.endswith(request[-3:]) else "."
    if dice.chance(0.1):
        text = _with_typo(text, keep.lower(), dice)
    if dice.chance(0.5):
        text = re.sub(r"(?<=[.?!] )[a-z]+\b(?![@.])", lambda word: word[0].capitalize(), capitalised(text))
        return text if text.endswith((".", "?", "!")) else text + end
    if dice.chance(0.4):
        text = re.sub(r"\b(?:I|[A-Z][a-z]+)\b(?![-_.]\w)", lambda word: word[0].lower(), text).replace("t's ", "ts ")
    return text + ("?" if end == "?" and text[-1] not in ".?!" and dice.chance(0.4) else "")


def _with_typo(text: str, keep: str, dice: Dice) -> str:
    words = [word for word in re.finditer(rf"\b[a-z]{{{_SHORT_WORD},}}\b", text) if word[0] not in keep]
    if not words:
        return text
    word = dice.choice(words)
    at = dice.randrange(word.start() + 2, word.end() - 1)
    return text[:at] + dice.choice([text[at + 1], text[at + 1] + text[at]]) + text[at + 2 :]
