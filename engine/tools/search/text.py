"""Cutting messages and tools into searchable text, by rules that hold in any language."""

import functools
import re
import unicodedata
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

GRAM = 4
SHORT_WORD = 3  # bytes, as articles are
SHORTEST_PART = 4  # words
MESSAGE_EDGE = 500  # characters; a request stands before or after pasted text
MOST_PARTS = 12
USUAL_PART = 6  # words
SHORT_MESSAGE = 24  # words

_UNSPACED = "\u3040-\u9fff"  # Japanese and Chinese, where a word is about two characters
_CASE_CHANGE = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_RUN = re.compile(rf"\d+|[{_UNSPACED}]+|[^\W\d_{_UNSPACED}]+")
_WORD = re.compile(rf"[{_UNSPACED}]{{1,2}}|[^\s{_UNSPACED}]+")
_SENTENCE_END = re.compile(r"(?<=[.?!;؟।])\s+|(?<=[。？！；\n])")
LINK = re.compile(r"https?://\S*[\w/]")
_PAUSE = re.compile(r"(?<=[,:،]\s)|(?<=[，、])")


def spoken(name: str) -> str:
    """`getOrder_status` as "get Order status"."""
    return re.sub(r"[_.\-]+", " ", _CASE_CHANGE.sub(" ", name))


def schema_text(schema: Any) -> Iterator[str]:
    """The names, descriptions and choices in a JSON Schema, at any depth."""
    if not isinstance(schema, dict):
        return
    if description := schema.get("description"):
        yield str(description)
    if choices := schema.get("enum"):
        yield ", ".join(map(str, choices))
    for name, inner in (schema.get("properties") or {}).items():
        yield f"{spoken(name)}:"
        yield from schema_text(inner)
    for inner in schema.get("items"), *schema.get("anyOf", ()), *schema.get("$defs", {}).values():
        yield from schema_text(inner)


def words(text: str) -> list[str]:
    """Without case or accents. Chinese and Japanese give every pair of characters."""
    plain = unicodedata.normalize("NFKD", _CASE_CHANGE.sub(" ", text)).casefold()
    if not plain.isascii():
        plain = "".join(character for character in plain if not unicodedata.category(character).startswith("M"))
    return [word for run in _RUN.findall(plain) for word in (_windows(run, 2) if _is_unspaced(run) else [run])]


def telling_words(text: str) -> set[str]:
    return {word for word in words(text) if len(word.encode()) > SHORT_WORD}


def spells_out(message: str, *names: str) -> bool:
    """Any of them, as "Leo is ill, mark him absent" does `mark_absent`. A single word may be there by chance."""
    said = set(words(message))
    return any(len(wanted := set(words(name))) > 1 and wanted <= said for name in names)


def terms(text: str) -> list[str]:
    """Overlapping pieces of words, so that inflections, compounds and typos match with no stemmer."""
    return [term for word in words(text) for term in _pieces(word)]


@functools.lru_cache(maxsize=4096)
def _pieces(word: str) -> list[str]:
    return [word] if word.isdecimal() else _windows(f"<{word}>", GRAM)


def _windows(text: str, size: int) -> list[str]:
    return [text[at : at + size] for at in range(max(len(text) - size + 1, 1))]


def _is_unspaced(run: str) -> bool:
    return _UNSPACED[0] <= run[0] <= _UNSPACED[-1]


def parts(message: str) -> list[str]:
    """The whole message, then each stretch of it that may be a request of its own."""
    if len(message) > 2 * MESSAGE_EDGE:
        message = f"{message[:MESSAGE_EDGE]}\n{message[-MESSAGE_EDGE:]}"
    message = LINK.sub("web page URL", message)  # its own letters would match tools by chance
    found = [clause for sentence in sentences(message) for clause in _clauses(sentence)]
    if length(message) <= SHORT_MESSAGE:
        # Requests are often joined by bare conjunctions. Cuts at even steps land near enough to them.
        found += [stretch for clause in found for stretch in _even_stretches(clause)]
    if len(found) > MOST_PARTS:
        found = found[: MOST_PARTS // 2] + found[-MOST_PARTS // 2 :]
    return list(dict.fromkeys(part.strip() for part in (message, *found)))


def sentences(text: str) -> list[str]:
    return [sentence for sentence in _SENTENCE_END.split(text) if sentence.strip()]


def length(text: str) -> int:
    """In words."""
    return len(_WORD.findall(text))


def _clauses(sentence: str) -> list[str]:
    clauses: list[str] = []
    for stretch in _PAUSE.split(sentence):
        if clauses and min(length(clauses[-1]), length(stretch)) < SHORTEST_PART:
            clauses[-1] += stretch
        else:
            clauses.append(stretch)
    return [clause for clause in clauses if length(clause) > 1]


def _even_stretches(clause: str) -> list[str]:
    starts = [word.start() for word in _WORD.finditer(clause)]
    if len(starts) < 2 * SHORTEST_PART:
        return []
    count = max(2, round(len(starts) / USUAL_PART))
    cuts = [starts[len(starts) * step // count] for step in range(count)]
    return [clause[start:end] for start, end in pairwise([*cuts, len(clause)])]
