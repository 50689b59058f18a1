"""The benchmarks' command line."""

import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from benchmarks import results, techniques
from benchmarks.tools import Client, Half, Suite, items, measure
from engine.errors import ChainringError

app = typer.Typer(no_args_is_help=True, add_completion=False, help="Chainring's benchmarks.")

Folder = Annotated[Path, Option(help="The folder of results.", file_okay=False)]
RESULTS = Path("benchmarks/results")


@app.command()
def tools(
    model: Annotated[str, Option(help="An Ollama name or, for Chainring, also a .gguf file.")],
    half: Half = "reporting",
    suite: Suite = "tasks",
    client: Client = "chainring",
    out: Folder = RESULTS,
    label: Annotated[str, Option(help="Keeps a variant's results apart.")] = "",
    only: Annotated[list[str] | None, Option(help="An id or a kind to run. Can be repeated.")] = None,
    limit: Annotated[int | None, Option(min=1, help="Run only so many, with the same mix of kinds.")] = None,
    without: Annotated[techniques.Technique | None, Option(help="Switch off one of Chainring's techniques.")] = None,
) -> None:
    """Measure how many tasks a client solves. Run it again to resume."""
    chosen = [item for item in items(half, suite) if not only or item.id in only or item.kind in only][:limit]
    if not chosen:
        raise ChainringError(f"Nothing in the {half} half has that id or kind. Try --only 'one call'.")
    solved = 0
    run = results.Run(client, model, half, suite, f"{label} without {without}".strip() if without else label)
    with techniques.without(without) if without else nullcontext():
        for item, verdict in measure(run, chosen, out):
            solved += verdict.solved
            print(f"{item.id:<22} {item.kind:<18} {verdict.fault or 'solved'}", flush=True)
    print(f"{client} solved {solved} of {len(chosen)}.")


@app.command()
def report(
    half: Half = "reporting",
    out: Folder = RESULTS,
    chart: Annotated[Path | None, Option(help="Also draw an SVG chart here.", dir_okay=False)] = None,
) -> None:
    """Score the stored results, and print them as a Markdown table."""
    from benchmarks.report import solved_chart, summarise, table

    summaries = summarise(out, half)
    print(table(summaries))
    if chart:
        chart.write_text(solved_chart(summaries), encoding="utf-8")


@app.command()
def speed(
    model: Annotated[str, Option(help="The model's name on Ollama.")],
    gguf: Annotated[Path, Option(help="The same model as a file, for llama.cpp.", exists=True, dir_okay=False)],
    served: Annotated[str, Option(help="The same model as server:NAME, to time a run there too.")] = "",
    limit: Annotated[int, Option(min=1, help="How many tasks each client is timed on.")] = 16,
    only: Annotated[list[str] | None, Option(help="A part to run. Can be repeated.")] = None,
    out: Folder = RESULTS,
) -> None:
    """Time everything, and print Markdown tables. Run it again to resume. Leave the machine idle meanwhile."""
    from benchmarks.speed import Setup, run_parts

    for text in run_parts(Setup(model, str(gguf.resolve()), limit, out / "speed", served), only or ()):
        print(text, flush=True)


if __name__ == "__main__":
    try:
        app()
    except (ChainringError, OSError) as error:
        sys.exit(str(error))
