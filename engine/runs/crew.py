"""The threads at work on one run, and the lock that keeps other processes off it."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress

from filelock import FileLock, Timeout

from engine.backends.scheduler import Priority
from engine.chain import Chain
from engine.errors import ChainringError, Stopped
from engine.runs.job import Job
from engine.runs.repeats import Repeats
from engine.runs.row import RowWork
from engine.runs.store import Outcome, RunStore, StoredRun, Wish
from engine.runs.task import Task
from engine.runs.views import RowState
from engine.stop import StopToken

LOCK_SECONDS = 0.5  # another process may only be looking at the lock
CLOSING_SECONDS = 5.0  # for a change that is under way
WATCH_SECONDS = 0.5  # between looks at whether another process has paused or cancelled the run
SAME_FAILURES = 10  # in a row, after which the fault is hardly the rows'
PACE_ROWS = 200


class RunLock:
    """One for each job, since a job's runs can share rows. The system frees it when its process dies."""

    def __init__(self, store: RunStore, job_key: str) -> None:
        self._file = FileLock(store.chats.database.path.with_name("runs") / f"{job_key}.lock", thread_local=False)

    def is_taken(self) -> bool:
        with suppress(Timeout), self._file.acquire(timeout=0):
            return False
        return True

    def __enter__(self) -> None:
        try:
            self._file.acquire(LOCK_SECONDS)
        except Timeout:
            raise ChainringError(
                "This job is already running, in the window or in a terminal. Pause it there, or let it finish."
            ) from None

    def __exit__(self, *error: object) -> None:
        self._file.release()


class Crew:
    """Keeps as many rows in flight as the model takes. It ends when none is due, so a parked row holds no thread."""

    def __init__(
        self,
        store: RunStore,
        repeats: Repeats,
        run: StoredRun,
        chain_for: Callable[[Job], Chain],
        announce: Callable[[], None],
        approve_all: bool,
    ) -> None:
        self._store, self._run, self._chain_for, self._announce = store, run, chain_for, announce
        self._repeats, self._approve_all = repeats, approve_all
        self._lock = RunLock(store, run.job_key)
        self._changed = threading.Condition()
        self._flying: dict[int, RowWork] = {}
        self._thread: threading.Thread | None = None
        self._preparing = StopToken()
        self._is_halted = self._is_wanted = False
        self._slots = 1
        self._ends: deque[float] = deque(maxlen=PACE_ROWS)
        self._failures: deque[str] = deque(maxlen=SAME_FAILURES)
        self.failure = ""  # kept here too, since it may be the store that failed

    @property
    def is_at_work(self) -> bool:
        return self._thread is not None

    @property
    def running(self) -> frozenset[int]:
        return frozenset(self._flying.copy())

    def seconds_for(self, rows: int) -> float | None:
        ends = self._ends.copy()  # from the first row's end, which leaves out loading and reading the shared text
        span = max(len(ends) - 1, 0) // self._slots * self._slots  # rows that are decoded together end together
        return rows * (ends[-1] - ends[-1 - span]) / span if span else None

    def go(self, row_limit: int) -> None:
        with self._changed:
            if self._thread is None:
                self._lock.__enter__()
            try:
                self._store.wish(self._run.id, Wish.GO, row_limit)
                self._is_wanted = True
                if self._thread is None:
                    self._thread = threading.Thread(target=self._lead, name=f"run {self._run.id}", daemon=True)
                    self._thread.start()
                self._changed.notify_all()
            finally:
                if self._thread is None:
                    self._lock.__exit__()

    def halt(self) -> None:
        with self._changed:
            self._is_halted, self._is_wanted = True, False
            self._preparing.stop()
            for work in self._flying.values():
                work.halt()
            self._changed.notify_all()

    def wait(self, seconds: float | None) -> bool:
        with self._changed:
            return self._changed.wait_for(lambda: self._thread is None, seconds)

    def close(self) -> None:
        self.halt()
        if not self.wait(CLOSING_SECONDS):
            for work in self._flying.copy().values():
                work.stop.stop()
            self.wait(CLOSING_SECONDS)

    def _lead(self) -> None:
        while self._begin_shift():
            self._guarded(self._shift)
        self._announce()

    def _begin_shift(self) -> bool:
        """A start that came while the last shift was ending gets one of its own."""
        with self._changed:
            if not self._is_wanted:
                self._lock.__exit__()
                self._thread = None
                self._changed.notify_all()
                return False
            self._is_wanted = self._is_halted = False
            self._preparing, self.failure = StopToken(), ""
            self._ends.clear()
            self._failures.clear()
            return True

    def _shift(self) -> None:
        if not self._store.next_queued(self._run.id, ()):
            return
        chain = self._chain_for(self._run.job)
        with chain.model.taking_turn(Priority.BACKGROUND):
            task = Task(self._run, chain, self._preparing)
            self._slots = task.info.slots
            hands = [
                threading.Thread(target=self._guarded, args=(lambda: self._work(task),), name="row", daemon=True)
                for _ in range(self._slots)
            ]
            for hand in hands:
                hand.start()
            for hand in hands:
                while hand.is_alive():
                    hand.join(WATCH_SECONDS)
                    self._guarded(self._halt_if_unwanted)

    def _halt_if_unwanted(self) -> None:
        with self._changed:  # so that no start comes between the look and the halt
            if not self._store.is_wanted(self._run.id):
                self.halt()

    def _work(self, task: Task) -> None:
        while work := self._take(task):
            try:
                self._announce()
                self._note(work.do())
            finally:
                with self._changed:
                    del self._flying[work.row.index]
                    self._changed.notify_all()
            self._announce()

    def _take(self, task: Task) -> RowWork | None:
        with self._changed:
            while not self._is_halted:
                if due := self._store.next_queued(self._run.id, self._flying):
                    work = RowWork(self._store, self._repeats, task, *due, self._approve_all)
                    self._flying[work.row.index] = work
                    return work
                if not self._flying:
                    break
                self._changed.wait()  # a decision may yet bring more rows
            return None

    def _note(self, outcome: Outcome) -> None:
        if outcome.state is RowState.QUEUED:
            return
        with self._changed:
            self._ends.append(time.monotonic())
            self._failures.append(outcome.error if outcome.state is RowState.FAILED else "")
            is_pattern = self._failures[-1] and self._failures.count(outcome.error) == SAME_FAILURES
        if is_pattern:
            raise ChainringError(f"{SAME_FAILURES} rows in a row failed in the same way. {outcome.error}")

    def _guarded(self, work: Callable[[], None]) -> None:
        """Whatever is no single row's fault pauses the run."""
        try:
            work()
        except Stopped:
            pass
        except Exception as error:
            if isinstance(error, ChainringError):
                self.failure = str(error)
            else:
                logging.getLogger(__name__).debug("A run failed", exc_info=True)
                self.failure = f"The run failed ({type(error).__name__}: {error}). Resume it to try again."
            self.halt()
            with suppress(ChainringError):
                self._store.wish(self._run.id, Wish.PAUSE, reason=self.failure)
