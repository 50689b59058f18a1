"""What `models check` found out about a model's habits. The defaults trust the model."""

import math
from dataclasses import asdict, dataclass
from pathlib import Path

from engine.errors import ChainringError
from engine.jsonfile import editing_json, read_json
from engine.paths import home

EVEN_ODDS = 0.5


@dataclass(frozen=True)
class Thresholds:
    least_need: float | None = None  # a message whose `tool_need` is lower is offered no tools
    further_call: float = 0.75  # the odds that a call must have once nothing seems left to do


def _path() -> Path:
    return home() / "thresholds.json"


def load_thresholds(fingerprint: str) -> Thresholds:
    return stored_thresholds(fingerprint) or Thresholds()


def stored_thresholds(fingerprint: str) -> Thresholds | None:
    """None also for a damaged entry or file: a chat does without, and the check sets them again or says why not."""
    try:
        found = Thresholds(**read_json(_path())[fingerprint])
        numbers = (0 if found.least_need is None else found.least_need, found.further_call)
        return found if all(map(math.isfinite, numbers)) else None
    except (ChainringError, KeyError, TypeError, OverflowError):
        return None


def save_thresholds(fingerprint: str, thresholds: Thresholds) -> None:
    with editing_json(_path()) as stored:
        stored[fingerprint] = asdict(thresholds)
