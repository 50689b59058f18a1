"""`chainring batch`: an assistant at work on every row of a file."""

from __future__ import annotations

from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from desktop.cli.runs import Yes, conclude, see_through
from desktop.cli.terminal import AsJson, tell
from desktop.cli.tools import Toolkits
from engine.errors import ChainringError


def batch(
    source: Annotated[Path, typer.Argument(metavar="INPUT", help="A CSV, Excel or JSONL file, or a folder.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="Where the results go: .csv, .xlsx or .jsonl.")],
    prompt: Annotated[str, typer.Option(metavar="TEMPLATE", help="The message, with {column} fields.")] = "",
    prompt_file: Annotated[Path | None, typer.Option(metavar="FILE", help="Read the template from a file.")] = None,
    column: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME:TYPE", help="A result: text, int, number, bool, or choices as in a|b|c."),
    ] = None,
    sheet: Annotated[str, typer.Option(metavar="NAME", help="The worksheet, where there are several.")] = "",
    first: Annotated[int | None, typer.Option(min=1, metavar="N", help="Try only the first rows.")] = None,
    retry: Annotated[bool, typer.Option("--retry", help="Also run the failed and cancelled rows again.")] = False,
    fresh: Annotated[bool, typer.Option("--fresh", help="Begin anew. A change made before asks first.")] = False,
    model: Annotated[str, typer.Option(help="A name from `models list`, or a .gguf file.")] = "",
    assistant: Annotated[str, typer.Option(metavar="NAME", help="The assistant that does the work.")] = "",
    tools: Toolkits = None,
    attach: Annotated[list[Path] | None, typer.Option(metavar="FILE", help="Give every row this file.")] = None,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Run a prompt on every row of a file. The same command again resumes."""
    from desktop.workspace import Workspace
    from engine.runs import Column, Job, RowState
    from engine.stop import StopToken
    from toolkits.documents import read_document
    from toolkits.registry import ToolRegistry
    from toolkits.sheets import check_destination, read_sheet

    if bool(prompt) == bool(prompt_file):
        raise ChainringError("Give the template with either --prompt or --prompt-file.")
    columns = tuple(map(Column.parse, column or ()))
    for given in filter(None, (source, prompt_file, *(attach or ()))):
        check_destination(out, str(given.expanduser().resolve()))
    rows = read_sheet(source, sheet)
    with closing(Workspace(ToolRegistry())) as workspace:
        job = Job(
            read_document(prompt_file) if prompt_file else prompt,
            columns,
            assistant and workspace.assistants.get(assistant).name,
            _anywhere(model) if model.lower().endswith(".gguf") else model,
            tuple(_anywhere(name) if name.endswith(".py") or Path(name).is_dir() else name for name in tools or ()),
            tuple(workspace.read_attachment(path, StopToken()) for path in attach or ()),
        )
        run = workspace.runs.create(job, rows, fresh=fresh)
        for note in rows.notes:
            tell(note)
        if kept := run.counts[RowState.DONE] + run.waiting:
            tell(f"Resuming run {run.id}: {kept:,} of {run.total:,} rows are through. Pass --fresh to begin anew.")
        if retry:
            workspace.runs.retry(run.id, cancelled=True, start=False)
        run = see_through(workspace.runs, run.id, yes, first)
        if run.counts[RowState.DONE] or run.waiting or not run.reason:
            workspace.export_run(run.id, out)
            tell(f"Wrote {out}.")
        conclude(workspace.runs, run, as_json)


def _anywhere(path: str) -> str:
    """A run may be resumed from another folder, or in the window."""
    return str(Path(path).expanduser().resolve())
