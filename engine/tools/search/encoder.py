"""Running the embedder, and keeping the vectors of tool texts on disk."""

import functools
import hashlib
import os
import sqlite3
import threading
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from engine.stop import StopToken
from engine.tools.search.vocabulary import END, START, Vocabulary

Vector = NDArray[np.float32]

MOST_PIECES = 256
MOST_CHARACTERS = 1500
RECENT_TEXTS = 256  # a turn searches again and again with the same message and the same earlier ones


class Embedder:
    def __init__(self, encoder: Path, vocabulary: Path, cache: Path) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read once, on import
        import onnxruntime

        onnxruntime.disable_telemetry_events()  # Windows has a channel of its own
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # no pool, so nothing spins beside the chat model
        options.enable_cpu_mem_arena = False
        self._session = onnxruntime.InferenceSession(encoder, options, providers=["CPUExecutionProvider"])
        self._vocabulary = Vocabulary(vocabulary)
        self._cache = cache
        self._lock = threading.Lock()
        self.embed = functools.lru_cache(RECENT_TEXTS)(self.compute)

    def compute(self, text: str) -> Vector:
        """A vector of length one."""
        with self._lock:
            pieces = self._vocabulary.encode(text[:MOST_CHARACTERS])[:MOST_PIECES]
            inputs = self._vocabulary.vectors([START, *pieces, END])
        vector: Vector = self._session.run(None, {"pieces": inputs[None]})[0][0, 0]
        return vector / np.linalg.norm(vector)

    def embed_and_keep(self, texts: Sequence[str], stop: StopToken) -> Vector:
        """A row for each text. A cache that cannot be read or written costs time and nothing else."""
        keys = {text: hashlib.sha256(ascii(text).encode()).digest() for text in texts}
        vectors: dict[str, Vector] = {}
        with suppress(sqlite3.Error), closing(self._open_cache()) as cache:
            for text, key in keys.items():
                if row := cache.execute("SELECT vector FROM embeddings WHERE key = ?", (key,)).fetchone():
                    vectors[text] = np.frombuffer(row[0], np.float32)
        fresh = []
        try:
            for text in keys.keys() - vectors.keys():
                stop.raise_if_stopped()
                vectors[text] = self.compute(text)
                fresh.append((keys[text], vectors[text].tobytes()))
        finally:
            with suppress(sqlite3.Error), closing(self._open_cache()) as cache, cache:
                cache.executemany("INSERT OR IGNORE INTO embeddings VALUES (?, ?)", fresh)
        return np.stack([vectors[text] for text in texts])

    def _open_cache(self) -> sqlite3.Connection:
        cache = sqlite3.connect(self._cache)
        try:
            cache.execute("CREATE TABLE IF NOT EXISTS embeddings (key BLOB PRIMARY KEY, vector BLOB)")
        except sqlite3.Error:
            cache.close()
            raise
        return cache
