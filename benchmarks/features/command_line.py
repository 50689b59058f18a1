"""The features on the command line, each from the start of a process to its end."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

from benchmarks.features import inputs
from benchmarks.features.timing import Figure, hand_over, timed
from engine.backends.scheduler import shared_model
from engine.paths import home
from engine.settings import load_settings
from engine.stop import StopToken
from toolkits.registry import ToolRegistry

COLUMN = "Command line"


def time_python(*arguments: object, user: Path | None = None, repeats: int = 3) -> float:
    command = [sys.executable, *map(str, arguments)]
    environment = os.environ | {"CHAINRING_HOME": str(user or home())}
    return timed(partial(subprocess.run, command, env=environment, check=True, capture_output=True), repeats=repeats)


time_command = partial(time_python, "-m", "desktop")


def ask_figures(model: str) -> Iterator[Figure]:
    scheduler, name = shared_model(model, load_settings()), "`ask` from cold, with 5 tools"
    loading = timed(lambda: scheduler.ready(StopToken()), scheduler.unload)
    scheduler.unload()
    options = ("--model", model, "--tools", home() / f"tools_{inputs.FUNCTIONS[0]}.py")
    yield name, COLUMN, time_command("ask", "What is the capital of France? Answer in one word.", *options)
    yield name, "Floor", loading


def figures(address: str, model: str) -> Iterator[Figure]:
    interpreter = time_python("-c", "pass")
    yield from (("`--help`", COLUMN, time_command("--help")), ("`--help`", "Floor", interpreter))
    for statement in ("import engine", "from engine import ChainEngine"):
        yield from ((f"`{statement}`", "API", time_python("-c", statement)), (f"`{statement}`", "Floor", interpreter))
    if model:
        yield from ask_figures(model)
    for count in inputs.FUNCTIONS:
        listing = time_command("tools", "list", "--tools", home() / f"tools_{count}.py")
        yield f"Adding a toolkit of {count} functions", COLUMN, listing
    with closing(ToolRegistry()) as registry:
        key = registry.add_server(inputs.SERVER)
    for count in inputs.RECORDS:
        calling = time_command("tools", "run", "records", json.dumps({"count": count}), repeats=1)
        yield f"An MCP call with a result of {count:,} rows", COLUMN, calling
    registry.remove(key)
    for count in inputs.CHATS:
        chats = partial(time_command, "chats", user=home() / str(count))
        yield f"Searching {count:,} chats", COLUMN, chats("search", inputs.QUERY)
        yield f"Exporting {count:,} chats as JSON", COLUMN, chats("export", "--all", "--json")
    for turns in inputs.TURNS:
        yield f"Exporting a chat of {turns:,} turns", COLUMN, time_command("chats", "export", f"turns-{turns}")
    for size in inputs.KILOBYTES:
        url = json.dumps({"url": f"{address}/{size}.html"})
        yield (
            f"Scraping a page of {size:,} kB",
            COLUMN,
            time_command("tools", "run", "webscrape", url, "--tools", "web"),
        )


if __name__ == "__main__":
    hand_over(figures(*sys.argv[1:]))
