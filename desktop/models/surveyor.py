"""Looks for models off the window's thread."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal, SignalInstance

from desktop.widgets import Task, run_task
from engine.stop import StopToken

if TYPE_CHECKING:
    from engine.models.survey import Survey


class Surveyor(QObject):
    """One survey runs at a time, and one that was overtaken by a request for the next is never delivered."""

    surveyed = Signal(object)
    failed = Signal(str)

    def __init__(self, parent: QObject, look: Callable[[StopToken, object], object] | None = None) -> None:
        super().__init__(parent)
        self._look = look or _survey
        self._task: Task | None = None
        self._outdated = False

    def refresh(self) -> None:
        self._outdated = self._task is not None
        if not self._outdated:
            self._task = run_task(self, self._look, partial(self._end, self.surveyed), partial(self._end, self.failed))

    def shutdown(self) -> None:
        if self._task:
            self._task.join()

    def _end(self, signal: SignalInstance, outcome: object) -> None:
        self._task = None
        if self._outdated:
            self.refresh()
        else:
            signal.emit(outcome)


def _survey(stop: StopToken, _report: object) -> "Survey":
    from engine.models.survey import survey

    return survey(stop)
