"""What a run is given: the rows, and what to do with each."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from engine.errors import ChainringError
from engine.runs.columns import Column
from engine.runs.follow_up import split_prompt
from engine.runs.template import loose
from engine.turn import Attachment

MAX_ROWS = 1_000_000
MAX_COLUMNS = 50  # of results
ANSWER = "answer"  # the one result of a job that names no columns

ToolName = tuple[str, str]  # with the title of its toolkit


@dataclass(frozen=True)
class SheetRow:
    number: int  # as a spreadsheet program or an editor shows it
    record: Mapping[str, Any]  # text, except that JSONL keeps its own values
    problem: str = ""  # why it cannot run

    @property
    def cells(self) -> dict[str, str]:
        return {name: cell_text(value) for name, value in self.record.items()}


@dataclass(frozen=True)
class Sheet:
    columns: Sequence[str]
    rows: Sequence[SheetRow]
    path: str = ""  # absolute; empty for a single task
    worksheet: str = ""  # the one that was read
    notes: Sequence[str] = ()  # for the user: what was left out


@dataclass(frozen=True)
class Job:
    prompt: str  # a template with {column} fields
    columns: tuple[Column, ...] = ()  # with none, the result is the assistant's answer
    assistant: str = ""
    model: str = ""  # empty: the assistant's or the one in use, when the run is created
    tools: tuple[str, ...] = ()  # as --tools; empty for the tools that are on
    files: tuple[Attachment, ...] = ()  # that every row is given
    began_with: tuple[ToolName, ...] = ()  # the tools that were on; filled in when the run is created

    @property
    def result_names(self) -> list[str]:
        return [column.name for column in self.columns] or [ANSWER]

    def check(self, input_columns: Sequence[str]) -> None:
        """Raises ChainringError for an unknown {field} or a clash of names. It is quick enough for every keystroke."""
        split_prompt(self.prompt, input_columns, self.columns)
        if len(self.columns) > MAX_COLUMNS:
            raise ChainringError(f"A run takes at most {MAX_COLUMNS} result columns. Split it into several runs.")
        taken = {loose(name): "the input" for name in input_columns}
        for column in self.columns:
            if owner := taken.get(loose(column.name)):
                raise ChainringError(f"There is already a column “{column.name}” in {owner}. Choose another name.")
            taken[loose(column.name)] = "the results"


def cell_text(value: object) -> str:
    """An input's or a result's value, as a table shows it."""
    return "" if value is None else value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
