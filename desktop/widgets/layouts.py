"""Box layouts in one expression: `row(title, STRETCH, button)`."""

from collections.abc import Iterator
from itertools import pairwise
from typing import TypeVar

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QBoxLayout, QHBoxLayout, QLayout, QScrollArea, QVBoxLayout, QWidget

STRETCH = None

Item = QWidget | QLayout | int | None  # a number is a gap in pixels
Margins = int | tuple[int, int, int, int]  # left, top, right, bottom
Box = TypeVar("Box", bound=QBoxLayout)


def row(*items: Item, spacing: int = 8, margins: Margins = 0) -> QHBoxLayout:
    return _filled(QHBoxLayout(), items, spacing, margins)


def column(*items: Item, spacing: int = 8, margins: Margins = 0) -> QVBoxLayout:
    return _filled(QVBoxLayout(), items, spacing, margins)


def clear(layout: QLayout) -> None:
    """Remove and delete everything in the layout."""
    while item := layout.takeAt(0):
        if widget := item.widget():
            discard(widget)
        elif inner := item.layout():
            clear(inner)


def discard(widget: QWidget) -> None:
    """Safe from inside the widget's own signal."""
    widget.hide()
    widget.deleteLater()


def order_tabs(page: QWidget) -> None:
    """Have Tab follow the layout. Left to itself, it follows the order in which the controls were made."""
    for first, second in pairwise(list(_controls(page))):
        QWidget.setTabOrder(first, second)


def _controls(part: QWidget | QLayout | None) -> Iterator[QWidget]:
    if isinstance(part, QLayout):
        for item in filter(None, map(part.itemAt, range(part.count()))):
            yield from _controls(item.widget() or item.layout())
    elif isinstance(part, QScrollArea):
        yield from _controls(part.widget())
    elif part is None:
        return
    elif part.focusPolicy() & Qt.FocusPolicy.TabFocus:
        yield part
    elif layout := part.layout():
        yield from _controls(layout)
    else:
        for child in part.findChildren(QWidget, options=Qt.FindChildOption.FindDirectChildrenOnly):
            yield from _controls(child)


def _filled(box: Box, items: tuple[Item, ...], spacing: int, margins: Margins) -> Box:
    box.setSpacing(spacing)
    box.setContentsMargins(*((margins,) * 4 if isinstance(margins, int) else margins))
    for item in items:
        if item is STRETCH:
            box.addStretch(1)
        elif isinstance(item, int):
            box.addSpacing(item)
        elif isinstance(item, QLayout):
            box.addLayout(item)
        else:
            box.addWidget(item)
    return box
