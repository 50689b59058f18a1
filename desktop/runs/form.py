"""The form for a new run."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QKeySequence, QShortcut, QShowEvent
from PySide6.QtWidgets import QPlainTextEdit, QWidget

from desktop.assistants.needs import needs_of
from desktop.runs.monitor import Monitor
from desktop.runs.parts import back_button
from desktop.runs.results import ResultsField
from desktop.runs.source import SourceField
from desktop.settings.fields import Choice
from desktop.widgets import STRETCH, Button, Label, Screen, row
from desktop.widgets.field import Field
from desktop.widgets.flow import Flow
from desktop.workspace import Workspace
from engine.assistants import GENERAL
from engine.errors import ChainringError
from engine.runs import Job, RowState, Run, RunState, Sheet
from engine.runs.runs import Runs

TRIED_ROWS = 3
MOST_CHIPS = 60
CHECK_DELAY_MS = 600


class RunForm(Screen):
    """It keeps what was typed, so that a trial can be corrected and a second sheet given the same job."""

    left = Signal()
    started = Signal(object, bool)  # the Run, and whether it had results already

    def __init__(self, workspace: Workspace, monitor: Monitor, assistant: str) -> None:
        super().__init__("New run")
        self._workspace, self._monitor = workspace, monitor
        self._tools: tuple[str, ...] = ()  # of a job from the command line
        self.header.insertWidget(0, back_button(self.left.emit))
        self.source, self.results, self.assistant = SourceField(), ResultsField(), Choice({})
        self.prompt = QPlainTextEdit(tabChangesFocus=True, acceptDrops=False, accessibleName="Prompt")
        self.prompt.setPlaceholderText("Is {name} eligible? The criteria are…")
        self.prompt.setFixedHeight(130)
        self.assistant.setAccessibleName("Assistant")
        self._chips, self._about = Flow(spacing=6), Label(role="caption", wrap=True)
        hint = "What to do with each row. A {field} stands for that row’s cell; with none, the whole row is shown."
        self.prompt_field = Field("Prompt", hint, self.prompt, self._chips)
        self.assistant_field = Field("Assistant", "", self.assistant, self._about)
        for field in (self.source, self.prompt_field, self.results, self.assistant_field):
            self.body.addWidget(field)
        trial = Button(f"Try the first {TRIED_ROWS} rows", on_click=partial(self.start, TRIED_ROWS))
        self._foot = self.add_foot(row(STRETCH, trial, Button("Start", "primary", self.start)))
        QShortcut(QKeySequence("Ctrl+Return"), self).activated.connect(trial.click)
        self.setFocusProxy(self.source.choose)
        checking = QTimer(self, singleShot=True, interval=CHECK_DELAY_MS)
        checking.timeout.connect(self._check_while_typing)
        self.prompt.textChanged.connect(checking.start)
        self.results.edited.connect(self.results.show_problem)
        self.source.changed.connect(self._show_fields)
        self.assistant.edited.connect(self._describe_assistant)
        self._list_assistants(assistant)

    def show_run(self, run: Run) -> None:
        """Begin from what that run was given."""
        self._tools = run.job.tools
        self.source.load(Path(run.path))
        self.prompt.setPlainText(run.job.prompt)
        self.results.show_columns(run.job.columns)
        self._list_assistants(run.job.assistant)

    def start(self, first: int | None = None, fresh: bool = False) -> None:
        if self._foot.isEnabled() and (job := self._checked_job()) and self.source.sheet:
            self._foot.setEnabled(False)
            self.banner.hide()
            self._monitor.steer(partial(_start, job, self.source.sheet, first, fresh), self._end, self._fail)

    def showEvent(self, event: QShowEvent) -> None:
        self._list_assistants(self.assistant.currentData() or "")

    def _show_fields(self) -> None:
        names = self.source.sheet.columns[:MOST_CHIPS] if self.source.sheet else []
        chips = [Button(f"{{{name:.30}}}", "chip", partial(self._insert, name)) for name in names]
        for chip in chips:
            chip.setProperty("role", "code")
        self._chips.replace(chips)
        before: QWidget = self.prompt
        for name, chip in zip(names, chips, strict=True):
            chip.setAccessibleName(f"Insert {name}")
            QWidget.setTabOrder(before, chip)
            before = chip
        self._check_while_typing()

    def _insert(self, name: str) -> None:
        self.prompt.insertPlainText(f"{{{' '.join(name.split())}}}")
        self.prompt.setFocus()

    def _list_assistants(self, chosen: str) -> None:
        self.assistant.clear()
        self._passes(self.assistant_field, self._fill_assistants)
        self.assistant.setCurrentIndex(max(self.assistant.findData(chosen), 0))

    def _fill_assistants(self) -> None:
        for assistant in self._workspace.assistants.all():
            self.assistant.addItem(assistant.name, "" if assistant.is_named(GENERAL) else assistant.name)

    def _describe_assistant(self) -> None:
        self._passes(self.assistant_field, self._check_assistant)

    def _check_assistant(self) -> None:
        assistant = self._workspace.assistants.get(self.assistant.currentData() or "")
        tools = f"Tools: {', '.join(self._tools)}." if self._tools else ""
        self._about.setText(f"{assistant.description} {tools} A call that needs approval waits in the inbox.".strip())
        if not self._tools and (needs := needs_of(assistant, self._workspace.tools.toolkits())):
            raise ChainringError(" ".join(map(str, needs)))

    def _check_while_typing(self) -> None:
        self.prompt_field.show_problem()
        if (text := self.prompt.toPlainText()).strip() and (sheet := self.source.sheet):
            self._passes(self.prompt_field, lambda: Job(text).check(sheet.columns))

    def _checked_job(self) -> Job | None:
        text, sheet = self.prompt.toPlainText(), self.source.sheet
        inputs = sheet.columns if sheet else ()
        if not (sheet or self.source.problem.text()):
            self.source.show_problem("It is still being read." if self.source.is_reading else "Choose the input first.")
        verdicts = {
            self.source.choose: sheet is not None,
            self.prompt: self._passes(self.prompt_field, lambda: Job(text).check(inputs)),
            self.results: self._passes(self.results, lambda: Job("-", self.results.columns()).check(inputs)),
            self.assistant: self._passes(self.assistant_field, self._check_assistant),
        }
        if wrong := next((control for control, is_right in verdicts.items() if not is_right), None):
            wrong.setFocus()
            QTimer.singleShot(0, self, lambda: self.scroll_area.ensureWidgetVisible(wrong, 0, 120))
            return None
        return Job(text, self.results.columns(), self.assistant.currentData() or "", tools=self._tools)

    def _passes(self, field: Field, check: Callable[[], object]) -> bool:
        try:
            check()
        except ChainringError as error:
            field.show_problem(str(error))
            return False
        field.show_problem()
        return True

    def _end(self, outcome: tuple[Run, bool]) -> None:
        self._foot.setEnabled(True)
        self.started.emit(*outcome)

    def _fail(self, reason: str) -> None:
        self._foot.setEnabled(True)
        self.banner.show_message(reason)
        self.scroll_area.verticalScrollBar().setValue(0)


def _start(job: Job, sheet: Sheet, first: int | None, fresh: bool, runs: Runs) -> tuple[Run, bool]:
    run = runs.create(job, sheet, fresh=fresh)
    if run.state is not RunState.RUNNING or first is None:
        runs.start(run.id, first)
    return runs.run(run.id), run.state is not RunState.TRIED and run.counts[RowState.DONE] > 0
