"""Asks what a call should have been. Nothing is run."""

from collections.abc import Mapping, Sequence

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QComboBox, QDialog, QLayout, QWidget

from desktop.transcript.wording import call_line
from desktop.widgets import STRETCH, Button, Label, clear, column, row
from desktop.widgets.schema_form import SchemaForm
from desktop.widgets.text_box import GrowingEdit
from engine.errors import ArgumentError
from engine.tools.signature import signature
from engine.tools.tool import ChatTool
from engine.turn import Call, Correction

NO_CALL = "No call was needed"
EXPLANATION = "Nothing runs, and the chat stays as it is. The correction goes into your training data."
REPLY_LINES, WIDTH = 8, 480


class CorrectionDialog(QDialog):
    corrected = Signal(object, object)  # the Call, and its Correction or None

    def __init__(self, parent: QWidget, calls: Sequence[Call], tools: Mapping[str, ChatTool]) -> None:
        super().__init__(parent)
        self.setWindowTitle("Correct a call")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._calls, self._tools = calls, tools
        self.calls = _choice("The call that was made", [call_line(call) for call in calls])
        self.tools = _choice("The right tool", [NO_CALL, *sorted(tools)])
        self.problem, self._fields = Label(role="error", wrap=True), column(spacing=6)
        self._remove = Button("Remove the correction", "quiet", lambda: self._finish(None))
        self._save = Button("Save", "primary", self._check)
        self._save.setDefault(True)
        layout = column(
            Label("Correct a call", "heading"),
            Label(EXPLANATION, "muted", wrap=True),
            column(Label("The call that was made", "caption"), self.calls, spacing=6),
            column(Label("What it should have been", "caption"), self.tools, spacing=6),
            self._fields,
            self.problem,
            4,
            row(self._remove, STRETCH, Button("Cancel", on_click=self.reject), self._save),
            spacing=12,
            margins=22,
        )
        layout.addStrut(WIDTH)
        layout.setSizeConstraint(QLayout.SizeConstraint.SetFixedSize)  # it follows the chosen tool's fields
        self.setLayout(layout)
        self.calls.activated.connect(self._show_call)
        self.tools.currentIndexChanged.connect(self._show_fields)
        self._show_call()
        (self.calls if len(calls) > 1 else self.tools).setFocus()

    @property
    def _call(self) -> Call:
        return self._calls[self.calls.currentIndex()]

    @property
    def _tool(self) -> ChatTool | None:
        return self._tools.get(self.tools.currentText())

    def _show_call(self) -> None:
        self._remove.setVisible(self._call.correction is not None)
        self.tools.setCurrentIndex(max(self.tools.findText((self._call.correction or self._call).name), 0))
        self._show_fields()

    def _show_fields(self) -> None:
        clear(self._fields)
        self.problem.hide()
        earlier = self._call.correction or Correction(arguments=self._call.arguments)
        if tool := self._tool:
            names = tool.parameters.get("properties", {})
            kept = {name: value for name, value in earlier.arguments.items() if name in names}
            self.form = SchemaForm(tool.parameters, kept)
            self.form.edited.connect(self.problem.hide)
            self._fields.addWidget(self.form)
            fields: list[QWidget] = list(self.form.fields.values())
        else:
            self.reply = GrowingEdit(earlier.reply, REPLY_LINES)
            self.reply.setAccessibleName("The right reply")
            self.reply.setPlaceholderText("What the model should have said")
            self.reply.textChanged.connect(self.problem.hide)
            self._fields.addWidget(self.reply)
            fields = [self.reply]
        for before, after in zip([self.tools, *fields], [*fields, self._save], strict=True):
            self.setTabOrder(before, after)

    def _check(self) -> None:
        try:
            if tool := self._tool:
                self._finish(Correction(tool.name, tool.validate(self.form.arguments()), signature(tool)))
            elif reply := self.reply.toPlainText().strip():
                self._finish(Correction(reply=reply))
            else:
                raise ArgumentError("Write the reply that the model should have given.")
        except ArgumentError as error:
            self.problem.setText(str(error))
            self.problem.show()

    def _finish(self, correction: Correction | None) -> None:
        self.accept()
        self.corrected.emit(self._call, correction)


def _choice(name: str, items: Sequence[str]) -> QComboBox:
    box = QComboBox()
    box.setAccessibleName(name)
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    box.addItems(list(items))
    return box
