"""Cutting messages and tools into searchable text, by rules that hold in any language."""

import functools
import re
import unicodedata
from collections.abc import Iterator
from typing import Any

GRAM = 4
SHORTEST_PART = 4  # words
MESSAGE_EDGE = 500  # characters; a request stands before or after pasted text
MOST_PARTS = 12
FEW_CLAUSES = 3

_UNSPACED = "\u3040-\u9fff"  # Japanese and Chinese, where a word is about two characters
_CASE_CHANGE = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_RUN = re.compile(rf"\d+|[{_UNSPACED}]+|[^\W\d_{_UNSPACED}]+")
_WORD = re.compile(rf"[{_UNSPACED}]{{1,2}}|[^\s{_UNSPACED}]+")
_SENTENCE_END = re.compile(r"(?<=[.?!;؟।])\s+|(?<=[。？！；\n])")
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
    """Without case or accents. A run of Chinese or Japanese stays whole."""
    plain = unicodedata.normalize("NFKD", _CASE_CHANGE.sub(" ", text)).casefold()
    if not plain.isascii():
        plain = "".join(character for character in plain if not unicodedata.category(character).startswith("M"))
    return _RUN.findall(plain)


def terms(text: str) -> list[str]:
    """Overlapping pieces of words, so that inflections, compounds and typos match with no stemmer."""
    return [term for word in words(text) for term in _pieces(word)]


@functools.lru_cache(maxsize=4096)
def _pieces(word: str) -> list[str]:
    if word.isdecimal():
        return [word]
    marked, size = (word, 2) if re.match(f"[{_UNSPACED}]", word) else (f"<{word}>", GRAM)
    return [marked[at : at + size] for at in range(max(len(marked) - size + 1, 1))]


def parts(message: str) -> list[str]:
    """The whole message, then each stretch of it that may be a request of its own."""
    if len(message) > 2 * MESSAGE_EDGE:
        message = f"{message[:MESSAGE_EDGE]}\n{message[-MESSAGE_EDGE:]}"
    found = [clause for sentence in _SENTENCE_END.split(message) for clause in _clauses(sentence)]
    if len(found) <= FEW_CLAUSES:
        # Two requests are often joined by a bare conjunction. A cut in the middle lands near enough to it.
        found += [half for clause in found for half in _halves(clause)]
    if len(found) > MOST_PARTS:
        found = found[: MOST_PARTS // 2] + found[-MOST_PARTS // 2 :]
    return list(dict.fromkeys(part.strip() for part in (message, *found)))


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


def _halves(clause: str) -> list[str]:
    starts = [word.start() for word in _WORD.finditer(clause)]
    if len(starts) < 2 * SHORTEST_PART:
        return []
    middle = starts[len(starts) // 2]
    return [clause[:middle], clause[middle:]]
