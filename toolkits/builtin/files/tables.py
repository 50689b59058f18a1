"""Filtering, counting and totalling, so that the model does no sums itself."""

from decimal import Decimal
from typing import Any

from engine.errors import ToolError
from toolkits.builtin.files.filters import matching
from toolkits.builtin.files.folders import Folders, granted_folders
from toolkits.documents import Table, read_table
from toolkits.documents.tables import label_key
from toolkits.documents.values import numbers, units

MAX_ROWS = 200


def find_rows(path: str, where: str = "", sheet: str = "") -> dict[str, Any]:
    """Show the rows of a CSV or Excel table that meet a condition.

    :param where: Such as: City = Oslo and Age > 30
    :returns: The count and the rows.
    :effect: reads
    """
    with granted_folders() as folders:
        table, notes = _open(folders, path, sheet)
        rows = [table.rows[index].cells for index in _chosen(table, where)]
        shown = {"shown": f"the first {MAX_ROWS}"} if len(rows) > MAX_ROWS else {}
        return {"count": len(rows), **notes, **shown, "rows": rows[:MAX_ROWS]}


def count_rows(path: str, where: str = "", group_by: str = "", sheet: str = "") -> dict[str, Any]:
    """Count the rows of a CSV or Excel table.

    :param where: Such as: City = Oslo and Age > 30
    :param group_by: A column, for one count per value.
    :returns: The count.
    :effect: reads
    """
    with granted_folders() as folders:
        table, notes = _open(folders, path, sheet)
        chosen = _chosen(table, where)
        groups = {label: len(indexes) for label, indexes in _groups(table, chosen, group_by).items()}
        return {"count": len(chosen), **notes} | ({"groups": groups} if groups else {})


def total_column(path: str, column: str, where: str = "", group_by: str = "", sheet: str = "") -> dict[str, Any]:
    """Add up or average a column of a CSV or Excel table.

    :param where: Such as: City = Oslo and Age > 30
    :param group_by: A column, for one total per value.
    :returns: The total, average, min, max and count.
    :effect: reads
    """
    with granted_folders() as folders:
        table, notes = _open(folders, path, sheet)
        column, chosen = table.column(column), _chosen(table, where)
        values = numbers(table, column)

        def summary(indexes: list[int]) -> dict[str, Any]:
            if len(mixed := units([table.rows[index].cells[column] for index in indexes])) > 1:
                raise ToolError(f"{column} mixes {' and '.join(sorted(mixed))}. Total each with a condition.")
            return _summary([values[index] for index in indexes]) | ({"unit": mixed.pop()} if mixed else {})

        groups = _groups(table, chosen, group_by)
        return ({label: summary(indexes) for label, indexes in groups.items()} if groups else summary(chosen)) | notes


def _open(folders: Folders, path: str, sheet: str) -> tuple[Table, dict[str, str]]:
    """The table, and a note of any rows left out because they would count twice."""
    table = read_table(folders.existing(path), sheet)
    if problem := next((row.problem for row in table.rows if row.problem), None):
        raise ToolError(f"{problem} Correct it, or any count or total could be wrong.")
    totals = ", ".join(map(str, table.total_rows))
    return table, {"note": f"Left out the sheet's own totals, in row {totals}."} if totals else {}


def _chosen(table: Table, where: str) -> list[int]:
    return [index for index, matches in enumerate(matching(table, where)) if matches]


def _groups(table: Table, chosen: list[int], group_by: str) -> dict[str, list[int]]:
    if not group_by.strip():
        return {}
    column = table.column(group_by)
    labels: dict[str, str] = {}
    groups: dict[str, list[int]] = {}
    for index in chosen:
        label = table.rows[index].cells[column] or "(blank)"
        groups.setdefault(labels.setdefault(label_key(label), label), []).append(index)
    return groups


def _summary(cells: list[Decimal | None]) -> dict[str, Any]:
    values = [value for value in cells if value is not None]
    total = sum(values, Decimal())
    figures = {"total": total}
    if values:
        figures |= {"average": Decimal(f"{total / len(values):.12g}"), "min": min(values), "max": max(values)}
    plain = {name: int(figure) if figure == int(figure) else float(figure) for name, figure in figures.items()}
    blanks = {"blank_cells": len(cells) - len(values)} if len(cells) > len(values) else {}
    return {**plain, "count": len(values), **blanks}
