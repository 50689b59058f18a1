"""Time per task. Each client runs all of its tasks in a row, so that none loses its cache to another."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from statistics import mean

from benchmarks import results
from benchmarks.chart import Bar, bar_chart
from benchmarks.clients import Timed, chainring
from benchmarks.domains import DOMAINS
from benchmarks.report import TITLES
from benchmarks.results import Run
from benchmarks.speed.setup import Setup, other_tools, table
from benchmarks.tools import attempt_of, items, measure
from engine.backends.scheduler import unload_models
from engine.check.domain import mixed_tasks
from engine.check.task import Task

MANY_TOOLS = 1000


@dataclass(frozen=True)
class Figures:
    run: Run
    seconds: float
    solved: int
    tokens_read: float

    @property
    def is_ours(self) -> bool:
        return self.run.client == "chainring"


def time_per_task(setup: Setup) -> str:
    figures = [_measure(setup, run, try_out) for run, try_out in _contenders(setup)]
    fastest = min(each.seconds for each in figures if not each.is_ours)
    slowest = max(each.seconds for each in figures)
    bars = [
        Bar(TITLES[f.run.client], _about(f, setup), f.seconds / slowest, f"{f.seconds:.1f} s", f.is_ours)
        for f in figures
    ]
    (setup.folder / "time-per-task.svg").write_text(bar_chart("Time per task", bars), encoding="utf-8")
    rows = [
        [
            ", ".join(filter(None, [TITLES[each.run.client], each.run.label])),
            f"{each.seconds:.2f}",
            f"{fastest / each.seconds:.2f}x",
            f"{each.solved} of {setup.tasks}",
            f"{each.seconds * setup.tasks / each.solved:.1f}" if each.solved else "–",
            f"{each.tokens_read:.0f}" if each.tokens_read else "–",
        ]
        for each in figures
    ]
    headings = ["", "Seconds a task", "Against the fastest peer", "Solved", "Seconds a solved task", "Tokens read"]
    return table(headings, rows)


def _contenders(setup: Setup) -> Iterator[tuple[Run, Callable[[Task], Timed]]]:
    def ours(model: str, label: str) -> Run:
        return Run("chainring", model, "reporting", "tasks", label)

    for backend, model in ("Ollama", setup.model), ("llama.cpp", setup.gguf):
        attempt = partial(chainring.attempt, model, domains=DOMAINS)
        yield ours(model, backend), attempt
        yield ours(model, f"{backend}, typed"), partial(attempt, typed=True)
    others = other_tools(MANY_TOOLS)
    yield ours(setup.gguf, f"llama.cpp, {MANY_TOOLS:,} tools"), partial(attempt, crowd=others)
    for peer in "ollama-top4", "ollama", "chainollama":
        run = Run(peer, setup.model, "reporting", "tasks")
        yield run, partial(attempt_of, run)


def _measure(setup: Setup, run: Run, try_out: Callable[[Task], Timed]) -> Figures:
    chosen = items(run.half, run.suite)[: setup.tasks]
    if any(item.id not in results.load(setup.folder).get(run, {}) for item in chosen):
        unload_models()  # or llama.cpp would still hold these very tasks
        try_out(mixed_tasks(DOMAINS)[-1])  # loads the model, and has it read what all the tasks begin with
    solved = sum(verdict.solved for _, verdict in measure(run, chosen, setup.folder, try_out))
    stored = results.load(setup.folder)[run]
    attempts = [stored[item.id] for item in chosen]
    return Figures(run, mean(a.seconds for a in attempts), solved, mean(a.tokens_read for a in attempts))


def _about(figures: Figures, setup: Setup) -> str:
    return ", ".join(filter(None, [figures.run.label, f"{figures.solved} of {setup.tasks} solved"]))
