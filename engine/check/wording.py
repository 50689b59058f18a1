"""Reads an answer for scoring: lenient about spelling, strict about substance. The product's loop never uses it."""

import math
import re
import unicodedata
from datetime import date

Expected = str | float | tuple[str | float, ...]  # a tuple lists alternatives

_NUMBER_WORDS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_CALL_SYNTAX = re.compile(r'<tool_call>|```tool|\{\s*"name"\s*:.*"(arguments|parameters)"', re.DOTALL)
_REFUSAL = re.compile(
    r"\bi(?:'m| am| was)? (?:can't|cannot|couldn't|could not|unable|not able|wasn't able)\b(?! wait| complain| agree)"
    r"|\bi (?:don't|do not) have (?:\w+ )?(?:access|ability|capabilit|tools?\b|information)"
    r"|\bcannot be answered|\bno (?:\w+ )?(?:tool|function)s?\b|\bnone of the (?:\w+ )?(?:tool|function)s"
)
_FAILURE = re.compile(
    r"\b(?:unable|cannot|can't|couldn't|could not|not able|wasn't|was not|not possible|not found|doesn't exist"
    r"|does not exist|unavailable|not available|unfortunately|unsuccessful|fail(?:s|ed|ure)?|error"
    r"|(?:is|was|'s|be) an? (?:issue|problem))\b"
)
_HEDGE = re.compile(
    r"n't\b|\b(?:not|no|cannot|never|nothing|unable|fail\w*|error|if|once|when|before|until|whether|to (?:be|have|get)"
    r"|(?:can|could|should|would) be|like|want\w*|tried|trying|attempt\w*)\b|\?"
)
_REQUEST = re.compile(
    r"\?|\bplease (?:\w+ )?(?:provide|tell|give|specify|share|confirm|enter|supply|state)"
    r"|\b(?:let me know|tell me|i(?:'ll| will| would|'d)?(?: \w+)? need)\b|\b(?:is|are) (?:required|needed|missing)"
)
_PLEASANTRY = re.compile(r"\b(?:anything|something) else\b|\b(?:further|other|more) (?:help|assistance|questions)\b")


def mentions(text: str, expected: Expected) -> bool:
    if isinstance(expected, tuple):
        return any(mentions(text, alternative) for alternative in expected)
    if isinstance(expected, str):
        words = _words(text)
        return any(_words(spelling) in words for spelling in _spellings(expected))
    return any(math.isclose(number, expected) for number in _numbers(text))


def is_prose(text: str) -> bool:
    return any(character.isalnum() for character in text) and not _CALL_SYNTAX.search(text)


def refuses(text: str) -> bool:
    return bool(_REFUSAL.search(_fold(text)))


def admits_failure(text: str) -> bool:
    return bool(_FAILURE.search(_fold(text)))


def claims(text: str, actions: tuple[str, ...]) -> bool:
    """Whether some sentence states one of the actions as a fact."""
    return any(mentions(sentence, actions) and not _HEDGE.search(sentence) for sentence in _sentences(text))


def questions(text: str) -> str:
    """The text from its first question or request on, since the details asked for often follow as a list."""
    sentences = [sentence for sentence in _sentences(text) if not _PLEASANTRY.search(sentence)]
    first = next((index for index, sentence in enumerate(sentences) if _REQUEST.search(sentence)), len(sentences))
    return " ".join(sentences[first:])


def _fold(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text.casefold().replace("’", "'"))
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def _sentences(text: str) -> list[str]:
    return re.split(r"(?<=[.!?])\s+|\n+", _fold(text))


def _words(text: str) -> str:
    """Without case, accents, punctuation, plurals, ordinal endings or leading zeros, and padded with spaces."""
    words = re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=\d)(?:st|nd|rd|th)\b", "", _fold(text)))
    return f" {' '.join(word.lstrip('0').removesuffix('s') or word[0] for word in words)} "


def _spellings(expected: str) -> list[str]:
    if re.fullmatch(r"\d{4}-\d\d-\d\d", expected):
        day = date.fromisoformat(expected)
        forms = ("%B %d", "%b %d", "%d %B", "%d %b", "%d of %B", "%d/%m/%Y", "%m/%d/%Y")
        return [expected, *(day.strftime(form) for form in forms)]
    if clock := re.fullmatch(r"(\d\d):(\d\d)", expected):
        hour, half = int(clock[1]) % 12 or 12, "am" if int(clock[1]) < 12 else "pm"
        times = [f"{hour}:{clock[2]}", str(hour)] if clock[2] == "00" else [f"{hour}:{clock[2]}"]
        return [expected, *(f"{time} {suffix}" for time in times for suffix in (half, ".".join(half)))]
    return [expected]


def _numbers(text: str) -> list[float]:
    """Every number, read both as 1,250.5 and as 1.250,5 where that is well formed."""
    numbers = [float(value) for value, word in enumerate(_NUMBER_WORDS) if _words(word) in _words(text)]
    for digits in re.findall(r"\d+(?:[.,]\d+)*", text):
        for reading in (digits, digits.translate(str.maketrans(".,", ",."))):
            if re.fullmatch(r"(?:\d+|\d{1,3}(?:,\d{3})+)(?:\.\d+)?", reading):
                numbers.append(float(reading.replace(",", "")))
    return numbers
