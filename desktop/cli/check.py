"""`chainring models check`."""

from dataclasses import replace
from typing import Annotated

import typer

from desktop.cli.models import ProgressLine
from engine.models.progress import Progress


def check(name: Annotated[str, typer.Argument(help="A name from `models list`, or a .gguf file.")]) -> None:
    """Measure how a model uses tools, and adapt Chainring to it. Takes a few minutes, and resumes if stopped."""
    from engine.check.run import check_model
    from engine.stop import StopToken

    line = ProgressLine()
    try:
        record = check_model(
            name,
            StopToken(),
            lambda done, total: line.show(Progress(f"Checking: {done} of {total}")),
            report_download=lambda step: line.show(replace(step, stage=f"Tool search: {step.stage.lower()}")),
        )
    finally:
        line.end()
    typer.echo(f"{name}: {record.score}")
    if record.caveat:
        typer.echo(f"{record.caveat} `chainring models get {name}` downloads it; then check again.", err=True)
