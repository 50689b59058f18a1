"""The stored results, scored, as a table and a chart."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from html import escape
from pathlib import Path

from benchmarks import bfcl_data, results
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


def bar_chart(summaries: list[Summary]) -> str:
    shown = [summary for summary in summaries if summary.suites["tasks"]]
    height = 64 + 48 * len(shown)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="760" height="{height}" role="img" '
        'font-family="Inter, sans-serif" font-size="14" fill="#1f2430">',
        "<title>Tasks solved by each client</title>",
        f'<rect width="760" height="{height}" rx="10" fill="#ffffff"/>',
        '<text x="20" y="32" font-size="16" font-weight="600">Tasks solved</text>',
    ]
    for index, summary in enumerate(shown):
        solved = [verdict.solved for _, verdict in summary.suites["tasks"]]
        top, width = 54 + 48 * index, round(400 * sum(solved) / len(solved))
        colour = "#0f766e" if summary.client == "chainring" else "#9aa1b1"
        parts += [
            f'<text x="20" y="{top + 12}">{escape(summary.title)}</text>',
            f'<text x="20" y="{top + 28}" font-size="11" fill="#646b7a">{escape(summary.model)}</text>',
            f'<rect x="240" y="{top}" width="400" height="28" rx="4" fill="#eef0f4"/>',
            f'<rect x="240" y="{top}" width="{width}" height="28" rx="4" fill="{colour}"/>',
            f'<text x="650" y="{top + 19}">{_share(solved)}</text>',
        ]
    return "\n".join([*parts, "</svg>\n"])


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
