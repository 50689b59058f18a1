"""The downloads that the Models screen has started. They go on while other screens are open."""

from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import QObject, Signal

from desktop.widgets import Task, run_task
from engine.models.progress import Progress, Report
from engine.stop import StopToken


@dataclass
class _Download:
    task: Task
    progress: Progress


class Downloads(QObject):
    progressed = Signal(str)  # the name asked for
    warned = Signal(str)
    succeeded = Signal(str)  # the name to use the model by
    ended = Signal(str)  # in any way

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.running: dict[str, _Download] = {}
        self.failures: dict[str, str] = {}

    def start(self, name: str) -> None:
        if name in self.running:
            return
        self.failures.pop(name, None)
        task = run_task(
            self,
            partial(_get, name),
            on_result=partial(self._succeed, name),
            on_error=partial(self._end, name),
            on_progress=partial(self._advance, name),
            on_stopped=partial(self._end, name, ""),
        )
        self.running[name] = _Download(task, Progress("Starting"))
        self.progressed.emit(name)

    def progress(self, name: str) -> Progress | None:
        return self.running[name].progress if name in self.running else None

    def cancel(self, name: str) -> None:
        if name in self.running:
            self.running[name].task.cancel()

    def shutdown(self) -> None:
        for download in self.running.values():
            download.task.join()
        self.running.clear()

    def _advance(self, name: str, progress: Progress) -> None:
        if progress.warning:
            self.warned.emit(progress.stage)
        else:
            self.running[name].progress = progress
            self.progressed.emit(name)

    def _succeed(self, name: str, usable_name: str) -> None:
        self._end(name, "")
        self.succeeded.emit(usable_name)

    def _end(self, name: str, failure: str) -> None:
        del self.running[name]
        if failure:
            self.failures[name] = failure
        self.ended.emit(name)


def _get(name: str, stop: StopToken, report: Report) -> str:
    from engine.models.library import get_model

    return get_model(name, stop, report)
