"""Does tuning help? Generates data, trains, and scores the model before and after. Run it again to resume."""

import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from benchmarks.results import Run, load
from benchmarks.tools import HALVES, Half, Item, items, measure
from desktop.cli.train import run_with_progress
from engine.check.domain import Sandbox
from engine.check.record import check_is_due
from engine.check.run import check_model
from engine.check.task import Kind
from engine.errors import ChainringError
from engine.stop import StopToken
from engine.tuning.data.generate import OWN_SHARE, generate
from engine.tuning.data.output import write_records
from engine.tuning.training.base import find_base
from engine.tuning.training.chats import read_chats
from engine.tuning.training.recipe import Recipe
from engine.tuning.training.run import Tuning

TRAINED_DOMAINS = 3  # the first of each half; the tools of the others are in no example
HEADINGS = ("Model", "Failed", "With trained-on tools", "With tools never seen", "No-call tasks with a call")

app = typer.Typer(no_args_is_help=True, add_completion=False, help=__doc__)

Base = Annotated[str, Option(help="The model to tune.")]
Data = Annotated[Path, typer.Argument(help="The file of examples.", dir_okay=False)]


@app.command()
def data(file: Data, model: Base = "smollm2-360m", count: int = 4000, seed: int = 0, own: float = OWN_SHARE) -> None:
    """Write examples from the tools' signatures, leaving out any that happens to hold a task's message."""
    tools = [function for half in HALVES.values() for function in Sandbox(half[:TRAINED_DOMAINS]).functions]
    made = generate(tools, find_base(model).family, count, seed, own_share=own)
    asked = task_messages()
    kept = [one for one in made if not holds_any(asked, [message.content for message in one.messages])]
    write_records(file, (one.as_json() for one in kept))
    print(f"Wrote {len(kept):,} examples for {len(tools)} tools. {count - len(kept)} held a task's message.")


@app.command()
def train(
    file: Data,
    name: Annotated[str, Option(help="The tuned model's name.")],
    model: Base = "smollm2-360m",
    epochs: float = Recipe.epochs,
    minutes: float | None = None,
    learning_rate: float | None = None,
    rank: int = Recipe.rank,
    layers: int | None = None,
    batch: int = Recipe.batch,
) -> None:
    """Train as `chainring tune train` does, on data that holds no task. Prints the model's path."""
    asked = task_messages()
    for chat in read_chats(file):
        if holds_any(asked, [message.content for message in chat.messages]):
            raise ChainringError(f"Line {chat.line} of {file} holds a task's message. Remove it.")
    tuning = Tuning(file, model, Recipe(epochs, minutes, learning_rate, rank, layers, batch), name)
    run_with_progress(tuning)
    print(tuning.model.path)


@app.command()
def score(
    models: Annotated[list[str], typer.Argument(help="Catalogue names or .gguf files.")],
    half: Half = "tuning",
    out: Annotated[Path, Option(help="The folder of results.", file_okay=False)] = Path("benchmarks/results"),
    limit: Annotated[int | None, Option(min=1, help="Run only so many tasks, with the same mix of kinds.")] = None,
    check: Annotated[bool, Option(help="Calibrate each model first, as the window does.")] = True,
) -> None:
    """Print each model's failures as a row of a Markdown table."""
    print(f"| {' | '.join(HEADINGS)} |\n{'|---' * len(HEADINGS)}|")
    for model in models:
        if check and check_is_due(model, StopToken()):
            check_model(model, StopToken(), lambda done, total: None)
        run = Run("chainring", model, half, "tasks", "" if check else "unchecked")
        print(f"| {' | '.join(scored_row(run, items(half, 'tasks')[:limit], out))} |", flush=True)


def scored_row(run: Run, chosen: Sequence[Item], folder: Path) -> list[str]:
    failed = {item.id for item, verdict in measure(run, chosen, folder) if not verdict.solved}
    called = {task for task, attempt in load(folder)[run].items() if attempt.calls}
    trained = {task.id for domain in HALVES[run.half][:TRAINED_DOMAINS] for task in domain.tasks}
    everything = {item.id for item in chosen}
    no_call = {item.id for item in chosen if item.kind == Kind.NO_CALL}
    shares = ((failed, everything), (failed, everything & trained), (failed, everything - trained), (called, no_call))
    return [Path(run.model).name, *(f"{len(part & whole)} of {len(whole)}" for part, whole in shares)]


def task_messages() -> set[str]:
    tasks = (task for half in HALVES.values() for domain in half for task in domain.tasks)
    return {_words(message) for task in tasks for message in task.messages}


def holds_any(asked: set[str], texts: Sequence[str]) -> bool:
    """Whatever the case and punctuation. A message of under four words counts only as a whole line."""
    lines = {_words(line) for text in texts for line in text.splitlines()}
    whole = _words(" ".join(texts))
    return not asked.isdisjoint(lines) or any(message in whole for message in asked if message.count(" ") > 4)


def _words(text: str) -> str:
    return re.sub(r"\W+", " ", f" {text.casefold()} ")


if __name__ == "__main__":
    try:
        app()
    except (ChainringError, OSError) as error:
        sys.exit(str(error))
