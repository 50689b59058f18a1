"""The parts that every screen is built from."""

from desktop.widgets.buttons import Button, CopyButton, IconButton, Switch
from desktop.widgets.dialogs import choose, confirm
from desktop.widgets.frames import Banner, Card, Divider, EmptyState, Screen, Surface
from desktop.widgets.layouts import STRETCH, clear, column, row
from desktop.widgets.task import Task, join_tasks, run_task
from desktop.widgets.text import ElidedLabel, Glyph, Label, SearchField, plain_tooltip

__all__ = [
    "STRETCH",
    "Banner",
    "Button",
    "Card",
    "CopyButton",
    "Divider",
    "ElidedLabel",
    "EmptyState",
    "Glyph",
    "IconButton",
    "Label",
    "Screen",
    "SearchField",
    "Surface",
    "Switch",
    "Task",
    "choose",
    "clear",
    "column",
    "confirm",
    "join_tasks",
    "plain_tooltip",
    "row",
    "run_task",
]
