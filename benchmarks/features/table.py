"""Runs each surface in a process of its own, and gathers their figures."""

import json
import os
import shutil
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from benchmarks.features.inputs import serving, write_inputs
from benchmarks.features.timing import BY_CPU
from benchmarks.window.figures import portable, start_child
from engine.errors import ChainringError
from engine.stop import StopToken
from engine.tools.search.embedder import embedder_folder, get_embedder

COLUMNS = ("Window", "Command line", "API", "Floor")


class Row(NamedTuple):
    name: str
    milliseconds: dict[str, float]  # by column, where the feature exists


def feature_rows(model: str = "", cpu: bool = False) -> list[Row]:
    """Without a model, `ask` is left out."""
    get_embedder(StopToken())
    rows: dict[str, dict[str, float]] = defaultdict(dict)
    os.environ[BY_CPU] = "1" if cpu else ""
    with tempfile.TemporaryDirectory() as folder, serving(home := Path(folder, "user")) as address:
        shutil.copytree(embedder_folder(), home / "embedder")
        write_inputs(home)
        for surface, *more in (("api",), ("window",), ("command_line", portable(model))):
            child = start_child(f"features.{surface}", home, address, *more)
            if not (output := child.communicate()[0]):
                raise ChainringError(f"benchmarks.features.{surface} failed. Its error stands above.")
            for name, column, milliseconds in json.loads(output):
                rows[name][column] = milliseconds
    return [Row(*row) for row in rows.items()]


def markdown(rows: list[Row]) -> str:
    lines = [["Milliseconds", *COLUMNS], ["---", *["--:"] * len(COLUMNS)]]
    for name, times in rows:
        if name.startswith("`ask`"):
            name += f" (the floor is loading the model: {times['Floor'] / times['Command line']:.0%})"
        lines.append([name, *(_rounded(times[column]) if column in times else "" for column in COLUMNS)])
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def _rounded(milliseconds: float) -> str:
    return f"{milliseconds:,.{0 if milliseconds >= 10 else 1}f}"
