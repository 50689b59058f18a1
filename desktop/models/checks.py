"""Checks one model at a time: the one that the user asks for, or a new one while they are away."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QEvent, QObject, QTimer, Signal

from desktop.replies import Replies
from desktop.widgets.task import Report, Task, run_task
from engine.models.locate import names_a_file
from engine.models.progress import Progress
from engine.stop import StopToken

IDLE_SECONDS = 45.0
PAUSED = "Paused while you work"


@dataclass(frozen=True)
class CheckProgress(Progress):
    """Counts measurements, not bytes."""

    def __str__(self) -> str:
        return f"{self.stage}: {self.done} of {self.total} done" if self.total else self.stage


@dataclass
class Check:
    model: str
    asked_for: bool
    progress: Progress | None = None  # None until it is known to be due


class Checks(QObject):
    """Every check gives way to a reply. One that nobody asked for also gives way to typing."""

    changed = Signal()
    ended = Signal(str)  # the score or what went wrong; empty after a skip

    def __init__(self, parent: QObject, replies: Replies, awaits_approval: Callable[[], bool]) -> None:
        super().__init__(parent)
        self.current: Check | None = None
        self._replies, self._awaits_approval = replies, awaits_approval
        self._model_in_use: Callable[[], str] = lambda: ""
        self._task: Task | None = None
        self._left_alone: set[str] = set()  # until the next launch, so that a failure is not repeated all day
        self._idle = QTimer(self, singleShot=True)
        self._idle.timeout.connect(self._use_idle_time)
        replies.began.connect(self._give_way)
        replies.ended.connect(self._wait_for_idle)
        replies.refused.connect(self._wait_for_idle)

    def watch(self, model_in_use: Callable[[], str]) -> None:
        """From now on, check the model in use when it is new."""
        self._model_in_use = model_in_use
        self._wait_for_idle()

    def start(self, model: str) -> None:
        self._replace(Check(model, True, CheckProgress(PAUSED if self._replies.any_live else "Starting")))
        self._go_on()

    def skip(self) -> None:
        """End the check, and never begin this model's again unasked."""
        if check := self.current:
            self._left_alone.add(check.model)
            self._replace(None)
            run_task(self, partial(_skip, check.model), self.ended.emit, self.ended.emit)

    def progress(self, model: str) -> Progress | None:
        from engine.models.library import canonical_name

        check = self.current
        return check.progress if check and canonical_name(check.model) == canonical_name(model) else None

    def note_typing(self) -> None:
        if not (self.current and self.current.asked_for):
            self._give_way()

    def note_model(self) -> None:
        if self.current and not self.current.asked_for and self.current.model != self._model_in_use():
            self._replace(None)
        self._wait_for_idle()

    def shutdown(self) -> None:
        self._idle.blockSignals(True)
        self.current = None

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.KeyPress:
            self.note_typing()
        elif event.type() in (QEvent.Type.MouseButtonPress, QEvent.Type.Wheel):
            self._wait_for_idle()
        return False

    def _wait_for_idle(self) -> None:
        self._idle.start(round(IDLE_SECONDS * 1000))

    def _give_way(self) -> None:
        if self._task:
            self._task.cancel()
        self._wait_for_idle()

    def _replace(self, check: Check | None) -> None:
        self.current = check
        self._give_way()
        self.changed.emit()

    def _use_idle_time(self) -> None:
        if self._awaits_approval() and not (self.current and self.current.asked_for):
            self._wait_for_idle()
            return
        if not self.current and (model := self._model_in_use()) and model not in self._left_alone:
            self.current = Check(model, False)
        self._go_on()

    def _go_on(self) -> None:
        if (check := self.current) and not (self._task or self._replies.any_live):
            self._task = run_task(
                self,
                partial(_check, check.model, check.asked_for),
                on_result=partial(self._end, check),
                on_error=partial(self._fail, check),
                on_progress=partial(self._advance, check),
                on_stopped=partial(self._pause, check),
            )

    def _advance(self, check: Check, progress: Progress) -> None:
        check.progress = progress
        self.changed.emit()

    def _pause(self, check: Check) -> None:
        self._task = None
        if last := check.progress:
            self._advance(check, replace(last, stage=PAUSED))
        self._wait_for_idle()
        self._begin_successor(check)

    def _fail(self, check: Check, reason: str) -> None:
        self._left_alone.add(check.model)
        self._end(check, f"The check of {short_name(check.model)} broke off, and can be resumed under Models. {reason}")

    def _end(self, check: Check, outcome: str) -> None:
        self._task = None
        if check is self.current:
            self.current = None
            self.changed.emit()
            if outcome:
                self.ended.emit(outcome)
        self._begin_successor(check)

    def _begin_successor(self, check: Check) -> None:
        if self.current and self.current is not check and self.current.asked_for:
            self._go_on()


def short_name(model: str) -> str:
    return Path(model).stem if names_a_file(model) else model


def _check(name: str, asked_for: bool, stop: StopToken, report: Report) -> str:
    from engine.check.record import check_is_due

    if not (asked_for or check_is_due(name, stop)):
        return ""
    report(CheckProgress("Loading the model"))
    from engine.backends.scheduler import Priority
    from engine.check.run import check_model

    record = check_model(
        name,
        stop,
        lambda done, total: report(CheckProgress("Checking", done, total)),
        Priority.IDLE,
        lambda step: report(Progress(f"Tool search: {step.stage.lower()}", step.done, step.total)),
    )
    return f"{short_name(name)} is checked: {record.score}. {record.caveat}".strip()


def _skip(name: str, _stop: StopToken, _report: Report) -> str:
    from engine.check.record import skip_check

    skip_check(name)
    return ""
