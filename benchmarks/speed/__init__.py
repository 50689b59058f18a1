"""Every figure on speed, from one command. A finished part is kept in the folder of results, and not run again."""

import subprocess
import sys
from collections.abc import Callable, Collection, Iterator

from benchmarks.speed.chats import reopened_chat, tenth_turn
from benchmarks.speed.interruption import chat_during_run
from benchmarks.speed.setup import Setup
from benchmarks.speed.tasks import time_per_task
from engine.backends.scheduler import unload_models
from engine.errors import ChainringError

__all__ = ["Setup", "run_parts"]

BEYOND_LIMIT = 1  # the exit status of a benchmark that ran to its end and missed a limit


def _printed_by(module: str, *arguments: str) -> str:
    child = subprocess.run([sys.executable, "-m", f"benchmarks.{module}", *arguments], capture_output=True, text=True)
    if child.returncode and (child.stderr or child.returncode != BEYOND_LIMIT):
        raise ChainringError(f"benchmarks.{module} failed:\n{child.stdout}{child.stderr}")
    return child.stdout


PARTS: dict[str, Callable[[Setup], str]] = {
    "tasks": time_per_task,
    "tenth-turn": tenth_turn,
    "reopened": reopened_chat,
    "window": lambda setup: _printed_by("window", "--model", setup.gguf),
    "features": lambda setup: _printed_by("features", "--model", setup.gguf),
    "llama-settings": lambda setup: _printed_by("llama_settings", setup.gguf),
    "runs": lambda setup: _printed_by("runs.speed", setup.model, setup.gguf, *filter(None, [setup.served])),
    "during-run": chat_during_run,
    "runs-scale": lambda setup: _printed_by("runs.scale"),
    "runs-table": lambda setup: _printed_by("runs.table"),
}


def run_parts(setup: Setup, only: Collection[str]) -> Iterator[str]:
    if unknown := set(only) - PARTS.keys():
        raise ChainringError(f"There is no part {', '.join(unknown)}. The parts are {', '.join(PARTS)}.")
    setup.folder.mkdir(parents=True, exist_ok=True)
    for name in only or PARTS:
        path = setup.folder / f"{name}.md"
        if name == "tasks" or not path.exists():  # that one resumes task by task
            path.write_text(PARTS[name](setup).strip(), encoding="utf-8")
            unload_models()
        yield f"## {name}\n\n{path.read_text(encoding='utf-8')}\n"
