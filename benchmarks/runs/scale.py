"""How a run's own cost grows: `python -m benchmarks.runs.scale [SMALL LARGE]`.

A scripted model answers at once, so the time is Chainring's: reading the file, running every row, and exporting.
"""

import argparse
import csv
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from engine.backends.base import Ending, ModelInfo, Output, Piece, Request
from engine.backends.family import family_for
from engine.backends.scheduler import Scheduler
from engine.chain import Chain
from engine.runs import Column, Job, RowState
from engine.runs.runs import Runs
from engine.settings import Settings
from engine.stop import StopToken
from engine.store.chats import ChatStore
from engine.tools.source import FixedTools
from engine.tools.toolkit import ChatToolKit
from toolkits.sheets import export_run, read_sheet

PROMPT = Path(__file__).parents[2] / "docs" / "examples" / "screener" / "prompt.txt"
COLUMNS = (Column.parse("verdict:accept|reject|ask"), Column.parse("years:int"))
LOOK_SECONDS = 0.1  # as often as a table would ask


class InstantModel:
    def is_loaded(self) -> bool:
        return True

    def load(self, stop: StopToken) -> ModelInfo:
        return ModelInfo(family_for("smollm"), 8192, "CPU", "instant")

    def generate(self, request: Request, stop: StopToken) -> Iterator[Output]:
        yield Piece('{"verdict":"accept","years":3}')
        yield Ending(False, 1000)

    def unload(self) -> None:
        pass


def measure(count: int, folder: Path) -> tuple[float, float, float]:
    """Seconds on the clock and of CPU, and the longest that a page of rows with the counts took meanwhile."""
    with (folder / "in.csv").open("w", newline="", encoding="utf-8") as file:
        rows = ([f"Person {n}", f"p{n}@example.com", f"I have repaired {n} bicycles."] for n in range(count))
        csv.writer(file).writerows([["name", "email", "application"], *rows])
    chain = Chain(Scheduler("instant", InstantModel()), FixedTools(ChatToolKit()), Settings())
    started, cpu_started, slowest = time.perf_counter(), time.process_time(), 0.0
    with closing(ChatStore(folder / "chats.db")) as store, closing(Runs(store, lambda job: chain)) as runs:
        run = runs.create(Job(PROMPT.read_text("utf-8"), COLUMNS), read_sheet(folder / "in.csv"))
        runs.start(run.id)
        while not runs.wait(run.id, LOOK_SECONDS):
            asked = time.perf_counter()
            runs.rows(run.id, runs.run(run.id).finished, 100)
            slowest = max(slowest, time.perf_counter() - asked)
        if (run := runs.run(run.id)).counts[RowState.DONE] != count:
            raise SystemExit(f"Only {run.counts[RowState.DONE]:,} of {count:,} rows are done. {run.reason}")
        export_run(run, runs.all_rows(run.id), folder / "out.csv")
    return time.perf_counter() - started, time.process_time() - cpu_started, slowest


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[10_000, 100_000])
    sizes, times = parser.parse_args().sizes, []
    for count in (10, *sizes):  # the first only pays for the imports
        with tempfile.TemporaryDirectory() as folder:
            times.append(measure(count, Path(folder)))
            stored = (Path(folder) / "chats.db").stat().st_size / 10**6
        if len(times) > 1:
            seconds, cpu, slowest = times[-1]
            print(f"{count:,} rows: {seconds:.1f} s, {cpu:.1f} s of CPU, {stored:.0f} MB", end="; ")
            print(f"slowest page {slowest * 1000:.0f} ms", flush=True)
    small, large = times[1], times[-1]
    print(
        f"{sizes[-1] / sizes[0]:g}x the rows: {large[0] / small[0]:.1f}x the time, {large[1] / small[1]:.1f}x the CPU"
    )


if __name__ == "__main__":
    main()
