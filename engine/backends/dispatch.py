"""Which jobs a machine runs now, and which give way."""

import bisect
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from enum import IntEnum
from itertools import count
from queue import SimpleQueue
from typing import Any

from engine.errors import Stopped
from engine.stop import StopToken

PATIENCE = 3.0  # seconds for which a live turn keeps the machine while it asks nothing of a model


class Priority(IntEnum):
    LIVE = 0
    BACKGROUND = 1  # is interrupted by live work, and run again afterwards
    IDLE = 2  # titles, checks and reading ahead: other work stops it at once


@dataclass(eq=False)
class Lane:
    """One model's share of a machine."""

    name: str
    slots: int = 1
    turns: list[Priority] = field(default_factory=list)
    unloading: int = 0

    @property
    def is_in_turn(self) -> bool:
        return any(priority < Priority.IDLE for priority in tuple(self.turns))


@dataclass(eq=False)
class Job:
    lane: Lane
    priority: Priority
    work: Callable[[StopToken], Iterable[Any]]
    loads: bool = False  # it has the model to itself, and never gives way: whatever follows needs it
    number: int = field(default_factory=count().__next__)
    stop: StopToken = field(default_factory=StopToken)
    attempt: StopToken = field(default_factory=StopToken)  # stopped alone to interrupt the job
    output: SimpleQueue[Any] = field(default_factory=SimpleQueue)  # items, then None or an error


class Dispatcher:
    """Each job runs on a thread of its own, so a slow reader never holds a model, and Stop never waits for one."""

    def __init__(self, is_local: bool = True) -> None:
        self._is_local = is_local
        self._changed = threading.Condition()
        self._waiting: list[Job] = []
        self._running: list[Job] = []
        self._live_turns = 0
        self._patience: threading.Timer | None = None

    def waiting(self, lane: Lane) -> list[Job]:
        with self._changed:
            return [job for job in self._waiting if job.lane is lane]

    def running(self, lane: Lane) -> list[Job]:
        with self._changed:
            return [job for job in self._running if job.lane is lane]

    def is_idle(self, lane: Lane) -> bool:
        with self._changed:
            jobs = self.waiting(lane) + self.running(lane)
            return not lane.turns and all(job.loads and job.priority is Priority.IDLE for job in jobs)

    def submit(self, job: Job) -> None:
        with self._changing():
            self._queue(job)

    def cancel(self, job: Job) -> None:
        with self._changing():
            job.stop.stop()

    @contextmanager
    def taking_turn(self, lane: Lane, priority: Priority) -> Iterator[None]:
        with self._changing():
            lane.turns.append(priority)
            if priority is Priority.LIVE:
                self._live_turns += 1
                self._renew_patience()
        try:
            yield
        finally:
            with self._changing():
                lane.turns.remove(priority)
                if priority is Priority.LIVE:
                    self._live_turns -= 1
                    self._renew_patience()

    @contextmanager
    def cleared(self, lane: Lane, only_if_idle: bool = False) -> Iterator[bool]:
        """Cancel the lane's jobs, wait for them, and start no other during the block. Gives whether it did."""
        with self._changing():
            is_cleared = not only_if_idle or self.is_idle(lane)
            lane.unloading += 1
            for job in self.waiting(lane) + self.running(lane) if is_cleared else ():
                job.stop.stop()
        try:
            with self._changed:
                self._changed.wait_for(lambda: not (is_cleared and self.running(lane)))
            yield is_cleared
        finally:
            with self._changing():
                lane.unloading -= 1

    @contextmanager
    def _changing(self) -> Iterator[None]:
        with self._changed:
            yield
            for job in [job for job in self._waiting if job.stop.stopped]:
                self._waiting.remove(job)
                job.output.put(Stopped())
            for lane in {job.lane for job in self._waiting + self._running}:
                self._make_way(lane)
                self._start_due(lane)
            self._changed.notify_all()

    def _queue(self, job: Job) -> None:
        bisect.insort(self._waiting, job, key=lambda job: (job.priority, job.number))

    def _background_room(self, lane: Lane) -> int:
        """Live work takes all of this machine, and one slot of another."""
        live = [job for job in self._waiting + self._running if job.priority is Priority.LIVE]
        if not (live or self._patience):
            return lane.slots
        return 0 if self._is_local or any(job.loads for job in live) else lane.slots - 1

    def _make_way(self, lane: Lane) -> None:
        yielding = [job for job in self.running(lane) if not job.loads]
        for job in [job for job in yielding if job.priority is Priority.BACKGROUND][self._background_room(lane) :]:
            job.attempt.stop()
        if lane.is_in_turn or any(job.priority < Priority.IDLE for job in self.waiting(lane)):
            for job in yielding:
                if job.priority is Priority.IDLE:
                    job.stop.stop()

    def _start_due(self, lane: Lane) -> None:
        for job in self.waiting(lane):
            if not self._is_due(job):
                return
            self._waiting.remove(job)
            job.attempt = StopToken()
            try:
                threading.Thread(target=self._run, args=(job,), name=f"model {lane.name}", daemon=True).start()
            except RuntimeError as error:  # no thread is to be had; left as running, it would block the exit too
                job.output.put(error)
            else:
                self._running.append(job)

    def _is_due(self, job: Job) -> bool:
        running = self.running(job.lane)
        if job.lane.unloading or any(job.loads or other.loads or other.priority is Priority.IDLE for other in running):
            return False
        if job.priority is Priority.IDLE:
            return not (running or job.lane.is_in_turn)
        background, room = (
            sum(other.priority is Priority.BACKGROUND for other in running),
            self._background_room(job.lane),
        )
        return len(running) == background <= room if job.priority is Priority.LIVE else background < room

    def _run(self, job: Job) -> None:
        failure: Exception | None = None
        try:
            with job.stop.interrupting(job.attempt.stop):
                for item in job.work(job.attempt):
                    job.output.put(item)
        except Exception as error:  # noqa: BLE001 - raised again on the borrower's thread
            failure = error
        with self._changing():
            self._running.remove(job)
            if failure and (job.attempt.stopped or job.stop.stopped):
                self._queue(job)  # to be run again, or told that it was stopped
            else:
                job.output.put(failure)
            if job.priority is Priority.LIVE:
                self._renew_patience()

    def _renew_patience(self) -> None:
        """A quick tool is not worth the loss of the turn's cache, and a slow one must not hold up a run."""
        if self._patience:
            self._patience.cancel()
        self._patience = threading.Timer(PATIENCE, self._lose_patience) if self._live_turns else None
        if self._patience:
            self._patience.daemon = True
            with suppress(RuntimeError):  # with no thread to be had, a run waits until the turn ends
                self._patience.start()

    def _lose_patience(self) -> None:
        with self._changing():
            if self._patience is threading.current_thread():
                self._patience = None
