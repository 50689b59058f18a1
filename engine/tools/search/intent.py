"""Whether a message reads like a request for a tool or like conversation, by its embedding alone."""

import tomllib
from collections.abc import Callable
from functools import lru_cache
from importlib.resources import files

import numpy as np

from engine.stop import StopToken
from engine.tools.search.encoder import Embedder, Vector

RIDGE = 0.25


@lru_cache(1)
def request_likeness(embedder: Embedder) -> Callable[[Vector], float]:
    """A ridge regression on the example messages: about 1 for a request, and -1 for conversation."""
    examples = tomllib.loads(files("resources").joinpath("intents.toml").read_text("utf-8"))
    vectors = embedder.embed_and_keep(examples["conversation"] + examples["requests"], StopToken())
    labels = np.repeat([-1.0, 1.0], [len(examples["conversation"]), len(examples["requests"])])
    centre = vectors.mean(axis=0)
    spread = vectors - centre
    weights = spread.T @ np.linalg.solve(spread @ spread.T + RIDGE * np.eye(len(labels)), labels)
    return lambda vector: float((vector - centre) @ weights)
