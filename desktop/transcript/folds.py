"""Blocks that show one line until they are opened: tool calls and thinking."""

import json
from collections.abc import Callable
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from desktop.transcript.wording import call_line, call_summary
from desktop.widgets import STRETCH, Button, Card, CopyButton, ElidedLabel, Glyph, Label, clear, column, row
from desktop.widgets.layouts import Item
from desktop.widgets.text_box import TextBlock, cut_for_display
from engine.turn import Call, CallState, Turn

_PENDING = "clock", "muted"
_MARKS = {
    CallState.DONE: ("check", "accent"),
    CallState.FAILED: ("alert", "danger"),
    CallState.REJECTED: ("denied", "warning"),
    CallState.DENIED: ("denied", "muted"),
    CallState.UNKNOWN: ("alert", "warning"),
}


class Fold(Card):
    """Its details are built only while it is open."""

    toggled = Signal()

    def __init__(self, *heading: Item) -> None:
        self.header, self._chevron = Button("", "fold"), Glyph("chevron-right", size=14)
        self.header.setCheckable(True)
        self.header.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.header.setLayout(row(*heading, self._chevron, spacing=10, margins=(11, 0, 11, 0)))
        self._details, self._details_layout = QWidget(), column(spacing=4, margins=(37, 4, 11, 12))
        self._details.setLayout(self._details_layout)
        super().__init__(self.header, self._details, margins=0, spacing=0)
        self._details.hide()
        self.header.toggled.connect(self._toggle)

    def details(self) -> list[Item]:
        raise NotImplementedError

    def refresh(self) -> None:
        clear(self._details_layout)
        is_open = self.header.isChecked()
        if is_open:
            self._details_layout.addLayout(column(*self.details(), spacing=4))
        self._details.setVisible(is_open)
        self._chevron.set_icon("chevron-down" if is_open else "chevron-right")

    def _toggle(self) -> None:
        self.toggled.emit()
        self.refresh()


class ThinkingFold(Fold):
    def __init__(self, text: str = "") -> None:
        super().__init__(Glyph("thought"), Label("Thinking", "muted"), STRETCH)
        self.header.setAccessibleName("Thinking")
        self.source = text

    def add_text(self, text: str) -> None:
        self.source += text
        if self.header.isChecked():
            self._text.add_text(text)

    def details(self) -> list[Item]:
        self._text = TextBlock(self.source.lstrip(), "muted")
        return [self._text]


class CallCard(Fold):
    def __init__(self, call: Call, correct: Callable[[], object] | None = None, idle: bool = False) -> None:
        self._correct = correct
        self._mark, self._line, self.summary = Glyph("clock"), ElidedLabel(role="code"), ElidedLabel(role="aside")
        self._line.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.summary.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.summary.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Preferred)
        super().__init__(self._mark, self._line, self.summary)
        self.show_call(call, idle)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.summary.setMaximumWidth(self.width() * 2 // 5)  # which tool ran matters more than how its result begins
        super().resizeEvent(event)

    def show_call(self, call: Call, idle: bool) -> None:
        self.call, self.idle = call, idle
        self._mark.set_icon(*(_PENDING if call.held else _MARKS.get(call.state, _PENDING)))
        self._line.set_role("key" if call.held else "code")
        self._line.setText(call_line(call))
        self.summary.setText(call_summary(call, idle))
        self.header.setAccessibleName(f"{self._line.text()}: {self.summary.text()}")
        self.refresh()

    def details(self) -> list[Item]:
        call = self.call
        items = _section("Arguments" if call.proposed is None else "Arguments, as you edited them", call.arguments)
        if call.inner:
            items += self._steps(call.inner)
        if call.held:
            items += _section("Put off until a missing value is known. The model was told", call.error)
        elif not call.state.is_open:
            items += _section("Error", call.error) if call.error else _section("Result", call.result)
        if call.shortened is not None:
            items += _section("Shortened to fit the context. The model saw only this", call.shortened)
        if call.reused:
            items.append(Label("This is the outcome of an earlier call. Nothing ran this time.", "caption", wrap=True))
        if right := call.correction:
            title = (
                "Your correction, which did not run" if right.name else "You said that no call was needed, only this"
            )
            items += _section(title, call_line(Call(right.name, right.arguments)) if right.name else right.reply)
        if self._correct and not call.state.is_open:
            items += [4, row(Button("Correct this call…", on_click=self._correct), STRETCH)]
        return items

    def _steps(self, inner: Turn) -> list[Item]:
        """Those of the assistant that was called. Its answer is this call's result."""
        items: list[Item] = []
        for step in (step for step in inner.steps if step.calls):
            items += [TextBlock(cut_for_display(step.text.strip()), "muted")] if step.text.strip() else []
            for call in step.calls:
                items.append(card := CallCard(call, idle=self.idle))
                card.toggled.connect(self.toggled)
        return [4, Label("Steps", "caption"), *items, 4] if items else []


def _section(title: str, value: Any) -> list[Item]:
    text = value if isinstance(value, str) else json.dumps(value, indent=2, ensure_ascii=False)
    heading = row(ElidedLabel(title, "caption"), STRETCH, CopyButton(lambda: text))
    return [heading, TextBlock(cut_for_display(text), "code")]
