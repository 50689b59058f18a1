"""`chainring tune`: teach a model your tools."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from desktop.cli.models import ProgressLine
from desktop.cli.tools import Toolkits
from desktop.cli.train import train
from engine.errors import ChainringError
from engine.models.progress import Progress

if TYPE_CHECKING:
    from desktop.workspace import Workspace
    from engine.calling.writer import Writer
    from engine.tuning.data.output import Record

app = typer.Typer(help="Teach a model your tools.", no_args_is_help=True)


@app.command()
def data(
    out: Annotated[Path, Option(metavar="FILE", help="The JSONL file to write.")],
    tools: Toolkits = None,
    model: Annotated[str, Option(help="Use this model's format. Without it, Llama 3.1's.")] = "",
    count: Annotated[int, Option(min=0, help="Examples to generate.")] = 1500,
    seed: Annotated[int, Option(help="Another seed gives other examples.")] = 0,
    reword: Annotated[bool, Option(help="Have --model reword the requests, which is slow on a CPU.")] = True,
    chats: Annotated[bool, Option(help="Add the replies that you marked good, and your corrections.")] = True,
) -> None:
    """Write training examples for your tools. None of yours is run."""
    from desktop.workspace import Workspace
    from engine.tuning.data.generate import format_of, generate
    from engine.tuning.data.marked import marked_examples
    from engine.tuning.data.output import write_records
    from engine.tuning.data.rewording import reworded
    from toolkits.builtin_cards import builtin_cards
    from toolkits.known_secrets import known_secrets
    from toolkits.registry import ToolRegistry

    with closing(Workspace(ToolRegistry(tools or (), only=bool(tools)))) as workspace:
        workspace.tools.load()
        enabled, secrets, writer = workspace.tools.enabled(), known_secrets(), _writer(model)
        info = writer.info if writer else format_of()
        marked = list(marked_examples(workspace.store, info, partial(_instructions, workspace))) if chats else []
        rewording = partial(reworded, writer) if writer and reword else None
        examples = generate(enabled, info, count, seed, reword=rewording, known=builtin_cards(enabled))
        line, taught = ProgressLine(), set[str]()

        def records() -> Iterator[Record]:
            yield from marked
            for done, example in enumerate(examples):
                if done % max(count // 20, 1) == 0:
                    line.show(Progress(f"Generating: {done:,} of {count:,}"))
                taught.update(example.tools)
                yield example.as_json()

        try:
            write_records(out, records(), secrets)
        finally:
            line.end()
    typer.echo(f"Wrote {count:,} generated examples and {len(marked):,} from your chats to {out}.")
    typer.echo(f"They are in the {info.family.name} format, and call {len(taught):,} of your {len(enabled):,} tools.")
    if count and (left := [tool.name for tool in enabled if tool.name not in taught]):
        names = ", ".join(left[:10]) + (", …" if len(left) > 10 else "")
        advice = "Raise --count, or mark a good reply that calls them."
        typer.echo(f"No generated example calls {names}. {advice}", err=True)


def _writer(name: str) -> Writer | None:
    from engine.backends.scheduler import shared_model
    from engine.calling.writer import Writer
    from engine.settings import load_settings
    from engine.stop import StopToken

    if not name:
        return None
    model, stop = shared_model(name, load_settings()), StopToken()
    return Writer(model, model.ready(stop), stop)


def _instructions(workspace: Workspace, assistant: str) -> str:
    with suppress(ChainringError):  # it has been deleted since
        return workspace.assistants.get(assistant).instructions
    return ""


app.command()(train)
