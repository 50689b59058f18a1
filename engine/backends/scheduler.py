"""One scheduler owns each model, and lends it for one generation at a time."""

import atexit
import threading
from collections.abc import Callable, Generator, Iterable
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from engine.backends.base import Backend, GenerationError, ModelInfo, Output, ReadsAhead, Request
from engine.backends.dispatch import Dispatcher, Job, Lane
from engine.backends.dispatch import Priority as Priority
from engine.backends.resumable import Resumable
from engine.errors import ChainringError, Stopped
from engine.events import Working
from engine.models.locate import gguf_path, served_name
from engine.settings import Settings
from engine.stop import StopToken


class Scheduler:
    """`weights` gives a value that changes when they are replaced, for a backend that would not notice."""

    def __init__(
        self, name: str, backend: Backend, machine: Dispatcher | None = None, weights: Callable[[], object] = tuple
    ) -> None:
        self.name = name
        self._backend, self._weights = backend, weights
        self._machine, self._lane = machine or Dispatcher(), Lane(name)
        self._info: ModelInfo | None = None
        self._loaded_weights: object = None
        self._is_loading = self._load_failed = False

    @property
    def is_idle(self) -> bool:
        return self._machine.is_idle(self._lane)

    @property
    def is_in_turn(self) -> bool:
        return self._lane.is_in_turn

    def taking_turn(self, priority: Priority) -> AbstractContextManager[None]:
        """Between a turn's generations, the model stays loaded, and lesser work may not take its cache."""
        return self._machine.taking_turn(self._lane, priority)

    def load(self, stop: StopToken, priority: Priority = Priority.LIVE) -> Generator[Working, None, ModelInfo]:
        if any(job.priority is Priority.LIVE and not job.stop.stopped for job in self._machine.running(self._lane)):
            yield Working("waiting")
        elif self._is_loading:
            yield Working("loading")
        # A load waits for every generation to end. Asking whether one is needed does not.
        asking = Job(self._lane, priority, lambda _: [self._is_current()])
        if priority is Priority.IDLE or self._info is None or not all(self._lend(asking, stop)):
            yield from self._lend(Job(self._lane, priority, self._load, loads=True), stop)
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
        work: Callable[[StopToken], Iterable[Output]] = partial(self._backend.generate, request)
        if priority is Priority.BACKGROUND:
            work = Resumable(self._backend, replace(request, background=True), self._info).attempt
        return self._lend(Job(self._lane, priority, work), stop)

    def can_read_ahead(self, stop: StopToken) -> bool:
        """Not if a draft would leave the machine, nor if every pause in typing would repeat a load that fails."""
        has_failed = self._load_failed and not self._is_loading
        return isinstance(self._backend, ReadsAhead) and not has_failed and self._backend.is_local(stop)

    def read_ahead(self, request: Request, stop: StopToken) -> None:
        list(self.generate(replace(request, read_only=True), stop, Priority.IDLE))

    def unload(self, only_if_idle: bool = False) -> None:
        """Cancel all work and free the memory. The next turn loads the model again."""
        with self._machine.cleared(self._lane, only_if_idle) as is_cleared:
            if is_cleared:
                self._backend.unload()

    def _is_current(self) -> bool:
        is_known = self._info is not None and self._loaded_weights == self._weights()
        return is_known and self._backend.is_loaded()

    def _load(self, stop: StopToken) -> Iterable[Working]:
        if self._is_current():
            return
        yield Working("loading")
        self._is_loading = self._load_failed = True
        self._loaded_weights, weights = None, self._weights()
        try:
            self._info = self._backend.load(stop)
            self._loaded_weights, self._lane.slots, self._load_failed = weights, self._info.slots, False
        finally:
            self._is_loading = False
            self._load_failed &= not stop.stopped

    def _lend(self, job: Job, stop: StopToken) -> Generator[Any, None, None]:
        try:
            with stop.interrupting(lambda: job.output.put(Stopped())):
                self._machine.submit(job)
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
            # A load that began ahead of time runs on, for the turn that follows.
            if not (job.loads and job.priority is Priority.IDLE and job in self._machine.running(self._lane)):
                self._machine.cancel(job)


_this_machine = Dispatcher()
_schedulers: dict[tuple[object, ...], Scheduler] = {}
_schedulers_lock = threading.Lock()


def shared_model(name: str, settings: Settings) -> Scheduler:
    """The scheduler of a model, by any kind of name. It loads nothing yet."""
    if path := gguf_path(name):
        from engine.backends.llama.process import LlamaBackend

        path = path.resolve()
        key: tuple[object, ...] = (path, settings.context_length)
        model = Scheduler(name, LlamaBackend(path, settings.context_length), _this_machine, partial(_stamp, path))
    else:
        from engine.backends.ollama.backend import OllamaBackend
        from engine.backends.served.backend import ServedBackend

        served = served_name(name)
        backend = OllamaBackend(name, settings) if served is None else ServedBackend(served, settings)
        key = (backend.server.address, name, settings.context_length)
        model = Scheduler(name, backend, _this_machine if backend.server.is_local else Dispatcher(is_local=False))
    with _schedulers_lock:
        return _schedulers.setdefault(key, model)


def _stamp(path: Path) -> tuple[int, ...]:
    with suppress(OSError):
        file = path.stat()
        return file.st_size, file.st_mtime_ns
    return ()


def a_turn_is_running() -> bool:
    return any(scheduler.is_in_turn for scheduler in list(_schedulers.values()))


def unload_idle_models(keep: Scheduler) -> None:
    for scheduler in list(_schedulers.values()):
        if scheduler is not keep:
            scheduler.unload(only_if_idle=True)


@atexit.register
def unload_models() -> None:
    for scheduler in list(_schedulers.values()):
        scheduler.unload()
