"""What the surfaces share: the clock, and a model that takes no time."""

import json
import os
import runpy
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import cycle
from statistics import median

import psutil

from benchmarks.features.inputs import MOST_TOOLS
from engine.backends.base import Ending, ModelInfo, Output, Piece, Request
from engine.backends.family import family_for
from engine.backends.scheduler import Scheduler
from engine.chain import Chain
from engine.paths import home
from engine.settings import Settings
from engine.stop import StopToken
from engine.tools.source import FixedTools
from engine.tools.toolkit import ChatToolKit

Figure = tuple[str, str, float]  # the feature, the column, and milliseconds
BY_CPU = "CHAINRING_BENCHMARK_BY_CPU"
CALL = '[{"name": "find_north_invoice", "arguments": {"state": "open"}}]'
TURN_CASES = ((1, 30), (200, MOST_TOOLS))  # the turn's number, and the tools that are on


def timed(work: Callable[[], object], before: Callable[[], object] = lambda: None, repeats: int = 3) -> float:
    """The median, in milliseconds."""
    clock, times = _cpu_seconds if os.environ.get(BY_CPU) else time.perf_counter, []
    for _ in range(repeats):
        before()
        began = clock()
        work()
        times.append(1000 * (clock() - began))
    return median(times)


def hand_over(figures: Iterator[Figure]) -> None:
    print(json.dumps(list(figures)))


def functions(count: int) -> list[Callable[..., object]]:
    return [one for name, one in runpy.run_path(str(home() / f"tools_{MOST_TOOLS}.py")).items() if name[0] != "_"][
        :count
    ]


def instant_chain(toolkit: ChatToolKit) -> Chain:
    return Chain(Scheduler("instant", _Instant()), FixedTools(toolkit), Settings())


class _Instant:
    """Answers a question with one call, and a result with one sentence. Its context never fills."""

    def __init__(self) -> None:
        self._replies = cycle([f"<tool_call>{CALL}</tool_call>", "One is open."])

    def is_loaded(self) -> bool:
        return True

    def load(self, stop: StopToken) -> ModelInfo:
        return ModelInfo(family_for("smollm"), 1_000_000, "CPU", "instant", can_weigh=False)

    def unload(self) -> None:
        pass

    def generate(self, request: Request, stop: StopToken) -> Iterator[Output]:
        yield Piece(CALL if request.schema else next(self._replies))
        yield Ending(False, 100)


def _cpu_seconds() -> float:
    """Of this process and all below it. Those count in steps of the system's tick."""
    ended, total = os.times(), 0.0
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            total += sum(child.cpu_times()[:4])
    return time.process_time() + total + ended.children_user + ended.children_system
