"""The embedder's 250,000 word pieces and their vectors, looked up on disk.

Held in memory, this vocabulary takes 350 MB in `tokenizers` and 57 MB in `sentencepiece`, before any vector.
A message needs a few dozen of its rows.
"""

import json
import math
import sqlite3
import unicodedata
import weakref
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

START, END, UNKNOWN = 0, 2, 3
WORD_START = "▁"
LONGEST_PIECE = 16
UNKNOWN_SCORE = -30.0  # below every real piece


def write_vocabulary(path: Path, rows: Iterable[tuple[int, str, float, float, bytes]]) -> None:
    """Each row is a piece's id, text and log-probability, then the scale and the int8 values of its vector."""
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("CREATE TABLE pieces (id INTEGER PRIMARY KEY, text TEXT, score REAL, scale REAL, vector BLOB)")
        database.executemany("INSERT INTO pieces VALUES (?, ?, ?, ?, ?)", rows)
        # Special pieces alone score zero. Leaving them out keeps "</s>" in a message plain text.
        database.execute("CREATE INDEX by_text ON pieces (text, score) WHERE score < 0")


class Vocabulary:
    """For one thread at a time."""

    def __init__(self, path: Path) -> None:
        self._database = sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True, check_same_thread=False)
        weakref.finalize(self, self._database.close)
        self.vectors([START, END])  # so that a damaged file fails here

    def encode(self, text: str) -> list[int]:
        words = unicodedata.normalize("NFKC", text).split()
        return [piece for word in words for piece in self._likeliest_split(WORD_START + word)]

    def vectors(self, pieces: list[int]) -> NDArray[np.float32]:
        query = "SELECT scale, vector FROM pieces WHERE id = ?"
        rows = (self._database.execute(query, (piece,)).fetchone() for piece in pieces)
        return np.stack([np.frombuffer(vector, np.int8) * np.float32(scale) for scale, vector in rows])

    def _likeliest_split(self, word: str) -> list[int]:
        """SentencePiece's unigram rule: the pieces whose log-probabilities have the highest sum."""
        spans = [(start, end) for end in range(1, len(word) + 1) for start in range(max(0, end - LONGEST_PIECE), end)]
        found = self._database.execute(
            "SELECT text, id, score FROM pieces WHERE score < 0 AND text IN (SELECT value FROM json_each(?))",
            (json.dumps([word[start:end] for start, end in spans]),),
        )
        known = dict.fromkeys(word, (UNKNOWN, UNKNOWN_SCORE)) | {text: (piece, score) for text, piece, score in found}
        best: list[tuple[float, list[int]]] = [(0.0, []), *((-math.inf, []) for _ in word)]
        for start, end in spans:
            if match := known.get(word[start:end]):
                total, pieces = best[start]
                if total + match[1] > best[end][0]:
                    best[end] = total + match[1], [*pieces, match[0]]
        return best[-1][1]
