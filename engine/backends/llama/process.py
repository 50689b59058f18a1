"""The app's end of the pipe to llama.cpp."""

import itertools
import pickle
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue

from engine.backends.base import Ending, GenerationError, ModelInfo, Output, Request
from engine.backends.llama.worker import CLOSING_SECONDS, LOADING
from engine.errors import Stopped
from engine.models.locate import check_loadable
from engine.stop import StopToken

Inbox = SimpleQueue[ModelInfo | Output | Exception]


class LlamaBackend:
    def __init__(self, path: Path, context_length: int) -> None:
        self._path, self._context_length = path, context_length
        self._worker: _Worker | None = None
        self._reloading = threading.Lock()

    def is_loaded(self) -> bool:
        return self._worker is not None and self._worker.is_alive

    def is_local(self, stop: StopToken) -> bool:
        return True

    def load(self, stop: StopToken) -> ModelInfo:
        self.unload()
        check_loadable(self._path, self._context_length)
        self._worker = _Worker(self._path, self._context_length)
        try:
            return self._worker.loaded(stop)
        except BaseException:
            self.unload()
            raise

    def generate(self, request: Request, stop: StopToken) -> Iterator[Output]:
        with self._reloading:
            stop.raise_if_stopped()
            if not self.is_loaded():  # it crashed in another chat, or was unloaded while a tool ran
                self.load(stop)
            worker = self._worker
        assert worker
        yield from worker.generate(request, stop)

    def unload(self) -> None:
        worker, self._worker = self._worker, None
        if worker:
            worker.close()


class _Worker:
    """One child process, and a thread that hands each of its replies to whoever asked."""

    def __init__(self, path: Path, context_length: int) -> None:
        self._name = path.name
        # -P keeps an engine.py in the user's working folder from shadowing ours.
        self._child = subprocess.Popen(
            [sys.executable, "-P", "-m", "engine.backends.llama.worker", path, str(context_length)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self._sending = threading.Lock()
        self._numbers = itertools.count(LOADING + 1)
        self._inboxes: dict[int, Inbox] = {LOADING: SimpleQueue()}
        self._has_ended = False
        self._postman = threading.Thread(target=self._deliver, name=f"replies of {path.name}", daemon=True)
        self._postman.start()

    @property
    def is_alive(self) -> bool:
        return not self._has_ended and self._child.poll() is None

    def loaded(self, stop: StopToken) -> ModelInfo:
        with stop.interrupting(self._child.kill):
            info = _receive(self._inboxes[LOADING])
        assert isinstance(info, ModelInfo)
        return info

    def generate(self, request: Request, stop: StopToken) -> Iterator[Output]:
        number, item = next(self._numbers), None
        inbox = self._inboxes[number] = SimpleQueue()
        try:
            if self._has_ended:  # before the inbox was there to be told
                raise self._crash()
            with stop.interrupting(lambda: inbox.put(Stopped())):
                self._send(number, request)
                while not isinstance(item, Ending):
                    item = _receive(inbox)
                    assert not isinstance(item, ModelInfo)
                    stop.raise_if_stopped()
                    yield item
        finally:
            del self._inboxes[number]
            if not isinstance(item, Ending):
                self._send(number, None)

    def close(self) -> None:
        assert self._child.stdin
        with suppress(OSError, subprocess.TimeoutExpired):
            self._child.stdin.close()  # it writes its contexts, and ends
            self._child.wait(CLOSING_SECONDS)
        with suppress(OSError), self._child:
            self._child.kill()
            self._postman.join()

    def _send(self, number: int, request: Request | None) -> None:
        assert self._child.stdin
        # A dead child is reported by `_deliver`.
        with self._sending, suppress(OSError, ValueError):
            pickle.dump((number, request), self._child.stdin)
            self._child.stdin.flush()

    def _deliver(self) -> None:
        assert self._child.stdout
        try:
            with suppress(EOFError, pickle.UnpicklingError):
                while True:
                    number, item = pickle.load(self._child.stdout)
                    if inbox := self._inboxes.get(number):
                        inbox.put(item)
        finally:
            self._has_ended = True
            for inbox in list(self._inboxes.values()):
                inbox.put(self._crash())

    def _crash(self) -> GenerationError:
        return GenerationError(
            f"llama.cpp stopped unexpectedly while running {self._name}. Memory may have run out: "
            "close other programs, lower the context length, or choose a smaller model."
        )


def _receive(inbox: Inbox) -> ModelInfo | Output:
    if isinstance(item := inbox.get(), Exception):
        raise item
    return item
