"""Runs a tool with arguments that the user types."""

from PySide6.QtWidgets import QWidget

from desktop.tools.parts import counted, say
from desktop.transcript.wording import call_summary
from desktop.widgets import STRETCH, Banner, Button, Card, CopyButton, Label, Task, clear, column, row, run_task
from desktop.widgets.schema_form import SchemaForm
from desktop.widgets.text_box import TextBlock, cut_for_display
from engine.errors import ArgumentError
from engine.tools.tool import ChatTool
from engine.turn import Call
from toolkits.trial import try_tool
from toolkits.views import ToolView


class TryForm(QWidget):
    def __init__(self, view: ToolView) -> None:
        super().__init__()
        self.task: Task | None = None
        self.form: SchemaForm | None = None
        self._tool: ChatTool | None = None
        self.button, self.banner = Button("Run", "primary", self._run_or_stop), Banner()
        self._hint, self._form_place, self._outcome = Label(role="caption", wrap=True), column(), column()
        controls = row(self.button, self._hint, spacing=12)
        controls.setStretch(1, 1)
        self.setLayout(column(self._form_place, controls, self.banner, self._outcome))
        self.show_tool(view)

    def show_tool(self, view: ToolView) -> None:
        """What was typed outlives a reload, unless the parameters changed."""
        self._offered = view.offered
        if view.tool:
            if self._tool is None or view.tool.parameters != self._tool.parameters:
                clear(self._form_place)
                self.form = SchemaForm(view.tool.parameters)
                self.form.edited.connect(self.banner.hide)
                self._form_place.addWidget(self.form)
            self._tool = view.tool
        real = "It runs for real, without asking." if view.effect.may_change else "No model is involved."
        say(self._hint, real if view.offered else "It can be tried once it is on and its toolkit is ready.")
        self._show_button()

    def _run_or_stop(self) -> None:
        if self.task:
            self.task.cancel()
        elif (tool := self._tool) and self.form:
            try:
                arguments = self.form.arguments()
            except ArgumentError as error:
                self.banner.show_message(str(error))
                return
            self.banner.hide()
            clear(self._outcome)
            self.task = run_task(self, lambda stop, report: try_tool(tool, arguments, stop), self._finish, self._fail)
            self._show_button()

    def _finish(self, call: Call) -> None:
        self.task = None
        self._show_button()
        text = call.outcome
        size = f"Result · {counted(len(text), 'character')} · {call.seconds:.2f} s"
        heading = row(Label(call_summary(call) if call.error else size, "caption"), STRETCH, CopyButton(lambda: text))
        body = TextBlock(cut_for_display(text), "code")
        self._outcome.addWidget(Card(heading, body, tone="error" if call.error else "plain", margins=(14, 8, 8, 12)))

    def _fail(self, message: str) -> None:
        self.task = None
        self._show_button()
        self.banner.show_message(message)

    def _show_button(self) -> None:
        self.button.setText("Stop" if self.task else "Run")
        self.button.setEnabled(self._offered or self.task is not None)
