"""Which toolkits the user added, and what they chose for each. Shared by the window and the command line."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from engine.errors import ChainringError
from engine.jsonfile import editing_json, read_json
from engine.paths import home


@dataclass
class Choice:
    """Kept under the toolkit's key, so that a tool of the same name elsewhere inherits nothing."""

    on: bool = False
    tools_off: list[str] = field(default_factory=list)
    allowed: list[str] = field(default_factory=list)
    doubted: list[str] = field(default_factory=list)  # these ask, whatever effect they declare
    pinned: list[str] = field(default_factory=list)
    path: str = ""  # of a file or folder that was added
    python: str = ""
    server: dict[str, Any] = field(default_factory=dict)


ON_AT_FIRST = "builtin:calculator"


def choices_path() -> Path:
    return home() / "toolkits.json"


def read_choices() -> dict[str, Choice]:
    return _parse(read_json(choices_path()))


@contextmanager
def editing_choices() -> Iterator[dict[str, Choice]]:
    with editing_json(choices_path()) as stored:
        choices = _parse(stored)
        yield choices
        stored.clear()
        stored.update({key: {k: v for k, v in asdict(choice).items() if v} for key, choice in choices.items()})


def _parse(stored: dict[str, Any]) -> dict[str, Choice]:
    blank = asdict(Choice())
    for key, entry in stored.items():
        if not isinstance(entry, dict) or any(
            k not in blank or type(v) is not type(blank[k]) for k, v in entry.items()
        ):
            raise ChainringError(f"The entry {key} in {choices_path()} is damaged. Correct or delete it.")
    return {ON_AT_FIRST: Choice(on=True)} | {key: Choice(**entry) for key, entry in stored.items()}
