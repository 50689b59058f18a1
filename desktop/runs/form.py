"""The form for a new run."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QKeySequence, QShortcut, QShowEvent
from PySide6.QtWidgets import QPlainTextEdit

from desktop.runs.assistant import AssistantField
from desktop.runs.monitor import Monitor
from desktop.runs.parts import back_button
from desktop.runs.results import ResultsField
from desktop.runs.source import SourceField
from desktop.widgets import STRETCH, Button, Screen, row
from desktop.widgets.field import Field
from desktop.widgets.flow import Flow
from desktop.widgets.layouts import order_tabs
from desktop.workspace import Workspace
from engine.errors import ChainringError
from engine.runs import Job, RowState, Run, RunState, Sheet
from engine.runs.follow_up import split_prompt
from engine.runs.runs import Runs

TRIED_ROWS = 3
MOST_CHIPS = 60
CHECK_DELAY_MS = 600


class RunForm(Screen):
    """It keeps what was typed, so that a trial can be corrected and a second sheet given the same job."""

    left = Signal()
    refused = Signal()  # the banner says why
    started = Signal(object, bool)  # the Run, and whether it had results already

    def __init__(self, workspace: Workspace, monitor: Monitor, assistant: Callable[[], str]) -> None:
        super().__init__("New run", "Each row is one task for an assistant. Your file is never changed.")
        self._monitor = monitor
        self.header.insertWidget(0, back_button(self.left.emit))
        self.source, self.results, self.assistant = SourceField(), ResultsField(), AssistantField(workspace, assistant)
        self.prompt = QPlainTextEdit(tabChangesFocus=True)
        self.prompt.setAccessibleName("Prompt")
        self.prompt.setAcceptDrops(False)  # a file dropped here is the input too
        self.prompt.setPlaceholderText("Is {name} eligible? The criteria are…")
        self.prompt.setFixedHeight(130)
        self._chips = Flow(spacing=6)
        hint = "What to do with each row. A {field} stands for its cell. With no field, the model gets every cell."
        self.prompt_field = Field("Prompt", hint, self.prompt, self._chips)
        self.body.addSpacing(8)
        for field in (self.source, self.prompt_field, self.results, self.assistant):
            self.body.addWidget(field)
        trial = Button(f"Try the first {TRIED_ROWS} rows", on_click=partial(self.start, TRIED_ROWS))
        self._foot = self.add_foot(row(STRETCH, trial, Button("Start", "primary", self.start)))
        QShortcut(QKeySequence("Ctrl+Return"), self).activated.connect(trial.click)
        self.setFocusProxy(self.source.choose)
        checking = QTimer(self, singleShot=True, interval=CHECK_DELAY_MS)
        checking.timeout.connect(self._check_while_typing)
        self.prompt.textChanged.connect(checking.start)
        self.results.edited.connect(self.results.show_problem)
        self.results.edited.connect(checking.start)  # a follow-up names a result column
        self.results.grew.connect(lambda: order_tabs(self))
        self.source.changed.connect(self._show_fields)
        order_tabs(self)

    def show_run(self, run: Run) -> None:
        """Begin from what that run was given."""
        self.source.load(Path(run.path))
        self.prompt.setPlainText(run.job.prompt)
        self.results.show_columns(run.job.columns)
        self.assistant.tools, self.assistant.files = run.job.tools, run.job.files
        self.assistant.choose(run.job.assistant)

    def start(self, first: int | None = None, fresh: bool = False) -> bool:
        """False if something is wrong with a field."""
        if not (self._foot.isEnabled() and (job := self._checked_job()) and self.source.sheet):
            return False
        self._foot.setEnabled(False)
        self.banner.hide()
        self._monitor.steer(partial(_start, job, self.source.sheet, first, fresh), self._end, self._fail)
        return True

    def showEvent(self, event: QShowEvent) -> None:
        if not event.spontaneous():
            self.source.reload()  # it may have been corrected since the last run

    def _show_fields(self) -> None:
        names = self.source.sheet.columns[:MOST_CHIPS] if self.source.sheet else []
        chips = [Button(f"{{{name:.30}}}", "chip", partial(self._insert, name)) for name in names]
        for name, chip in zip(names, chips, strict=True):
            chip.setProperty("role", "code")
            chip.setAccessibleName(f"Insert {name}")
        self._chips.replace(chips)
        order_tabs(self)
        self._check_while_typing()

    def _insert(self, name: str) -> None:
        self.prompt.insertPlainText(f"{{{' '.join(name.split())}}}")
        self.prompt.setFocus()

    def _check_while_typing(self) -> None:
        self.prompt_field.show_problem()
        if self.prompt.toPlainText().strip() and self.source.sheet:
            self.prompt_field.passes(self._check_prompt)

    def _check_prompt(self) -> None:
        columns = []
        for line in self.results.lines:
            with suppress(ChainringError):  # its own field says what is wrong
                columns.append(line.column())
        inputs = self.source.sheet.columns if self.source.sheet else ()
        split_prompt(self.prompt.toPlainText(), inputs, list(filter(None, columns)))

    def _checked_job(self) -> Job | None:
        text, sheet = self.prompt.toPlainText(), self.source.sheet
        inputs = sheet.columns if sheet else ()
        verdicts = {
            self.source.choose: self.source.is_ready(),
            self.prompt: self.prompt_field.passes(self._check_prompt),
            self.results: self.results.passes(lambda: Job("-", self.results.columns()).check(inputs)),
            self.assistant: self.assistant.is_ready(),
        }
        if wrong := next((control for control, is_right in verdicts.items() if not is_right), None):
            wrong.setFocus()
            QTimer.singleShot(0, self, lambda: self.scroll_area.ensureWidgetVisible(wrong, 0, 120))
            return None
        return Job(
            text, self.results.columns(), self.assistant.name, tools=self.assistant.tools, files=self.assistant.files
        )

    def _end(self, outcome: tuple[Run, bool]) -> None:
        self._foot.setEnabled(True)
        self.started.emit(*outcome)

    def _fail(self, reason: str) -> None:
        self._foot.setEnabled(True)
        self.banner.show_message(reason)
        self.refused.emit()
        self.scroll_area.verticalScrollBar().setValue(0)


def _start(job: Job, sheet: Sheet, first: int | None, fresh: bool, runs: Runs) -> tuple[Run, bool]:
    run = runs.create(job, sheet, fresh=fresh)
    if run.state is not RunState.RUNNING or first is None:
        runs.start(run.id, first)
    return runs.run(run.id), run.state is not RunState.TRIED and run.counts[RowState.DONE] > 0
