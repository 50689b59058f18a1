"""What counts as a match. SQLite's own tokenizers lose `C++` and short Chinese words, so it is given these words."""

import re
import unicodedata
from functools import cache

MAX_QUERY_LENGTH = 200

Span = tuple[int, int]

_ACCENTS = "\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u064b-\u065f\ufe0f"
# Scripts without spaces (Thai to Khmer, kana, Han, Hangul) and pictures: each character is a word.
_ALONE = (
    "+#\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u2600-\u27bf\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U0001f300-\U0003ffff"
)


@cache
def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source)  # slow for such wide ranges, so not at import


def words(text: str) -> list[str]:
    """Without case, accents or punctuation."""
    bare = _pattern(f"[{_ACCENTS}]").sub("", unicodedata.normalize("NFKD", text).casefold())
    return _word().findall(unicodedata.normalize("NFC", bare))


def match_query(query: str) -> str:
    """For FTS5: every term must occur, its words side by side, the last of them perhaps unfinished."""
    return " ".join(f'"{" ".join(term)}"*' for term in _terms(query))


def match_spans(text: str, query: str) -> list[Span]:
    """Where the query's terms stand in the text, in whole words."""
    written = _pattern(f"[{_ALONE}]|(?:[^\\W_{_ALONE}]|[{_ACCENTS}])+").finditer(text)
    placed = [(word, found.span()) for found in written for word in words(found[0])]
    plain, spans = [word for word, _ in placed], set()
    for *whole, begun in _terms(query):
        for end in range(len(whole), len(plain)):
            if plain[end].startswith(begun) and plain[end - len(whole) : end] == whole:
                spans.add((placed[end - len(whole)][1][0], placed[end][1][1]))
    return sorted(spans)


def best_line(text: str, query: str) -> str:
    """The first of the lines that hold the most terms."""
    terms = [" " + " ".join(term) for term in _terms(query)]

    def terms_held(line: str) -> int:
        plain = " " + " ".join(words(line))
        return sum(term in plain for term in terms)

    return max(text.splitlines() or [""], key=terms_held)


def _word() -> re.Pattern[str]:
    return _pattern(f"[{_ALONE}]|[^\\W_{_ALONE}]+")


def _terms(query: str) -> list[list[str]]:
    """A term is a quoted phrase, or whatever stands between spaces."""
    return [term for part in re.findall(r'"[^"]*"|\S+', query[:MAX_QUERY_LENGTH]) if (term := words(part))]
