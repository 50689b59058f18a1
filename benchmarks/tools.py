"""Runs one client on one suite, going on from where an earlier run ended."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Literal

from benchmarks import bfcl_data, bfcl_score, domains, results
from benchmarks.bfcl_data import Case
from benchmarks.clients import Timed, chainollama_peer, ollama_tools
from benchmarks.results import Run
from engine.check import domains as tuning_domains
from engine.check.domain import mixed_tasks
from engine.check.task import Attempt, Task, Verdict, score
from engine.errors import ChainringError

Client = Literal["chainring", "ollama", "ollama-top4", "chainollama"]
Half = Literal["reporting", "tuning"]
Suite = Literal["tasks", "bfcl"]

HALVES = {"reporting": domains.DOMAINS, "tuning": tuning_domains.DOMAINS}


@dataclass(frozen=True)
class Item:
    """A task or a BFCL case."""

    id: str
    kind: str
    source: Task | Case
    score: Callable[[Attempt], Verdict]


def items(half: str, suite: str) -> list[Item]:
    if suite == "bfcl":
        return [Item(case.id, case.category, case, partial(bfcl_score.score, case)) for case in bfcl_data.sample(half)]
    return [Item(task.id, task.kind, task, partial(score, task)) for task in mixed_tasks(HALVES[half])]


def measure(
    run: Run, chosen: Sequence[Item], folder: Path, try_out: Callable[[Any], Timed] | None = None
) -> Iterator[tuple[Item, Verdict]]:
    """Stored attempts are used again, except those that the client gave up on. `try_out` stands in for the client."""
    stored = results.load(folder).get(run, {})
    for item in chosen:
        attempt = stored.get(item.id)
        if attempt is None or attempt.error:
            attempt = try_out(item.source) if try_out else attempt_of(run, item.source)
            results.record(folder, run, item.id, attempt)
        yield item, item.score(attempt)


def attempt_of(run: Run, source: Task | Case) -> Timed:
    match run.client, source:
        case "ollama", Case():
            return ollama_tools.first_response(run.model, source)
        case "ollama", Task():
            return ollama_tools.attempt(run.model, source, HALVES[run.half])
        case "ollama-top4", Task():
            return ollama_tools.attempt(run.model, source, HALVES[run.half], ollama_tools.top_four)
        case "chainollama", Task():
            return chainollama_peer.attempt(run.model, source, HALVES[run.half])
        case "chainring", _:
            from benchmarks.clients import chainring

            if isinstance(source, Case):
                return chainring.first_response(run.model, source)
            return chainring.attempt(run.model, source, HALVES[run.half])
    raise ChainringError(f"BFCL is not run for {run.client}. Choose the client chainring or ollama.")
