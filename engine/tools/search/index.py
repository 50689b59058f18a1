"""Ranking tools for a message, by its words and by its meaning.

Each part of the message spreads one vote over the tools and over "none of them", by a softmax of their scores.
A part with one clear match gives it a whole vote, however the other parts drown it in the full message.
"""

import math
import threading
from collections import Counter
from collections.abc import Sequence
from statistics import median

import bm25s
import numpy as np
from numpy.typing import NDArray

from engine.stop import StopToken
from engine.tools.search.embedder import loaded_embedder
from engine.tools.search.text import length, parts, schema_text, spoken, terms
from engine.tools.tool import ChatTool

Scores = NDArray[np.float64]

LONGEST_TOOL_TEXT = 4000  # characters

# Scores are log-odds against "none of them".
MEANING_WEIGHT, MEANING_BAR = 32.0, 0.8  # this embedder's cosines run from about 0.5 for strangers to 0.85
WORD_WEIGHT = 1.1
LONE_WORD_WEIGHT, LONE_WORD_BAR = 2.0, 6.0  # without the embedder
VIEW_WEIGHTS = (0.67, 0.13, 0.2)  # of the full text, the name with the description, and the name
RARITY_WEIGHT = 0.05

WHOLE_MESSAGE_VOTES = 2.0
WHOLE_MESSAGE_SHARE = 0.1  # of each part's scores, since a part alone may not say what it is about
EARLIER_MESSAGES = 3
EARLIER_VOTES = 0.5
EARLIER_SHARE = 0.3
FOLLOW_UP_LENGTH = 8  # words


class ToolIndex:
    def __init__(self, tools: Sequence[ChatTool]) -> None:
        self.tools = tools
        self._views = [_views(tool) for tool in tools]
        documents = [terms(full) or [tool.name] for tool, (full, *_) in zip(tools, self._views, strict=True)]
        self._bm25 = bm25s.BM25()
        self._bm25.index(documents, show_progress=False)
        self._prior = RARITY_WEIGHT * np.log(_rarity(documents))
        self._vectors: NDArray[np.float32] | None = None
        self._embedding = threading.Lock()

    def prepare(self, stop: StopToken) -> None:
        with self._embedding:
            if self._vectors is None and (embedder := loaded_embedder()):
                vectors = embedder.embed_and_keep([text for views in self._views for text in views], stop)
                by_view = vectors.reshape(len(self.tools), len(VIEW_WEIGHTS), -1)
                self._vectors = np.einsum("tvd,v->td", by_view, np.array(VIEW_WEIGHTS, np.float32))

    def search(self, message: str, earlier: Sequence[str]) -> list[ChatTool]:
        """Every tool, best first."""
        self.prepare(StopToken())
        scores = self._scores(message)
        votes = _tally(scores)
        weight = EARLIER_VOTES
        later, later_scores = message, scores
        for before in reversed(earlier[-EARLIER_MESSAGES:]):
            weight *= _leaning(later, later_scores[0])
            later, later_scores = before, self._scores(before)
            votes += weight * _tally(later_scores + EARLIER_SHARE * (scores[0] - scores[0].max()))
        return [self.tools[place] for place in np.argsort(-votes, kind="stable")]

    def _scores(self, message: str) -> Scores:
        """A row for each part of the message, a column for each tool."""
        texts = parts(message)
        matches = np.stack([self._word_match(text) for text in texts])
        embedder = loaded_embedder()
        if embedder is None or self._vectors is None:
            return self._prior + LONE_WORD_WEIGHT * matches - LONE_WORD_BAR
        # Unlike @, einsum wakes no BLAS threads, which would spin on beside the chat model.
        cosines: Scores = np.einsum("pd,td->pt", np.stack([embedder.embed(text) for text in texts]), self._vectors)
        return self._prior + WORD_WEIGHT * matches + MEANING_WEIGHT * (cosines - MEANING_BAR)

    def _word_match(self, text: str) -> Scores:
        """BM25, scaled so that long and short texts compare."""
        wanted = list(dict.fromkeys(terms(text)))
        scores: Scores = self._bm25.get_scores_from_ids(self._bm25.get_tokens_ids(wanted)).astype(np.float64)
        return scores / math.sqrt(len(wanted) + 4)


def _views(tool: ChatTool) -> tuple[str, str, str]:
    name = spoken(tool.name)
    summary = f"{name}: {tool.description}"[:LONGEST_TOOL_TEXT]
    return " ".join([summary, *schema_text(tool.parameters), tool.returns]).strip()[:LONGEST_TOOL_TEXT], summary, name


def _rarity(documents: list[list[str]]) -> Scores:
    """How unlike the others each tool reads. When nothing matches, one of a kind beats one of a hundred alike."""
    holders = Counter(term for document in documents for term in set(document))
    return np.array([1 / median(holders[term] for term in document) for document in documents])


def _shares(scores: Scores) -> Scores:
    """A softmax with one more choice, "none of them", which scores zero."""
    return np.exp(scores - np.logaddexp(0, np.logaddexp.reduce(scores, axis=-1, keepdims=True)))


def _tally(scores: Scores) -> Scores:
    shares = _shares((1 - WHOLE_MESSAGE_SHARE) * scores + WHOLE_MESSAGE_SHARE * scores[0])
    votes: Scores = WHOLE_MESSAGE_VOTES * shares[0] + shares[1:].sum(axis=0)
    return votes


def _leaning(message: str, scores: Scores) -> float:
    """How much a message depends on the one before: fully if it is short and names no tool of its own."""
    return float(1 - _shares(scores).sum()) * min(1, FOLLOW_UP_LENGTH / max(length(message), 1)) ** 2
