"""Peer: chainollama 0.7 itself. It needs Python 3.12, so each task runs this module in an environment of its own."""

import functools
import importlib
import pickle
import re
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

from benchmarks.clients import OPTIONS, Timed
from engine.check.domain import Domain, Sandbox, as_text
from engine.check.task import Task
from engine.errors import ChainringError

_ENVIRONMENT = ("--no-project", "--python=3.12", "--with=chainollama==0.7", "--with=chatollama==0.1.6")


def attempt(model: str, task: Task, domains: Sequence[Domain]) -> Timed:
    child = subprocess.run(
        ["uv", "run", "--quiet", "--isolated", *_ENVIRONMENT, "python", "-m", __name__],
        input=pickle.dumps((model, task, domains)),
        capture_output=True,
        cwd=Path(__file__).parents[2],
    )
    if child.returncode:
        raise ChainringError(f"chainollama did not run: {child.stderr.decode(errors='replace').strip()}")
    result: Timed = pickle.loads(child.stdout)
    return result


def _attempt_here(model: str, task: Task, domains: Sequence[Domain]) -> Timed:
    ollama: Any = importlib.import_module("ollama")
    chainollama = importlib.import_module("chainollama")
    ollama.show(model)  # chainollama would take a missing server or model for an empty reply
    chat = ollama.chat
    ollama.chat = lambda **request: chat(**{**request, "options": OPTIONS})  # it has no setting for these

    sandbox = Sandbox(domains)
    engine = chainollama.ChainEngine(model, chainollama.ChatToolKit([_telling_errors(f) for f in sandbox.functions]))
    engine.default_printing = False
    answers, started = [], time.perf_counter()
    for message in task.messages:
        before = len(engine.messages.get_logs())
        engine.chain(message)
        replies = [entry["content"] for entry in engine.messages.get_logs()[before:] if entry["role"] == "assistant"]
        answers.append("\n\n".join(re.sub(r"(?s)```tool.*?(```|$)", "", reply) for reply in replies).strip())
    return Timed(sandbox.calls, answers, seconds=time.perf_counter() - started)


def _telling_errors(function: Callable[..., Any]) -> Callable[..., str]:
    """chainollama reports any exception as a syntax error, so the model gets the real message as a result."""

    @functools.wraps(function)
    def tool(*args: Any, **kwargs: Any) -> str:
        try:
            return as_text(function(*args, **kwargs))
        except (TypeError, ValueError, OSError) as error:
            return f"Error: {error}"

    return tool


if __name__ == "__main__":
    with redirect_stdout(sys.stderr):
        outcome = _attempt_here(*pickle.load(sys.stdin.buffer))
    pickle.dump(outcome, sys.stdout.buffer)
