"""Choosing a table's rows by a condition such as `Region = North and Amount > 100`."""

import operator
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from engine.errors import ToolError
from toolkits.documents import DocumentError, Table
from toolkits.documents.tables import folded, label_key
from toolkits.documents.values import dates, numbers, parse_date, parse_number

ORDERINGS: dict[str, Callable[[Any, Any], bool]] = {
    ">": operator.gt,
    ">=": operator.ge,
    "<": operator.lt,
    "<=": operator.le,
}
MAX_CHARACTERS = 2000

_OPERATOR = re.compile(r">=|<=|!=|<>|==|=|>|<| contains ", re.IGNORECASE)
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")


def matching(table: Table, where: str) -> list[bool]:
    """For each row, whether it meets the condition. `and` binds tighter than `or`."""
    if len(where) > MAX_CHARACTERS:
        raise ToolError(f"The condition is over {MAX_CHARACTERS} characters. Shorten it.")
    if not where.strip():
        return [True] * len(table.rows)
    alternatives = [
        [all(verdicts) for verdicts in zip(*(_test(table, part) for part in _split(alternative, "and")), strict=True)]
        for alternative in _split(where, "or")
    ]
    return [any(verdicts) for verdicts in zip(*alternatives, strict=True)]


def _split(text: str, word: str) -> list[str]:
    """Only between two comparisons, so that `Team = Research and Development` stays whole."""
    unquoted = re.sub(r"""(?<!\w)(["']).*?\1(?!\w)""", lambda quoted: "_" * len(quoted[0]), text)
    joints = list(re.finditer(rf"\s{word}\s", unquoted, re.IGNORECASE))
    parts, start = [], 0
    for joint, end in zip(joints, [*(joint.start() for joint in joints[1:]), len(text)], strict=False):
        if _OPERATOR.search(unquoted, start, joint.start()) and _OPERATOR.search(unquoted, joint.end(), end):
            parts.append(text[start : joint.start()])
            start = joint.end()
    return [*parts, text[start:]]


def _test(table: Table, comparison: str) -> list[bool]:
    found = _OPERATOR.search(comparison)
    if not found:
        raise ToolError(f"Write the condition as: column = value. The columns are: {', '.join(table.columns)}.")
    column, sign = table.column(comparison[: found.start()]), found[0].strip().lower()
    value = re.sub(r"""^(["'])(.*)\1$""", r"\2", comparison[found.end() :].strip())
    if sign in ORDERINGS:
        cells, wanted = _typed(table, column, value)
        return [cell is not None and ORDERINGS[sign](cell, wanted) for cell in cells]
    if sign == "contains":
        part = folded(value)
        return [part in folded(row.cells[column]) for row in table.rows]
    texts = [label_key(row.cells[column]) for row in table.rows]
    return [equal == (sign in ("=", "==")) for equal in _equal(table, column, value, texts)]


def _equal(table: Table, column: str, value: str, texts: list[str]) -> list[bool]:
    if _ISO_DATE.fullmatch(value):
        return [day == parse_date(value) for day in dates(table, column)]
    if (number := parse_number(value, ".")) is not None and not any(re.match(r"0\d", text) for text in [value, *texts]):
        with suppress(DocumentError):  # a column of codes, compared as text below
            return [cell == number for cell in numbers(table, column)]
    wanted = label_key(value)
    if wanted not in texts and re.search(r"(?i) or |\)$", value):
        raise ToolError(f"No {column} is “{value}”. For several values write: {column} = a or {column} = b.")
    return [text == wanted for text in texts]


def _typed(table: Table, column: str, value: str) -> tuple[list[Any], Any]:
    if _ISO_DATE.fullmatch(value) and (day := parse_date(value)):
        return dates(table, column), day
    if (number := parse_number(value, ".")) is not None:
        return numbers(table, column), number
    raise ToolError(f"Compare {column} with a number such as 12.5 or a date such as 2024-12-31, not “{value}”.")
