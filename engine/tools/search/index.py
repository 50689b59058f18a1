"""Ranking tools for a message, by its words and by its meaning.

Each part of the message spreads one vote over the tools, by a softmax of their scores.
A part with one clear match gives it a whole vote, however the other parts drown it in the full message.
"""

import math
import threading
from collections import Counter
from collections.abc import Collection, Sequence
from statistics import median

import bm25s
import numpy as np
from numpy.typing import NDArray

from engine.stop import StopToken
from engine.tools.search.embedder import loaded_embedder
from engine.tools.search.encoder import Embedder, Vector
from engine.tools.search.intent import request_likeness
from engine.tools.search.text import SHORT_MESSAGE, length, parts, schema_text, spoken, terms, words
from engine.tools.tool import ChatTool

Scores = NDArray[np.float64]

LONGEST_TOOL_TEXT = 4000  # characters
LONG_MESSAGE = 50  # words

# A score is a log-odds, so only differences between tools count.
MEANING_WEIGHT = 32.0  # this embedder's cosines run from about 0.5 for strangers to 0.85
WORD_WEIGHT = 1.1
LONE_WORD_WEIGHT = 11.0  # without the embedder
NAME_SHARE = 0.25  # of the meaning; the rest is that of the whole text
NAMED_BONUS = 1.0  # for a name of several words, all of them in the message
ALIKE_PENALTY = 3.0

SERVED = 0.65  # how much of its vote a part loses once its best tool is picked
WHOLE_MESSAGE_VOTES = 3.0
WHOLE_MESSAGE_SHARE = 0.3  # of each part's scores, since a part alone may not say what it is about
EARLIER_MESSAGES = 3
FOLLOW_UP_SHARE = 0.5  # how far a follow-up and the message before it colour each other's scores
SHORT_FOLLOW_UP = 8  # words
CLOSE_CALL = 3.0
LEAST_LEANING = 0.1
STANDS_ALONE = 4.0  # the standing at which a message is as likely new as a follow-up

FIT_WEIGHT = 8.0  # of a cosine, beside how much a message reads like a request
SOME_LEAD, CLEAR_LEAD = 1.0, 2.0
SOME_FIT, CLEAR_FIT = 3.0, 4.3  # above the score of an unrelated tool
WHOLE_MESSAGE_DOUBT = 1.5  # the model read the whole message too, and chose another tool
CROWD = 8  # tools; among fewer, the median one may not be unrelated
STRANGER = 18.0
RIVALS = 32  # the best tools; beside the median of a thousand, any of these would seem to fit well


class ToolIndex:
    def __init__(self, tools: Sequence[ChatTool]) -> None:
        self.tools = tools
        self._texts = [_full_text(tool) for tool in tools]
        documents = [terms(text) or [text] for text in self._texts]
        self._bm25 = bm25s.BM25(b=0.9)
        self._bm25.index(documents, show_progress=False)
        self._names = [set(words(tool.name)) for tool in tools]
        self._prior = -ALIKE_PENALTY * _alikeness(documents) ** 2
        self._vectors: Vector | None = None
        self._embedding = threading.Lock()

    def prepare(self, stop: StopToken) -> None:
        with self._embedding:
            if self._vectors is None and (embedder := loaded_embedder()):
                names = embedder.embed_and_keep([spoken(tool.name) for tool in self.tools], stop)
                self._vectors = NAME_SHARE * names + (1 - NAME_SHARE) * embedder.embed_and_keep(self._texts, stop)

    def search(self, message: str, k: int, earlier: Sequence[str]) -> list[ChatTool]:
        self.prepare(StopToken())
        scores = self._scores(message)
        is_short = earlier and length(message) <= SHORT_FOLLOW_UP
        votes = _votes(scores + _tie_break(scores[0], self._scores(earlier[-1])[0]) if is_short else scores)
        hint, leaning = FOLLOW_UP_SHARE * (scores[0] - scores[0].max()), 1.0
        for before in reversed(earlier[-EARLIER_MESSAGES:]):
            leaning *= _leaning(message, scores[0])
            if leaning < LEAST_LEANING:
                break
            message, scores = before, self._scores(before)
            votes = np.vstack([(1 - leaning) * votes, leaning * _votes(scores + hint)])
        return [self.tools[place] for place in _elect(votes, min(k, len(self.tools)))]

    def contenders(self, message: str, tools: Sequence[ChatTool]) -> list[ChatTool]:
        """Those of the tools that come close to the best, for the whole message or for a part of it."""
        if self._vectors is None:  # words alone are too weak a reason to leave a tool out
            return list(tools)
        scores = self._scores(message)
        fit = scores - np.median(np.sort(scores)[:, -RIVALS:], axis=1, keepdims=True)
        close = scores > scores.max(axis=1, keepdims=True) - CLOSE_CALL
        kept = close[0] | (close & (fit > SOME_FIT)).any(axis=0) | (fit > 2 * SOME_FIT).any(axis=0)
        return [tool for tool in tools if kept[self.tools.index(tool)]]

    def need(self, message: str) -> float | None:
        """How much a message reads like a request, plus how well its best tool fits it."""
        self.prepare(StopToken())
        embedder, vectors = loaded_embedder(), self._vectors
        if embedder is None or vectors is None:
            return None
        texts = parts(message)
        meanings = _meanings(embedder, texts) if length(message) > SHORT_MESSAGE else [embedder.embed(texts[0])]
        likeness = request_likeness(embedder)
        return max(likeness(one) + FIT_WEIGHT * float(np.einsum("d,td->t", one, vectors).max()) for one in meanings)

    def open_parts(self, message: str, used: Collection[str], loosely: bool) -> list[tuple[str, ChatTool]]:
        """The parts of a message that another tool fits clearly better than any used so far, clearest first."""
        self.prepare(StopToken())
        scores = self._scores(message)
        is_used = np.array([tool.name in used for tool in self.tools])
        usual = self._usual(scores)
        least_lead, least_fit = (SOME_LEAD, SOME_FIT) if loosely else (CLEAR_LEAD, CLEAR_FIT)
        best = scores.max(axis=1)
        lead = best - np.max(scores[:, is_used], axis=1, initial=-np.inf)
        lead[0] -= WHOLE_MESSAGE_DOUBT
        clear = [
            row for row in np.argsort(usual - best) if lead[row] >= least_lead and best[row] - usual[row] >= least_fit
        ]
        found = {self.tools[scores[row].argmax()]: parts(message)[row] for row in reversed(clear)}
        return [(found[tool], tool) for tool in dict.fromkeys(self.tools[scores[row].argmax()] for row in clear)]

    def best_fit(self, message: str) -> float:
        self.prepare(StopToken())
        scores = self._scores(message)
        return float((scores.max(axis=1) - self._usual(scores)).max())

    def _usual(self, scores: Scores) -> Scores:
        """The score of an unrelated tool, for each part."""
        stranger = STRANGER if self._vectors is not None else 0.0
        return np.median(scores, axis=1) if len(self.tools) >= CROWD else np.full(len(scores), stranger)

    def _scores(self, message: str) -> Scores:
        """A row for each part of the message, a column for each tool."""
        texts = parts(message)
        matches = np.stack([self._word_match(text) for text in texts])
        said = set(words(texts[0]))
        prior = np.where([len(name) > 1 and name <= said for name in self._names], NAMED_BONUS, self._prior)
        embedder = loaded_embedder()
        if embedder is None or self._vectors is None:
            rarest_term = math.log(len(self.tools) + 2)  # BM25 grows with the toolkit
            return prior + LONE_WORD_WEIGHT * matches / rarest_term
        # Unlike @, einsum wakes no BLAS threads, which would spin on beside the chat model.
        cosines: Scores = np.einsum("pd,td->pt", _meanings(embedder, texts), self._vectors)
        return prior + WORD_WEIGHT * matches + MEANING_WEIGHT * cosines

    def _word_match(self, text: str) -> Scores:
        """BM25, scaled so that long and short texts compare."""
        wanted = list(dict.fromkeys(terms(text)))
        scores: Scores = self._bm25.get_scores_from_ids(self._bm25.get_tokens_ids(wanted)).astype(np.float64)
        return scores / math.sqrt(len(wanted) + 4)


def _full_text(tool: ChatTool) -> str:
    pieces = [f"{spoken(tool.name)}:", tool.description, *schema_text(tool.parameters), tool.returns]
    return " ".join(filter(None, pieces))[:LONGEST_TOOL_TEXT]


def _meanings(embedder: Embedder, texts: list[str]) -> Vector:
    """A row for each. The mean of a long message's parts serves as well as its own vector, in half the time."""
    whole, *rest = texts
    if len(rest) < 2 or length(whole) <= LONG_MESSAGE:
        return np.stack([embedder.embed(text) for text in texts])
    vectors = [embedder.embed(text) for text in rest]
    mean = np.average(vectors, axis=0, weights=[math.sqrt(length(text)) for text in rest])
    return np.stack([mean / np.linalg.norm(mean), *vectors], dtype=np.float32)


def _alikeness(documents: list[list[str]]) -> Scores:
    """The share of tools that read like each. When nothing matches well, one of a kind beats one of a hundred."""
    holders = Counter(term for document in documents for term in set(document))
    return np.array([median(holders[term] for term in document) / len(documents) for document in documents])


def _votes(scores: Scores) -> Scores:
    """What each part gives each tool, as a share of all the votes cast."""
    blended = (1 - WHOLE_MESSAGE_SHARE) * scores + WHOLE_MESSAGE_SHARE * scores[0]
    odds = np.exp(blended - blended.max(axis=1, keepdims=True))
    votes: Scores = odds / odds.sum(axis=1, keepdims=True)
    votes[0] *= WHOLE_MESSAGE_VOTES
    return votes / float(votes.sum())


def _elect(votes: Scores, seats: int) -> list[int]:
    """One tool at a time. A part that has its tool counts for less, so look-alikes cannot take every seat."""
    satisfaction = votes / votes.max(axis=1, keepdims=True).clip(min=1e-300)
    weights = np.ones((len(votes), 1))
    elected: list[int] = []
    for _ in range(seats):
        totals = (weights * votes).sum(axis=0)
        totals[elected] = -1
        elected.append(int(totals.argmax()))
        weights *= 1 - SERVED * satisfaction[:, elected[-1:]]
    return elected


def _tie_break(scores: Scores, earlier_scores: Scores) -> Scores:
    """Among the tools that suit "cancel it" about equally, favours those that suit what was being discussed."""
    close = scores > scores.max() - CLOSE_CALL
    lead: Scores = FOLLOW_UP_SHARE * (earlier_scores - earlier_scores[close].min())
    return np.where(close, lead * CLOSE_CALL / max(lead[close].max(), CLOSE_CALL), 0)


def _leaning(message: str, scores: Scores) -> float:
    """How likely a message is to depend on the one before: it is short, and no tool stands out for it."""
    by_chance = 0.55 * math.log(len(scores))  # the best of many stands out a little for any text
    standing = float(scores.max() - np.median(scores)) - by_chance + 0.3 * min(length(message), 12)
    return 1 / (1 + math.exp(min(1.5 * (standing - STANDS_ALONE), 50)))
