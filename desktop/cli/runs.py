"""`chainring runs`: background runs and their inbox, from a terminal."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import timedelta
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from desktop.cli.terminal import AsJson, tell, without_controls, written
from engine.errors import ChainringError

if TYPE_CHECKING:
    from desktop.workspace import Workspace
    from engine.runs import Run, Waiting
    from engine.runs.runs import Runs

PROGRESS_SECONDS = 2.0
ERRORS_SHOWN = 10

app = typer.Typer(help="List, resume and approve background runs.", no_args_is_help=True)

RunId = Annotated[str, typer.Argument(metavar="RUN", help="Its id, from `chainring runs list`.")]
Numbers = Annotated[list[int] | None, typer.Argument(metavar="[ROW]...", help="Row numbers from the inbox.")]
Every = Annotated[bool, typer.Option("--all", help="Every row of the run that waits for this.")]
Yes = Annotated[bool, typer.Option("--yes", help="Approve every call that would ask.")]


@app.command("list")
def list_runs(as_json: AsJson = False) -> None:
    """List the runs, newest first."""
    with _opened() as workspace:
        runs = workspace.runs.runs()
    lines = (f"{run.id}  {run.state:9}  {run.title}: {_counts(run)}" for run in runs)
    typer.echo(json.dumps(list(map(_record, runs)), indent=2) if as_json else without_controls("\n".join(lines)))


@app.command()
def inbox(as_json: AsJson = False) -> None:
    """List the calls that wait for approval, and the changes whose outcome is unknown."""
    with _opened() as workspace:
        calls = workspace.runs.inbox()
    records = [
        {"run": one.run_id, "row": one.number, "name": one.call.name, "arguments": one.call.arguments}
        | {"unknown": one.is_unknown, "repeat": one.is_repeat, "chat": one.chat_id}
        for one in calls
    ]
    lines = (f"{one.run_id}  {_described(one)}" for one in calls)
    typer.echo(json.dumps(records, indent=2) if as_json else without_controls("\n".join(lines)))


@app.command()
def approve(
    run_id: RunId,
    rows: Numbers = None,
    every: Every = False,
    edit: Annotated[str, typer.Option(metavar="JSON", help="Arguments to replace; null removes one.")] = "{}",
    again: Annotated[bool, typer.Option("--again", help="With --all: repeat another run's changes too.")] = False,
) -> None:
    """Approve waiting calls, and finish their rows."""
    try:
        arguments = dict(**json.loads(edit))
    except (ValueError, TypeError):
        raise ChainringError('--edit takes one JSON object, such as {"subject": "Hello"}.') from None
    with _deciding(run_id, rows, every, unknown=False) as (runs, calls):
        calls = [one for one in calls if again or rows or not one.is_repeat]
        edits = {
            one.call.id: {
                name: value
                for name, value in (one.call.arguments | arguments).items()
                if value is not None or name not in arguments
            }
            for one in calls
        }
        runs.decide(calls, True, edits)


@app.command()
def deny(run_id: RunId, rows: Numbers = None, every: Every = False) -> None:
    """Deny waiting calls, and finish their rows."""
    with _deciding(run_id, rows, every, unknown=False) as (runs, calls):
        runs.decide(calls, False)


@app.command()
def settle(
    run_id: RunId,
    happened: Annotated[bool, typer.Option("--happened/--redo", help="It happened; or it did not, so do it now.")],
    rows: Numbers = None,
    every: Every = False,
) -> None:
    """Say what became of changes that were cut off, and finish their rows."""
    with _deciding(run_id, rows, every, unknown=True) as (runs, calls):
        runs.settle(calls, happened)


@app.command()
def resume(run_id: RunId, yes: Yes = False, as_json: AsJson = False) -> None:
    """Go on with a run."""
    with _opened() as workspace:
        conclude(workspace.runs, see_through(workspace.runs, run_id, yes), as_json)


@app.command()
def pause(run_id: RunId) -> None:
    """Pause a run, also one that the window or another terminal works on."""
    with _opened() as workspace:
        workspace.runs.pause(workspace.runs.run(run_id).id)


@app.command()
def cancel(run_id: RunId) -> None:
    """Cancel a run's unfinished rows, and take their calls out of the inbox."""
    with _opened() as workspace:
        workspace.runs.cancel(workspace.runs.run(run_id).id)


@app.command()
def export(run_id: RunId, out: Annotated[Path, typer.Argument(metavar="FILE", help=".csv, .xlsx or .jsonl")]) -> None:
    """Write a run's rows and results to a file."""
    with _opened() as workspace:
        workspace.export_run(run_id, out)


@app.command()
def delete(
    run_id: RunId, yes: Annotated[bool, typer.Option("--yes", help="Do not ask, even if the run made changes.")] = False
) -> None:
    """Delete a run, with its copy of the input, its rows' chats and the record of its changes."""
    with _opened() as workspace:
        if not yes and workspace.runs.made_changes(run_id):
            warning = "This run made changes. Once it is deleted, a later run will not know that, and may repeat them."
            if not sys.stdin.isatty():
                raise ChainringError(f"{warning} Pass --yes to delete it.")
            if not typer.confirm(f"{warning} Delete it?", err=True):
                raise ChainringError("The run was not deleted.")
        workspace.runs.delete(run_id)


def see_through(runs: Runs, run_id: str, yes: bool, first: int | None = None) -> Run:
    """Work until no row is due. Calls that ask are put to a terminal at the end, or else stay in the inbox."""
    from engine.runs import RunState

    if yes and runs.run(run_id).state is not RunState.ELSEWHERE:  # a command that is refused approves nothing
        due = [one for one in runs.inbox(run_id) if not one.is_repeat and (first is None or one.index < first)]
        runs.decide(due, True, start=False)
    runs.start(run_id, first, approve_all=yes)
    while not (run := _follow(runs, run_id)).reason and sys.stdin.isatty():
        if not (calls := [one for one in runs.inbox(run_id) if not one.is_unknown]):
            break
        for one in calls:
            tell(_described(one))
            runs.decide([one], typer.confirm("Run it?", err=True))
    return run


def conclude(runs: Runs, run: Run, as_json: bool) -> None:
    """Report, and fail unless every row that was due is done."""
    from engine.runs import RowState, RunState

    for row in islice((row for row in runs.all_rows(run.id) if row.error), ERRORS_SHOWN):
        tell(f"Row {row.number} ({row.state}): {row.error}")
    typer.echo(json.dumps(_record(run), indent=2) if as_json else f"Run {run.id}: {_counts(run)}.")
    advice = {
        RowState.NEEDS_APPROVAL: f"See `chainring runs inbox`, then `chainring runs approve {run.id} ROW...`.",
        RowState.UNKNOWN: f"Find out if the change happened, then `chainring runs settle {run.id} ROW --happened` "
        "or `--redo`.",
        RowState.FAILED: "The error column says why. Correct the row, or pass --retry to `chainring batch`.",
        RowState.CANCELLED: "Pass --retry to `chainring batch` to run them.",
    }
    left = [f"{run.counts[state]:,} {state}. {text}" for state, text in advice.items() if run.counts[state]]
    left += _repeats(runs, run.id)
    if run.state is RunState.PAUSED or run.reason:
        left.insert(0, f"The run is paused, and the same command resumes it. {run.reason}".strip())
    if left:
        raise ChainringError(without_controls("\n".join(left)))


def _follow(runs: Runs, run_id: str) -> Run:
    shown = ""
    try:
        while not runs.wait(run_id, PROGRESS_SECONDS):
            if (counts := _counts(run := runs.run(run_id))) != shown:
                left = "" if run.seconds_left is None else f"; {timedelta(seconds=round(run.seconds_left))} left"
                tell(f"{(shown := counts)}{left}")
    except KeyboardInterrupt:
        runs.pause(run_id)
        tell("Paused. The same command resumes the run.")
        raise
    return runs.run(run_id)


@contextmanager
def _opened() -> Iterator[Workspace]:
    from desktop.workspace import Workspace
    from toolkits.registry import ToolRegistry

    with closing(Workspace(ToolRegistry())) as workspace:
        yield workspace


@contextmanager
def _deciding(run_id: str, rows: list[int] | None, every: bool, unknown: bool) -> Iterator[tuple[Runs, list[Waiting]]]:
    if bool(rows) == every:
        raise ChainringError("Name the rows, or pass --all. `chainring runs inbox` shows what waits.")
    with _opened() as workspace:
        runs = workspace.runs
        calls = {one.number: one for one in runs.inbox(runs.run(run_id).id) if one.is_unknown == unknown}
        if missing := [number for number in rows or () if number not in calls]:
            raise ChainringError(f"Row {missing[0]} does not wait for that. See `chainring runs inbox`.")
        yield runs, [calls[number] for number in rows or calls]
        run = _follow(runs, run_id)
        typer.echo(f"Run {run.id} ({run.state}): {_counts(run)}.")
        for note in _repeats(runs, run_id):
            tell(note)
        if run.reason:
            raise ChainringError(f"{run.reason} `chainring runs resume {run.id}` then goes on.")


def _repeats(runs: Runs, run_id: str) -> list[str]:
    count = sum(one.is_repeat for one in runs.inbox(run_id))
    advice = f"Deny them, or run `chainring runs approve {run_id} --all --again`."
    return [f"{count:,} of the waiting calls would repeat a change that another run made. {advice}"] if count else []


def _described(waiting: Waiting) -> str:
    why = "Cut off, so its outcome is unknown" if waiting.is_unknown else waiting.call.reason
    return f"row {waiting.number}  {written(waiting.call)}  {why}."


def _counts(run: Run) -> str:
    return ", ".join(f"{count:,} {state}" for state, count in run.counts.items() if count)


def _record(run: Run) -> dict[str, object]:
    shown = {"id": run.id, "title": run.title, "input": run.path, "model": run.job.model, "state": run.state}
    return shown | {"rows": run.total, "counts": run.counts, "reason": run.reason}
