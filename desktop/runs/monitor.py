"""The window's picture of all runs, and its way to steer them. It loads the engine only once there is a run."""

from __future__ import annotations

import threading
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from PySide6.QtCore import QObject, QTimer, Signal

from desktop.widgets import run_task
from desktop.workspace import Workspace
from engine.errors import ChainringError

if TYPE_CHECKING:
    from engine.runs import Run
    from engine.runs.runs import Runs

Result = TypeVar("Result")

REFRESH_MS = 200
POLL_MS = 2000  # for a run in another process, which announces nothing here


class Monitor(QObject):
    """However fast rows end, the window hears of it a few times a second."""

    changed = Signal()
    noteworthy = Signal(object, str)  # a Run of this process that ended or needs the user, and the words for it
    resumed = Signal(int)  # so many runs went on at launch
    failed = Signal(str)
    _stirred = Signal()  # from any thread

    def __init__(self, workspace: Workspace, parent: QObject) -> None:
        super().__init__(parent)
        self.runs: dict[str, Run] = {}  # by id
        self._workspace = workspace
        self._lock = threading.Lock()
        self._adopted: dict[str, Run] = {}
        self._announced: set[str] = set()
        self._unsubscribe: Callable[[], None] | None = None
        self._is_reading = self._wants_all = self._is_closed = False
        self._refreshing = QTimer(self, singleShot=True, interval=REFRESH_MS)
        self._refreshing.timeout.connect(self._read)
        self._polling = QTimer(self, singleShot=True, interval=POLL_MS)
        self._polling.timeout.connect(self.reload)
        self._stirred.connect(self._read_soon)

    @property
    def waiting(self) -> int:
        return sum(run.waiting for run in self.runs.values())

    @property
    def running(self) -> int:
        return sum(run.state.startswith("running") for run in self.runs.values())

    def resume(self) -> None:
        """At launch: go on with what a kill or a quit cut off."""

        def go_on(runs: Runs) -> int:
            runs.resume_interrupted()
            return sum(run.state == "running" for run in runs.runs())

        with suppress(ChainringError):  # the chat list reports a database that cannot be read
            if self._workspace.has_runs():
                self.steer(go_on, lambda count: self.resumed.emit(count) if count else None)
                self.reload()

    def steer(
        self,
        work: Callable[[Runs], Result],
        done: Callable[[Result], object] | None = None,
        failed: Callable[[str], object] | None = None,
        owner: QObject | None = None,
    ) -> None:
        """Do `work` on a thread, since the database may be busy. The callbacks run for as long as `owner` lives."""
        run_task(owner or self, lambda stop, report: work(self._engine()), done, failed or self.failed.emit)

    def adopt(self, run: Run) -> None:
        """A run that was just made, and that a reading under way may have missed."""
        self._adopted[run.id] = run
        self.runs = {run.id: run} | self.runs
        self.reload()

    def reload(self) -> None:
        """Read every run again: the command line may have changed any."""
        self._wants_all = True
        self._read()

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            if self._unsubscribe:
                self._unsubscribe()

    def _engine(self) -> Runs:
        runs = self._workspace.runs
        with self._lock:
            self._unsubscribe = self._unsubscribe or runs.subscribe(self._note)
        return runs

    def _note(self, run_id: str) -> None:
        with self._lock:
            if not (self._announced or self._is_closed):
                self._stirred.emit()
            self._announced.add(run_id)

    def _read_soon(self) -> None:
        if not self._refreshing.isActive():
            self._refreshing.start()

    def _read(self) -> None:
        if self._is_reading or self._is_closed:
            return
        with self._lock:
            announced, self._announced = self._announced, set()
        work = partial(self._snapshot, announced, None if self._wants_all else self.runs)
        self._is_reading, self._wants_all, self._adopted = True, False, {}
        run_task(self, lambda stop, report: work(), partial(self._show, announced), self._fail)

    def _snapshot(self, announced: Collection[str], known: dict[str, Run] | None) -> dict[str, Run]:
        if not self._workspace.has_runs():
            return {}
        runs = self._engine()
        if known is not None:
            with suppress(ChainringError):  # one was deleted
                return known | {run_id: runs.run(run_id) for run_id in announced}
        return {run.id: run for run in runs.runs()}

    def _show(self, announced: Collection[str], runs: dict[str, Run]) -> None:
        before, self.runs, self._is_reading = self.runs, self._adopted | runs, False
        self.changed.emit()
        for run in (runs[run_id] for run_id in announced if run_id in runs):
            self._tell(before.get(run.id), run)
        if any(run.state == "running elsewhere" for run in runs.values()) and not self._polling.isActive():
            self._polling.start()
        if self._announced or self._wants_all:
            self._read_soon()

    def _tell(self, before: Run | None, run: Run) -> None:
        from desktop.runs.wording import news

        if (words := news(run)) and not (before and news(before) == words):
            self.noteworthy.emit(run, words)

    def _fail(self, reason: str) -> None:
        self._is_reading, self._wants_all = False, True
        if self._announced:
            self._read_soon()
        self.failed.emit(reason)
