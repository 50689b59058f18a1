"""A call in the inbox, shown whole, under the row that it came from."""

from functools import partial
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QSizePolicy, QWidget

from desktop.runs.decisions import Verdict
from desktop.transcript.approval_card import ApprovalCard
from desktop.widgets import STRETCH, Button, Card, ElidedLabel, Label, column, plain_tooltip, row
from desktop.widgets.schema_form import SchemaForm
from engine.errors import ArgumentError
from engine.runs import Waiting
from engine.tools.tool import ChatTool

UNKNOWN = (
    "Chainring was cut off while this call ran. Look where its effect would show, such as the sent mail. "
    "It is never repeated unless you say so."
)


class _Approval(ApprovalCard):
    def edited(self) -> dict[str, Any] | None:
        try:
            return self._checked_arguments()
        except ArgumentError as error:
            self.problem.setText(str(error))
            self.problem.show()
            return None


class WaitingCard(QWidget):
    decided = Signal(object)  # a Verdict
    chat_requested = Signal()

    def __init__(self, waiting: Waiting, origin: str, cells: str, tool: ChatTool | None) -> None:
        super().__init__()
        self.waiting, self.origin = waiting, origin
        self.setAccessibleName(origin)
        self.tick = QCheckBox()
        self.tick.setAccessibleName(f"Select {origin}")
        chat = Button("Open as a chat", "quiet", self.chat_requested.emit)
        chat.setAccessibleDescription(origin)
        summary = ElidedLabel(" ".join(cells[:300].split()), "caption")
        summary.setToolTip(plain_tooltip(cells))
        summary.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        top = row(self.tick, ElidedLabel(origin, "heading"), summary, chat, margins=(2, 0, 0, 0))
        top.setStretch(2, 1)
        self._approval = None if waiting.is_unknown else _Approval(waiting.call, tool)
        if self._approval:
            self.form = self._approval.form
            self._approval.decided.connect(self._pass_on)
        else:
            self.form = SchemaForm({}, waiting.call.arguments)
            self.form.set_read_only()
        self.setLayout(column(top, self._approval or self._unknown_card(), spacing=4, margins=(0, 0, 0, 8)))

    def arguments(self) -> dict[str, Any] | None:
        """Those on show. None if they are wrong, which the card then says."""
        return self._approval.edited() if self._approval else self.waiting.call.arguments

    def _pass_on(self, call: object, approved: bool, arguments: object, always: bool) -> None:
        self.decided.emit(Verdict.of(approved, always))

    def _unknown_card(self) -> Card:
        name = ElidedLabel(self.waiting.call.name, "code")
        question = row(Label("Did ", "heading"), name, Label(" happen?", "heading"), STRETCH, spacing=0)
        verdicts = (Verdict.HAPPENED, Verdict.REDO)
        buttons = row(*(Button(one, on_click=partial(self.decided.emit, one)) for one in verdicts), STRETCH)
        return Card(question, Label(UNKNOWN, wrap=True), self.form, buttons, tone="warning", spacing=12)
