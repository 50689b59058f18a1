"""`chainring models`: see which models there are, and get one."""

import sys
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from desktop.cli.terminal import AsJson, print_json, print_row
from engine.errors import ChainringError
from engine.models.progress import Progress, format_size
from engine.stop import StopToken

if TYPE_CHECKING:
    from engine.models.info import ListedModel

app = typer.Typer(help="List, get and check models.", no_args_is_help=True)


@app.command("list")
def list_models(as_json: AsJson = False) -> None:
    """List the models that are here, then those that can be fetched. * marks the chosen one."""
    from engine.models.survey import survey

    found = survey(StopToken())
    models = sorted(found.models, key=lambda model: not model.installed)
    scores = _scores([model.name for model in found.usable])
    scores |= {model.name: comparison for model in models if (comparison := found.comparison(model))}
    if as_json:
        described = [
            asdict(m) | {"backend": m.backend, "fit": m.fit, "chosen": found.is_chosen(m), "score": scores.get(m.name)}
            for m in models
        ]
        print_json(described)
    else:
        heading = ["", "NAME", "RUNS ON", "SIZE", "MEMORY", "LICENCE", "TOOL USE", "STATE"]
        rows = [heading, *(["*" * found.is_chosen(m), *_cells(m, scores.get(m.name, ""))] for m in models)]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        for row in rows:
            print_row(*map(str.ljust, row, widths))
    for problem in filter(None, (found.ollama_problem, found.server_problem)):
        typer.echo(problem, err=True)


@app.command()
def get(name: Annotated[str, typer.Argument(help="A catalogue name, an Ollama name or a .gguf file.")]) -> None:
    """Download a model, or add a file. Run it again to resume after Ctrl+C or a broken connection."""
    from engine.models.library import get_model

    line = ProgressLine()
    try:
        name = get_model(name, StopToken(), line.show)
    finally:
        line.end()
    typer.echo(f"{name} is ready.")


def _scores(names: list[str]) -> dict[str, str]:
    from engine.check.record import check_records

    try:
        return {name: record.score for name, record in check_records(names, StopToken()).items() if record.score}
    except ChainringError as error:
        typer.echo(f"The scores are left out. {error}", err=True)
        return {}


def _cells(model: "ListedModel", score: str) -> list[str]:
    memory = f"{format_size(model.memory)} ({model.fit})" if model.memory else ""
    state = "ready" if model.installed else "partly downloaded" if model.downloaded else "not downloaded"
    return [model.name, model.backend, model.size_text, memory, model.licence, score, model.problem or state]


class ProgressLine:
    """Rewrites one line on a terminal. A log gets a line for each tenth instead."""

    def __init__(self) -> None:
        self._width = 0
        self._last_step: tuple[str, int] | None = None

    def show(self, progress: Progress) -> None:
        step = (progress.stage, 10 * progress.done // (progress.total or 1))
        if sys.stderr.isatty() and not progress.warning:
            typer.echo(f"\r{progress!s:{self._width}}", nl=False, err=True)
            self._width = len(str(progress))
        elif step != self._last_step:
            self.end()
            typer.echo(progress, err=True)
        self._last_step = step

    def end(self) -> None:
        if self._width:
            typer.echo(err=True)
        self._width = 0
