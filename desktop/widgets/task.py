"""The one bridge between threads: blocking work runs on a QThread, and its outcome arrives on the window's."""

import logging
from collections.abc import Callable
from typing import Any, TypeVar

from PySide6.QtCore import QMetaMethod, QObject, Qt, QThread, Signal
from shiboken6 import isValid

from engine.errors import ChainringError, Stopped
from engine.stop import StopToken, running_call_stop

Result = TypeVar("Result")
Report = Callable[[Any], None]

_running: set["Task"] = set()  # Qt aborts if a running thread is collected


def explain(error: BaseException) -> str:
    """Words for the user. The traceback of a fault that nobody foresaw goes to the log."""
    if isinstance(error, ChainringError):
        return str(error)
    logging.getLogger("chainring").error("Unexpected error", exc_info=error)
    return (
        f"Something unexpected went wrong ({type(error).__name__}: {error}). Try again. "
        "If it keeps happening, report it with window.log from Chainring's data folder."
    )


class Task(QThread):
    """Runs `work(stop, report)`. Ends with one of succeeded, failed and stopped, unless its owner is gone."""

    progressed = Signal(object)
    succeeded = Signal(object)
    failed = Signal(str)
    stopped = Signal()
    _posted = Signal(str, object)

    def __init__(self, owner: QObject, work: Callable[[StopToken, Report], object]) -> None:
        super().__init__()
        self.stop_token = StopToken()
        self._owner: QObject | None = owner
        self._work = work
        self._posted.connect(self._deliver, Qt.ConnectionType.QueuedConnection)
        self.finished.connect(self._retire, Qt.ConnectionType.QueuedConnection)

    def begin(self) -> None:
        _running.add(self)
        self.start()

    def cancel(self) -> None:
        self.stop_token.stop()

    def join(self) -> None:
        """Cancel and wait. Nothing more is delivered."""
        self._owner = None
        self.cancel()
        self.wait()

    def run(self) -> None:
        running_call_stop.set(self.stop_token)  # waits that are given no token look for it here
        try:
            result = self._work(self.stop_token, lambda progress: self._posted.emit("progressed", [progress]))
        except Stopped:
            self._posted.emit("stopped", [])
        except Exception as error:  # noqa: BLE001 - the thread's boundary
            self._posted.emit("failed", [explain(error)])
        else:
            self._posted.emit("succeeded", [result])

    def _deliver(self, signal: str, values: list[object]) -> None:
        if self._owner is not None and isValid(self._owner):
            getattr(self, signal).emit(*values)

    def _retire(self) -> None:
        self.wait()
        self._owner = None
        for signal in (self.progressed, self.succeeded, self.failed, self.stopped):
            if self.isSignalConnected(QMetaMethod.fromSignal(signal)):
                signal.disconnect()  # Qt would keep the callbacks, and all they hold, for ever
        _running.discard(self)


def run_task(
    owner: QObject,
    work: Callable[[StopToken, Report], Result],
    on_result: Callable[[Result], object] | None = None,
    on_error: Callable[[str], object] | None = None,
    on_progress: Callable[[Any], object] | None = None,
    on_stopped: Callable[[], object] | None = None,
) -> Task:
    """Start `work(stop, report)`. The callbacks run on the window's thread, for as long as `owner` lives."""
    task = Task(owner, work)
    for signal, callback in (
        (task.succeeded, on_result),
        (task.failed, on_error),
        (task.progressed, on_progress),
        (task.stopped, on_stopped),
    ):
        if callback:
            signal.connect(callback)
    task.begin()
    return task


def join_tasks() -> None:
    """Cancel every task and wait for it. The window calls this as it closes."""
    for task in tuple(_running):
        task.cancel()
    for task in tuple(_running):
        task.join()
