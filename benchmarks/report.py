"""The stored results, scored, as a table and a chart."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from statistics import mean

from benchmarks import bfcl_data, results
from benchmarks.chart import Bar, bar_chart
from benchmarks.tools import items
from engine.check.task import Kind, Verdict
from engine.errors import ChainringError

TITLES = {
    "chainring": "Chainring",
    "ollama-top4": "Ollama, top 4 by MiniLM",
    "ollama": "Ollama, all tools",
    "chainollama": "chainollama 0.7",
}

Scored = list[tuple[str, Verdict]]  # each with its kind or category


@dataclass
class Summary:
    client: str
    title: str
    model: str
    suites: dict[str, Scored] = field(default_factory=lambda: {"tasks": [], "bfcl": []})


def summarise(folder: Path, half: str) -> list[Summary]:
    summaries: dict[tuple[str, str], Summary] = {}
    for run, attempts in results.load(folder).items():
        if run.half == half:
            title = TITLES[run.client] + (f" ({run.label})" if run.label else "")
            summary = summaries.setdefault((title, run.model), Summary(run.client, title, Path(run.model).name))
            attempted = [item for item in items(half, run.suite) if item.id in attempts]
            summary.suites[run.suite] = [(item.kind, item.score(attempts[item.id])) for item in attempted]
    if not summaries:
        raise ChainringError(f"{folder} holds no results for the {half} half. Run the tools command first.")
    return sorted(summaries.values(), key=lambda summary: (list(TITLES).index(summary.client), summary.title))


def table(summaries: list[Summary]) -> str:
    """Every cell gives its count, so that an unfinished run shows."""
    columns = [_column(summary) for summary in summaries]
    rows = [
        ["", *(summary.title for summary in summaries)],
        ["---"] * (len(summaries) + 1),
        *([heading, *(column[heading] for column in columns)] for heading in columns[0]),
    ]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def solved_chart(summaries: list[Summary]) -> str:
    bars = []
    for summary in summaries:
        if solved := [verdict.solved for _, verdict in summary.suites["tasks"]]:
            bars.append(Bar(summary.title, summary.model, mean(solved), _share(solved), summary.client == "chainring"))
    return bar_chart("Tasks solved", bars)


def _column(summary: Summary) -> dict[str, str]:
    tasks = summary.suites["tasks"]
    changes = sum(verdict.unrequested_change for _, verdict in tasks)
    return {
        "Model": summary.model,
        **_solved("Tasks solved", tasks, Kind),
        "**Tasks with an unrequested change**": f"{changes} of {len(tasks)}" if tasks else "–",
        **_solved("BFCL", summary.suites["bfcl"], bfcl_data.CATEGORIES),
    }


def _solved(heading: str, scored: Scored, kinds: Iterable[str]) -> dict[str, str]:
    cells = {f"**{heading}**": _share([verdict.solved for _, verdict in scored])}
    for kind in kinds:
        cells[kind.replace("_", " ")] = _share([verdict.solved for its_kind, verdict in scored if its_kind == kind])
    return cells


def _share(solved: list[bool]) -> str:
    return f"{sum(solved) / len(solved):.0%} ({sum(solved)}/{len(solved)})" if solved else "–"
