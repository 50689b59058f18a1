"""Cutting results to the passages that bear on the request."""

from collections.abc import Iterator
from dataclasses import replace

from engine.events import CallFinished
from engine.fitting.passages import shorten
from engine.fitting.tokens import SHORTEST_CUT, share_out
from engine.turn import Call, Turn

RESULTS_SHARE = 0.35  # of the context, for one step's results


def fit_results(turn: Turn, context_length: int) -> Iterator[CallFinished]:
    calls = turn.steps[-1].calls if turn.steps else []
    allowed = share_out([call.outcome for call in calls], int(context_length * RESULTS_SHARE))
    for call, characters in zip(calls, allowed, strict=True):
        if call.shortened is None and len(call.outcome) > characters:
            yield _cut(call, turn, characters)


def shrink_results(turn: Turn) -> Iterator[CallFinished]:
    """Take a third off each result that is still long."""
    for call in turn.calls:
        if (shown := len(call.outcome if call.shortened is None else call.shortened)) > 2 * SHORTEST_CUT:
            yield _cut(call, turn, shown * 2 // 3)


def _cut(call: Call, turn: Turn, characters: int) -> CallFinished:
    return CallFinished(turn.update_call(replace(call, shortened=shorten(call.outcome, turn.message, characters))))
