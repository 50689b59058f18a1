"""Background runs: an assistant at work on every row of a sheet. `engine.runs.runs.Runs` is the way in."""

from engine.runs.columns import Column, ColumnType, Value
from engine.runs.job import Job, Sheet, SheetRow, cell_text
from engine.runs.views import Row, RowState, Run, RunState, Waiting

__all__ = [
    "Column",
    "ColumnType",
    "Job",
    "Row",
    "RowState",
    "Run",
    "RunState",
    "Sheet",
    "SheetRow",
    "Value",
    "Waiting",
    "cell_text",
]
