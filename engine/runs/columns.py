"""A result column and its type."""

import json
import math
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from engine.errors import ChainringError

Value = str | int | float | bool | None

MAX_CHOICES = 200
LARGEST_INT = 10**15 - 1  # what a spreadsheet holds exactly


class ColumnType(StrEnum):
    TEXT = "text"
    INT = "int"
    NUMBER = "number"
    BOOL = "bool"
    CHOICE = "choice"


_OTHER_NAMES = {"str": "text", "string": "text", "integer": "int", "float": "number", "boolean": "bool"}


@dataclass(frozen=True)
class Column:
    name: str
    type: ColumnType = ColumnType.TEXT
    choices: tuple[str, ...] = ()

    @classmethod
    def parse(cls, written: str) -> "Column":
        """From `NAME:text`, `int`, `number` or `bool`, or choices as in `verdict:accept|reject|ask`."""
        name, _, kind = (part.strip() for part in written.partition(":"))
        choices = tuple(dict.fromkeys(filter(None, map(str.strip, kind.split("|")))))
        plain = _OTHER_NAMES.get(kind.lower(), kind.lower())
        if name and 1 < len(choices) <= MAX_CHOICES:
            return cls(name, ColumnType.CHOICE, choices)
        if name and plain in set(ColumnType) - {ColumnType.CHOICE}:
            return cls(name, ColumnType(plain))
        raise ChainringError(
            f"“{written:.80}” is not a result column. Write NAME:text, NAME:int, NAME:number, NAME:bool, "
            f"or 2 to {MAX_CHOICES} choices, as in verdict:accept|reject|ask."
        )

    def __str__(self) -> str:
        return f"{self.name}:{'|'.join(self.choices) or self.type}"

    @property
    def schema(self) -> dict[str, Any]:
        """A figure may be null, or the grammar would make the model invent one that the row lacks."""
        match self.type:
            case ColumnType.CHOICE:
                return {"enum": list(self.choices)}
            case ColumnType.INT | ColumnType.NUMBER:
                return {"anyOf": [{"type": "integer" if self.type is ColumnType.INT else "number"}, {"type": "null"}]}
            case _:
                return {"type": "boolean" if self.type is ColumnType.BOOL else "string"}

    def checked(self, value: object) -> Value:
        """Not every server holds the model to the schema."""
        match self.type, value:
            case ColumnType.TEXT, str():
                return value.strip().encode(errors="replace").decode()
            case ColumnType.CHOICE, str() if value in self.choices:
                return value
            case ColumnType.BOOL, bool():
                return value
            case _, bool():
                pass
            case ColumnType.INT | ColumnType.NUMBER | ColumnType.TEXT, None:
                return None
            case ColumnType.INT, int() | float() if abs(value) <= LARGEST_INT and value == int(value):
                return int(value)
            case ColumnType.NUMBER, int() | float() if abs(value) < 1e308 and math.isfinite(value):
                return value
        raise ChainringError(
            f"The model wrote {json.dumps(value, ensure_ascii=False):.60} for {self}. Reword the prompt, or try again."
        )
