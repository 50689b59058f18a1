"""Cutting a long text to the passages that bear on a question."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain

LONGEST_PASSAGE = 400
SHORTEST_PASSAGE = 40
STEM_LENGTH = 5  # a stemmer for every language: "prices" meets "price", and "Preise" meets "Preis"
SPARSE_FROM = 10  # times the room; samples of so long a text would meet a detail only by luck
MOST_OF_IT = 2 / 3
RUN_ON = 3  # passages after the best, since a list or a table may follow its heading
BREAKS = ("\n\n", "\n", "}, ", "},", ". ", "。", ", ", ",", " ")

_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_TERM = re.compile(rf"([{_UNSPACED}]+)|(\d+)|((?:[^\W\d_{_UNSPACED}]|[\u0900-\u0963\u0970-\u0dff])+)")
_ACCENTS = re.compile("[\u0300-\u036f]")
_LINK = re.compile(r"https?://[!-~]+")


def shorten(text: str, question: str, max_characters: int, *, for_detail: bool = False) -> str:
    """The best passages in their order, and a mark with its positions for each gap.

    Room that the question's words do not claim goes to the end, the opening, and samples from all over.
    With `for_detail`, it stays empty if the text is very long and a passage plainly answers.
    """
    if len(text) <= max_characters:
        return text
    selection = _Selection(text, max_characters)
    last = len(selection.passages) - 1
    wanted = set(_terms(_LINK.sub(" ", question)))  # a page's address says nothing of its parts
    matches = _ranked(found := _found(selection.passages, wanted))
    selection.take(matches[:1], share=1)
    selection.take([0, last], share=1)
    selection.take(_with_neighbours(matches), share=0.7)
    if for_detail and len(text) >= SPARSE_FROM * max_characters and _is_plainly_answered(found, wanted):
        selection.take(range(matches[0], matches[0] + 1 + RUN_ON), share=1)
        return selection.render()
    selection.take([last - 1], share=0.8)
    selection.take(range(last), share=(1 + selection.used_share) / 2)
    selection.take(_spread(last), share=1)
    return selection.render()


def excerpt(text: str, query_or_position: str | int, max_characters: int) -> str:
    """Read on from a position that a gap's mark gave, or see only the passages that match some words."""
    if isinstance(query_or_position, int):
        start = max(query_or_position, 0)
        if start >= len(text):
            return f"The text ends at position {len(text)}."[:max_characters]
        if len(text) - start <= max_characters:
            return text[start:]
        end = start + max_characters - len(_gap(len(text), len(text)))
        return text[start:end] + _gap(end, len(text)).rstrip() if end > start else text[start:][:max_characters]
    selection = _Selection(text, max_characters)
    matches = _ranked(_found(selection.passages, set(_terms(query_or_position))))
    if not matches:
        return "The text holds none of those words."[:max_characters]
    selection.take(_with_neighbours(matches), share=1)
    return selection.render()


class _Selection:
    """The passages chosen so far, and the room that they and the marks between them take."""

    def __init__(self, text: str, room: int) -> None:
        self._text, self._room = text, max(room, 0)
        self._spans = list(_spans(text, min(max(room // 8, SHORTEST_PASSAGE), LONGEST_PASSAGE)))
        self.passages = [text[start:end] for start, end in self._spans]
        self._chosen: set[int] = set()
        self._used = self._mark_length = len(_gap(len(text), len(text)))

    @property
    def used_share(self) -> float:
        return self._used / max(self._room, 1)

    def take(self, indexes: Iterable[int], share: float) -> None:
        """Add passages until the next would pass that share of the room."""
        for index in indexes:
            if index in self._chosen or not 0 <= index < len(self.passages):
                continue
            closed_sides = sum(
                side in self._chosen or side in (-1, len(self.passages)) for side in (index - 1, index + 1)
            )
            cost = len(self.passages[index]) + (1 - closed_sides) * self._mark_length
            if self._used + cost > self._room * share:
                return
            self._chosen.add(index)
            self._used += cost

    def render(self) -> str:
        if not self._chosen:
            return (self._text[: max(self._room - 1, 0)] + "…")[: self._room]
        parts, position = [], 0
        for start, end in [*(self._spans[index] for index in sorted(self._chosen)), (len(self._text),) * 2]:
            parts += [_gap(position, start) if start > position else "", self._text[start:end]]
            position = end
        return "".join(parts)


def _gap(start: int, end: int) -> str:
    return f"\n[positions {start}-{end} left out]\n"


def _spans(text: str, size: int) -> Iterator[tuple[int, int]]:
    start = 0
    while start < len(text):
        end = min(start + size, len(text))
        if end < len(text):
            breaks = ((text.rfind(mark, start + size // 2, end), mark) for mark in BREAKS)
            end = next((found + len(mark) for found, mark in breaks if found >= 0), end)
        yield start, end
        start = end


def _terms(text: str) -> Iterator[str]:
    plain = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text))).casefold()
    for unspaced, number, word in _TERM.findall(plain):
        if unspaced:
            yield from (unspaced[at : at + 2] for at in range(max(len(unspaced) - 1, 1)))
        else:
            yield number or word[:STEM_LENGTH].removesuffix("s") or word


def _found(passages: list[str], wanted: set[str]) -> dict[int, list[str]]:
    """The wanted terms in each passage, by its index. A wording that is repeated counts once."""
    first_places = {passage: index for index, passage in reversed(list(enumerate(passages)))} if wanted else {}
    return {place: [term for term in _terms(passage) if term in wanted] for passage, place in first_places.items()}


def _ranked(found: dict[int, list[str]]) -> list[int]:
    """The passages that match well, best first."""
    if not any(found.values()):
        return []
    import bm25s

    # Passages are of one size, so length does not count; a low k1 puts rare words far above repeated ones.
    index = bm25s.BM25(k1=0.3, b=0)
    index.index(list(found.values()), show_progress=False)
    scores = index.get_scores(sorted(set(chain.from_iterable(found.values())))).tolist()
    floor = max(scores) / 4
    ranking = sorted((-score, place) for score, place in zip(scores, found, strict=True) if score > floor)
    return [place for _, place in ranking]


def _is_plainly_answered(found: dict[int, list[str]], wanted: set[str]) -> bool:
    """Whether one passage holds most of the question. Rare words count for more."""
    holders = Counter(term for terms in found.values() for term in set(terms))
    weights = {term: math.log((len(found) + 1) / (holders[term] + 0.5)) for term in wanted}
    enough = MOST_OF_IT * sum(weights.values())
    return any(sum(weights[term] for term in set(terms)) > enough for terms in found.values())


def _with_neighbours(matches: list[int]) -> list[int]:
    """A value often follows its label across a break, so the best matches bring their surroundings."""
    best = matches[:3]
    return [*best, *(index + 1 for index in best), *(index - 1 for index in best[:1]), *matches[3:]]


def _spread(count: int) -> Iterator[int]:
    """Indexes that cover the whole evenly however early one stops: the middle, the quarters, the eighths."""
    parts = 2
    while parts <= 2 * count:
        yield from (count * part // parts for part in range(1, parts, 2))
        parts *= 2
