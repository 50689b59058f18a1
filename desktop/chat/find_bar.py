"""Finds text in the open chat, also in turns that are not on screen yet."""

import re
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent

from desktop.widgets import Divider, IconButton, Label, SearchField, Surface, Task, column, row, run_task
from desktop.widgets.text_box import ENTER_KEYS
from engine.store.words import Span
from engine.turn import Turn


def literal_spans(query: str, text: str) -> list[Span]:
    return [found.span() for found in re.finditer(re.escape(query), text, re.IGNORECASE)] if query else []


class FindBar(Surface):
    sought = Signal(object)  # a Finder, or None
    found = Signal(str, int)  # the turn's id, and which of its matches
    closed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.field, self.count = SearchField("Find in this chat"), Label(role="caption")
        self._texts: list[tuple[str, str]] = []  # each turn's id, and what it says
        self._matches: list[tuple[str, int]] = []
        self._index = 0
        self._reading: Task | None = None
        line = row(
            self.field,
            self.count,
            IconButton("chevron-up", "Previous match", on_click=lambda: self.step(-1)),
            IconButton("chevron-down", "Next match", on_click=lambda: self.step(1)),
            IconButton("close", "Close", on_click=self.dismiss),
            margins=(28, 8, 14, 8),
        )
        self.setLayout(column(line, Divider(), spacing=0))
        self.field.textChanged.connect(self._seek)
        self.field.stepped.connect(self.step)
        self.hide()

    def read(self, branch: Callable[[], list[Turn]], jump: bool) -> None:
        def take(texts: list[tuple[str, str]]) -> None:
            if task is self._reading and not self.isHidden():
                self._texts = texts
                self._seek() if jump else self._count()

        task = self._reading = run_task(
            self, lambda stop, report: [(turn.id, _as_shown(turn)) for turn in branch()], take, self.count.setText
        )

    def step(self, direction: int) -> None:
        if self._matches:
            self._index = (self._index + direction) % len(self._matches)
            self._say()
            self.found.emit(*self._matches[self._index])

    def dismiss(self) -> None:
        self.hide()
        self._texts, self._matches = [], []
        self.sought.emit(None)
        self.closed.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in ENTER_KEYS:
            self.step(1 if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else -1)
        else:
            super().keyPressEvent(event)

    def _seek(self) -> None:
        self._count()
        self._index = -1  # a chat is read from its end
        self.sought.emit(partial(literal_spans, self.field.text()))
        self.step(0)

    def _count(self) -> None:
        query = self.field.text()
        self._matches = [(key, nth) for key, text in self._texts for nth in range(len(literal_spans(query, text)))]
        self._index = min(self._index, len(self._matches) - 1)
        self._say()

    def _say(self) -> None:
        place = f"{max(self._index, 0) + 1:,} of {len(self._matches):,}" if self._matches else "No matches"
        self.count.setText(place if self.field.text() else "")


def _as_shown(turn: Turn) -> str:
    """Near enough to count by: without the marks of bold and code, and the targets of links."""
    return turn.message + "\n" + re.sub(r"\*\*|`|(?<=\])\(http\S*\)", "", turn.answer)
