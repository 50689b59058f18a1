"""Whether a message reads like a request for a tool or like conversation, by its embedding alone."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from engine.stop import StopToken
from engine.tools.search.encoder import Embedder, Vector
from resources import read_toml

RIDGE = 0.25


@lru_cache(1)
def request_likeness(embedder: Embedder) -> Callable[[Vector], float]:
    """A ridge regression on the example messages: about 1 for a request, and -1 for conversation."""
    examples = read_toml("intents")
    vectors = embedder.embed_and_keep(examples["conversation"] + examples["requests"], StopToken())
    labels = np.repeat([-1.0, 1.0], [len(examples["conversation"]), len(examples["requests"])])
    centre = vectors.mean(axis=0)
    spread = vectors - centre
    weights = spread.T @ np.linalg.solve(spread @ spread.T + RIDGE * np.eye(len(labels)), labels)
    return lambda vector: float((vector - centre) @ weights)
