"""`chainring tune train`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from desktop.cli.check import check
from desktop.cli.models import ProgressLine
from engine.errors import ChainringError
from engine.models.progress import Progress
from engine.settings import DEFAULT_MODEL
from engine.stop import StopToken
from engine.tuning.training.recipe import Recipe, Standing

if TYPE_CHECKING:
    from engine.tuning.training.run import Tuning


def train(
    data: Annotated[Path, typer.Argument(help="Chat JSONL, as `chainring tune data` writes it.")],
    model: Annotated[str, Option(help="The base: a catalogue name, a Hugging Face id or a folder.")] = DEFAULT_MODEL,
    name: Annotated[str, Option(help="The result's name. By default the base's, with -tuned.")] = "",
    epochs: Annotated[float, Option(min=0.001, max=100, help="Passes over the data.")] = Recipe.epochs,
    minutes: Annotated[float | None, Option(min=0.01, max=1e6, help="Train for no longer than this.")] = None,
    learning_rate: Annotated[float | None, Option(min=1e-7, max=0.1, help="By default fitted to the model.")] = None,
    rank: Annotated[int, Option(min=1, max=256, help="The adapter's rank.")] = Recipe.rank,
    layers: Annotated[int | None, Option(min=1, help="Adapt only the last so many layers, which is faster.")] = None,
    batch: Annotated[int, Option(min=1, max=100_000, help="Tokens in a step.")] = Recipe.batch,
    checked: Annotated[bool, Option("--check/--no-check", help="Score the model before and after.")] = True,
) -> None:
    """Teach a model your tools, and add the result to the list of models. Run it again to resume."""
    from engine.tuning.training.run import Tuning

    tuning = Tuning(data.expanduser(), model, Recipe(epochs, minutes, learning_rate, rank, layers, batch), name)
    run_with_progress(tuning)
    tuned = tuning.model
    typer.echo(f"{tuned.name} is in the model picker. For --model, it is {tuned.path}")
    _offer_to_ollama(tuning)
    if checked:
        from engine.check.record import check_is_due

        for path in (tuned.untuned, str(tuned.path)):
            if check_is_due(path, StopToken()):
                check(path)
        if comparison := tuned.comparison(StopToken()):
            typer.echo(f"Before and after tuning: {comparison}")


def run_with_progress(tuning: "Tuning") -> None:
    line, shown = ProgressLine(), -1

    def show_step(standing: Standing) -> None:
        nonlocal shown
        if sys.stderr.isatty() or int(standing.share * 50) > shown:  # a log gets a line for every 2%
            shown = int(standing.share * 50)
            line.show(Progress(str(standing)))

    try:
        tuning.run(StopToken(), line.show, show_step)
    except KeyboardInterrupt:
        line.show(Progress("Stopped. Run the same command to resume.", warning=True))
        raise
    finally:
        line.end()


def _offer_to_ollama(tuning: "Tuning") -> None:
    from engine.backends.ollama.server import OllamaUnreachable
    from engine.tuning.training.ollama_copy import copy_to_ollama

    tuned = tuning.model
    try:
        copy_to_ollama(tuned.path, tuned.ollama_name, tuning.base.family, StopToken())
    except OllamaUnreachable:
        typer.echo("To have it on Ollama too, start Ollama and run the same command again.", err=True)
    except ChainringError as error:
        typer.echo(f"It was not added to Ollama. {error}", err=True)
    else:
        typer.echo(f"On Ollama, it is {tuned.ollama_name}")
