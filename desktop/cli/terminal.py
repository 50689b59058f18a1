"""Printing for every command. Escape codes in a model's or a tool's text must not drive the terminal."""

from __future__ import annotations

import json
import re
import sys
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from engine.turn import Call

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def tell(text: str) -> None:
    typer.echo(without_controls(text), err=True)


def print_result(text: str, end: str = "\n") -> None:
    """A pipe gets the text as it is."""
    print(without_controls(text) if sys.stdout.isatty() else text, end=end, flush=True)


def print_json(value: object) -> None:
    print_result(json.dumps(value, ensure_ascii=False, indent=2))


def print_row(*cells: str) -> None:
    """On one line, whatever the cells hold."""
    typer.echo(re.sub(rf"{_CONTROLS.pattern}|[\t\n]", " ", "  ".join(cells)).rstrip())


def without_controls(text: str) -> str:
    return _CONTROLS.sub("", text)


def written(call: Call) -> str:
    arguments = (f"{name}={json.dumps(value, ensure_ascii=False)}" for name, value in call.arguments.items())
    return f"{call.name}({', '.join(arguments)})"
