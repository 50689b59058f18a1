"""One scheduler owns each model, and lends it for one generation at a time."""

import atexit
import heapq
import itertools
import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from enum import IntEnum
from queue import SimpleQueue
from typing import Any, TypeVar

from engine.backends.base import Backend, GenerationError, ModelInfo, Output, ReadsAhead, Request
from engine.errors import ChainringError, Stopped
from engine.events import Working
from engine.models.locate import gguf_path
from engine.settings import Settings
from engine.stop import StopToken

Item = TypeVar("Item")


class Priority(IntEnum):
    LIVE = 0
    BACKGROUND = 1
    IDLE = 2  # titles, checks and reading ahead: other work stops it at once


@dataclass(order=True)
class _Job:
    priority: Priority
    number: int
    work: Callable[[StopToken], Iterable[Any]] = field(compare=False)
    preloads: bool = field(compare=False, default=False)  # an idle load: whatever follows needs it, so it runs on
    stop: StopToken = field(compare=False, default_factory=StopToken)
    output: SimpleQueue[Any] = field(compare=False, default_factory=SimpleQueue)  # items, then None or an error


class Scheduler:
    """Jobs run on a thread of its own, so a slow reader never holds the model, and Stop never waits for it."""

    def __init__(self, name: str, backend: Backend) -> None:
        self.name = name
        self._backend = backend
        self._info: ModelInfo | None = None
        self._lock = threading.Lock()
        self._using_backend = threading.Lock()
        self._numbers = itertools.count()
        self._waiting: list[_Job] = []
        self._running: _Job | None = None
        self._thread: threading.Thread | None = None
        self._turns: list[Priority] = []
        self._is_loading = self._load_failed = False

    @property
    def is_idle(self) -> bool:
        with self._lock:
            return not self._turns and all(job.preloads for job in (*self._waiting, self._running) if job)

    @property
    def is_in_turn(self) -> bool:
        return any(priority < Priority.IDLE for priority in tuple(self._turns))

    @contextmanager
    def taking_turn(self, priority: Priority) -> Iterator[None]:
        """Between a turn's generations, the model stays loaded, and idle work may not take its cache."""
        with self._lock:
            self._turns.append(priority)
            self._make_way(priority)
        try:
            yield
        finally:
            with self._lock:
                self._turns.remove(priority)
                self._wake()

    def load(self, stop: StopToken, priority: Priority = Priority.LIVE) -> Generator[Working, None, ModelInfo]:
        def work(job_stop: StopToken) -> Iterable[Working]:
            if self._info is None or not self._backend.is_loaded():
                yield Working("loading")
                self._is_loading = self._load_failed = True
                try:
                    self._info = self._backend.load(job_stop)
                    self._load_failed = False
                finally:
                    self._is_loading = False
                    self._load_failed &= not job_stop.stopped

        if (running := self._running) and running.priority < Priority.IDLE and not running.stop.stopped:
            yield Working("waiting")
        elif self._is_loading:
            yield Working("loading")
        yield from self._lend(work, stop, priority, preloads=priority is Priority.IDLE)
        assert self._info
        return self._info

    def ready(self, stop: StopToken, priority: Priority = Priority.LIVE) -> ModelInfo:
        """`load`, for a caller with nobody to tell."""
        for _ in self.load(stop, priority):
            pass
        assert self._info
        return self._info

    def generate(
        self, request: Request, stop: StopToken, priority: Priority = Priority.LIVE
    ) -> Generator[Output, None, None]:
        """Closing the generator cancels the generation."""
        if priority is Priority.IDLE and not request.read_only:
            request = replace(request, passing=True)
        request = replace(request, background=priority is Priority.BACKGROUND)
        return self._lend(lambda job_stop: self._backend.generate(request, job_stop), stop, priority)

    def can_read_ahead(self, stop: StopToken) -> bool:
        """Not if a draft would leave the machine, nor if every pause in typing would repeat a load that fails."""
        has_failed = self._load_failed and not self._is_loading
        return isinstance(self._backend, ReadsAhead) and not has_failed and self._backend.is_local(stop)

    def read_ahead(self, request: Request, stop: StopToken) -> None:
        list(self.generate(replace(request, read_only=True), stop, Priority.IDLE))

    def unload(self) -> None:
        """Cancel all work and free the memory. The next turn loads the model again."""
        with self._lock:
            jobs = [*self._waiting, self._running]
        for job in filter(None, jobs):
            job.stop.stop()
        with self._using_backend:
            self._backend.unload()

    def _lend(
        self, work: Callable[[StopToken], Iterable[Item]], stop: StopToken, priority: Priority, preloads: bool = False
    ) -> Generator[Item, None, None]:
        job = _Job(priority, next(self._numbers), work, preloads)
        try:
            with stop.interrupting(lambda: job.output.put(Stopped())):
                self._submit(job)
                while (item := job.output.get()) is not None:
                    stop.raise_if_stopped()
                    if isinstance(item, ChainringError | Stopped):
                        raise item
                    if isinstance(item, Exception):
                        raise GenerationError(
                            f"Running {self.name} failed ({type(item).__name__}: {item}). "
                            "Try again, or choose another model."
                        ) from item
                    yield item
        finally:
            if not (job.preloads and job is self._running):
                job.stop.stop()

    def _submit(self, job: _Job) -> None:
        with self._lock:
            heapq.heappush(self._waiting, job)
            self._make_way(job.priority)
            self._wake()

    def _make_way(self, priority: Priority) -> None:
        if self._running and priority < self._running.priority == Priority.IDLE and not self._running.preloads:
            self._running.stop.stop()

    def _wake(self) -> None:
        if self._waiting and self._thread is None:
            self._thread = threading.Thread(target=self._serve, name=f"model {self.name}", daemon=True)
            self._thread.start()

    def _serve(self) -> None:
        while job := self._next_job():
            try:
                with self._using_backend:
                    job.stop.raise_if_stopped()
                    for item in job.work(job.stop):
                        job.output.put(item)
                job.output.put(None)
            except Exception as error:  # noqa: BLE001 - raised again on the borrower's thread
                job.output.put(Stopped() if job.stop.stopped else error)

    def _next_job(self) -> _Job | None:
        with self._lock:
            is_due = self._waiting and not (self._waiting[0].priority is Priority.IDLE and self.is_in_turn)
            self._running = heapq.heappop(self._waiting) if is_due else None
            if self._running is None:
                self._thread = None
            return self._running


_schedulers: dict[tuple[object, ...], Scheduler] = {}
_schedulers_lock = threading.Lock()


def shared_model(name: str, settings: Settings) -> Scheduler:
    """The scheduler of an Ollama name, a catalogue name or a GGUF file. It loads nothing yet."""
    backend: Backend
    if path := gguf_path(name):
        from engine.backends.llama.process import LlamaBackend

        key: tuple[object, ...] = (path.resolve(), settings.context_length)
        backend = LlamaBackend(path.resolve(), settings.context_length)
    else:
        from engine.backends.ollama import OllamaBackend
        from engine.backends.ollama_server import OllamaServer

        key = (OllamaServer(settings).address, name, settings.context_length)
        backend = OllamaBackend(name, settings)
    with _schedulers_lock:
        return _schedulers.setdefault(key, Scheduler(name, backend))


def a_turn_is_running() -> bool:
    return any(scheduler.is_in_turn for scheduler in list(_schedulers.values()))


def unload_idle_models(keep: Scheduler) -> None:
    for scheduler in list(_schedulers.values()):
        if scheduler is not keep and scheduler.is_idle:
            scheduler.unload()


@atexit.register
def unload_models() -> None:
    for scheduler in list(_schedulers.values()):
        scheduler.unload()
