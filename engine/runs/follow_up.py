"""A second message for the rows with a certain result, written as `{if verdict = ask}` on a line of the prompt.

A small model that sees a tool calls it for every row. Here the result is decided with no tool in view, and the
condition is Chainring's to test.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from engine.errors import ChainringError
from engine.runs.columns import Column, ColumnType, Value
from engine.runs.template import Template, loose

_CONDITION = re.compile(r"(?im)^[ \t]*\{if ([^{}=\n]*)=+([^{}\n]*)\}")


@dataclass(frozen=True)
class FollowUp:
    column: str
    values: tuple[Value, ...]
    template: Template

    def is_due(self, result: Mapping[str, Value]) -> bool:
        return result[self.column] in self.values


def split_prompt(prompt: str, fields: Sequence[str], columns: Sequence[Column]) -> tuple[Template, list[FollowUp]]:
    """A follow-up may use the results as fields too."""
    first, *parts = _CONDITION.split(prompt) if fields else [prompt]
    every_field = [*fields, *(column.name for column in columns)]
    return Template(first, fields), [
        FollowUp(*_condition(name, wanted, columns), Template(text, every_field, shares=False))
        for name, wanted, text in zip(parts[::3], parts[1::3], parts[2::3], strict=True)
    ]


def _condition(name: str, wanted: str, columns: Sequence[Column]) -> tuple[str, tuple[Value, ...]]:
    testable = [column for column in columns if column.type in (ColumnType.CHOICE, ColumnType.BOOL)]
    for column in testable:
        values: dict[str, Value] = {loose(choice): choice for choice in column.choices} or {
            "true": True,
            "false": False,
        }
        if loose(column.name) == loose(name) and all(loose(one) in values for one in wanted.split("|")):
            return column.name, tuple(values[loose(one)] for one in wanted.split("|"))
    raise ChainringError(
        f"{{if {name}={wanted}}} must name a result column of choices or of type bool, and its values. "
        + (f"Those are: {', '.join(map(str, testable))}." if testable else "Add such a column.")
    )
