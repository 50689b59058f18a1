"""How the window scales, as ratios within one run: `python -m benchmarks.window`."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from statistics import median
from typing import Annotated, Any, NamedTuple

import psutil
import typer

from benchmarks.window.chats import save_chat
from benchmarks.window.durability import ROOT, fill_disk, kill_writers
from engine.models.locate import gguf_path
from engine.store.chats import ChatStore

IDLE_SECONDS = 3
PACED_TOKENS = 100


class Row(NamedTuple):
    name: str
    value: float
    limit: float
    detail: str
    at_least: bool = False

    @property
    def is_within(self) -> bool:
        return self.value >= self.limit if self.at_least else self.value <= self.limit


def ratio(name: str, larger: float, smaller: float, limit: float, unit: str) -> Row:
    return Row(name, larger / smaller, limit, f"{larger:.4g} against {smaller:.4g} {unit}")


def launch_rows(folder: Path, chats: int, repeats: int, clock: str) -> Iterator[Row]:
    empty, full = folder / "empty", folder / "full"
    with closing(ChatStore(full / "chats.db")) as store:
        for number in range(chats):
            save_chat(store, f"chat-{number}", turns=1)
    # Taken in turns, so that a busy moment slows all three. The first round fills the caches.
    rounds = [[_launch(*case) for case in (("bare", empty), ("app", empty), ("app", full))] for _ in range(repeats + 1)]

    def milliseconds(case: int, moment: str) -> float:
        return 1000 * median(launches[case][moment][clock] for launches in rounds[1:])

    yield ratio(
        "Launch until typing, against a bare window", milliseconds(1, "paint"), milliseconds(0, "paint"), 3, "ms"
    )
    yield ratio(
        f"Launch with {chats:,} chats, against none", milliseconds(2, "list"), milliseconds(1, "list"), 1.5, "ms"
    )
    with start_child("window.launch", full, "app") as child:
        _moments(child)
        time.sleep(IDLE_SECONDS)
        process = psutil.Process(child.pid)
        resident = sum(member.memory_info().rss for member in (process, *process.children(recursive=True)))
        child.terminate()
    yield Row("Idle memory in MB", resident / 1e6, 200, f"with {chats:,} chats")


def chat_rows(folder: Path, messages: int, turns: int, tokens: int, clock: str) -> Iterator[Row]:
    with closing(ChatStore(folder / "long" / "chats.db")) as store:
        save_chat(store, "long", messages // 2)
        save_chat(store, "short", 15)
    long, short = _probe(folder / "long", "opening", clock)
    yield ratio(f"Opening {messages:,} messages, against 30", long, short, 1.5, "ms")
    late, early = _probe(folder / "long", "streaming", tokens)
    name = f"CPU time for a token at the end of {tokens:,} in that chat, against the start of an empty one"
    yield ratio(name, late, early, 2, "ms")
    after, before = _probe(folder / "growth", "memory", turns)
    yield ratio(f"Memory after {turns} turns, against {turns // 10}", after, before, 1.25, "MB")


def pace_rows(folder: Path, model: str, tokens: int = PACED_TOKENS) -> Iterator[Row]:
    child = start_child("window.pace", folder / "pace", portable(model), tokens)
    shown, bare = json.loads(child.communicate()[0])
    name = "Tokens a second shown in the window, against the bare backend"
    yield ratio(name, shown, bare, 0.95, "tokens a second")._replace(at_least=True)


def durability_rows(folder: Path, kills: int) -> Iterator[Row]:
    faults = kill_writers(folder / "killed.db", kills)
    yield Row(f"Losses in {kills} kills, two writers at a time", len(faults), 0, " ".join(faults[:3]))
    if os.name == "posix":
        faults = fill_disk(folder / "filled.db", room=1_000_000)
        yield Row("Losses when the files cannot grow", len(faults), 0, " ".join(faults[:3]))


def main(
    quick: Annotated[bool, typer.Option(help="Small sizes, to check that it runs.")] = False,
    cpu: Annotated[bool, typer.Option(help="Count CPU time, not the clock's, as on a busy machine.")] = False,
    model: Annotated[str, typer.Option(help="Also compare the window's pace with this model's own.")] = "",
) -> None:
    """Print a Markdown table. Exits with 1 if a figure is beyond its limit."""
    chats, repeats, messages, turns, tokens, kills = (
        (200, 2, 200, 50, 800, 4) if quick else (10_000, 7, 2000, 500, 4000, 100)
    )
    clock, within = "cpu" if cpu else "wall", True
    print("| Figure | Measured | Limit | From |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for rows in (
            launch_rows(folder, chats, repeats, clock),
            chat_rows(folder, messages, turns, tokens, clock),
            pace_rows(folder, model) if model else (),
            durability_rows(folder, kills),
        ):
            for row in rows:
                limit = f"{'at least ' * row.at_least}{row.limit:g}"
                print(f"| {row.name} | {row.value:.3g} | {limit} | {row.detail} |", flush=True)
                within &= row.is_within
    raise typer.Exit(0 if within else 1)


def portable(model: str) -> str:
    """A name for the model that holds in a scratch data folder too."""
    return str(path.resolve()) if model and (path := gguf_path(model)) else model


def start_child(module: str, home: Path, *arguments: object) -> "subprocess.Popen[str]":
    # An installed program starts from compiled modules, whatever this shell prefers.
    bytecode = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(home.with_name("bytecode"))}
    environment = os.environ | bytecode | {"CHAINRING_HOME": str(home)}
    if sys.platform == "linux" and not {"DISPLAY", "WAYLAND_DISPLAY"} & environment.keys():
        environment |= {"QT_QPA_PLATFORM": "offscreen", "QT_LOGGING_RULES": "default.warning=false"}
    command = [sys.executable, "-m", f"benchmarks.{module}", *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=ROOT, env=environment)


def _moments(child: "subprocess.Popen[str]") -> dict[str, list[float]]:
    assert child.stdout
    lines = (child.stdout.readline().split() for _ in range(2))
    return {moment: [float(wall), float(cpu)] for moment, wall, cpu in lines}


def _launch(kind: str, home: Path) -> dict[str, dict[str, float]]:
    began = time.time()
    with start_child("window.launch", home, kind) as child:
        moments = _moments(child)
        child.terminate()
    return {moment: {"wall": wall - began, "cpu": cpu} for moment, (wall, cpu) in moments.items()}


def _probe(home: Path, *arguments: object) -> Any:
    return json.loads(start_child("window.probes", home, *arguments).communicate()[0])
