"""Asks whether a call may run, with its arguments open to change."""

from typing import Any

from PySide6.QtCore import Qt, Signal

from desktop.widgets import Button, Card, ElidedLabel, Label, plain_tooltip, row
from desktop.widgets.flow import Flow
from desktop.widgets.schema_form import SchemaForm
from desktop.widgets.text_box import TextBlock
from engine.errors import ArgumentError
from engine.tools.effect import Effect
from engine.tools.tool import ChatTool
from engine.turn import Call

_EFFECTS = {
    Effect.READS: "Reads",
    Effect.NETWORK: "Reaches the network",
    Effect.CHANGES: "Changes something",
    Effect.UNDECLARED: "May change something",
}


class ApprovalCard(Card):
    decided = Signal(object, bool, object, bool)  # the call, approved, its arguments, always

    def __init__(self, call: Call, tool: ChatTool | None) -> None:
        """`tool` is None if it is off or has not loaded yet; the engine checks the call again before it runs."""
        self._call, self._tool = call, tool
        self.form = SchemaForm(tool.parameters if tool else {}, call.arguments)
        self.problem = Label(role="error", wrap=True)
        effect = ElidedLabel(" · ".join(filter(None, (_EFFECTS[call.effect], call.source))), "warning")
        effect.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        effect.setToolTip(plain_tooltip(effect.text()))
        question = row(Label("Run ", "heading"), ElidedLabel(call.name, "code"), Label("?", "heading"), spacing=0)
        reason = TextBlock(call.reason, "body")
        buttons = Flow(
            Button("Approve", "primary", lambda: self._approve(always=False)),
            Button("Always for this tool", on_click=lambda: self._approve(always=True)),
            Button("Deny", on_click=lambda: self.decided.emit(call, False, None, False)),
        )
        heading = row(question, effect, spacing=16)
        heading.setStretch(1, 1)  # the source gets only the room that the tool's name leaves
        super().__init__(heading, reason, self.form, self.problem, buttons, tone="warning", spacing=12)
        self.setAccessibleName(f"Run {call.name}?")
        self.problem.hide()
        self.form.edited.connect(self.problem.hide)
        reason.setVisible(call.reason not in ("", _EFFECTS[call.effect]))
        self.form.setVisible(bool(self.form.fields))

    def _approve(self, always: bool) -> None:
        try:
            arguments = self._checked_arguments()
        except ArgumentError as error:
            self.problem.setText(str(error))
            self.problem.show()
        else:
            self.problem.hide()
            self.decided.emit(self._call, True, arguments, always)

    def _checked_arguments(self) -> dict[str, Any]:
        arguments = self.form.arguments()
        return self._tool.validate(arguments) if self._tool and arguments != self._call.arguments else arguments
