"""`chainring models check`."""

from typing import Annotated

import typer


def check(name: Annotated[str, typer.Argument(help="An Ollama name, a catalogue name or a .gguf file.")]) -> None:
    """Measure how a model uses tools, and adapt Chainring to it. Takes a few minutes, and resumes if stopped."""
    from engine.check.run import check_model
    from engine.stop import StopToken

    record = check_model(name, StopToken(), lambda done, total: typer.echo(f"Checking: {done} of {total}", err=True))
    typer.echo(f"{name}: {record.score}")
