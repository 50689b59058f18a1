"""The app's end of the pipe to llama.cpp."""

import pickle
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from engine.backends.base import Ending, GenerationError, ModelInfo, Output, Request
from engine.backends.llama.worker import CLOSING_SECONDS
from engine.errors import Stopped
from engine.models.locate import check_loadable
from engine.stop import StopToken


class LlamaBackend:
    def __init__(self, path: Path, context_length: int) -> None:
        self._path, self._context_length = path, context_length
        self._child: subprocess.Popen[bytes] | None = None
        self._sending = threading.Lock()

    def is_loaded(self) -> bool:
        return self._child is not None and self._child.poll() is None

    def is_local(self, stop: StopToken) -> bool:
        return True

    def load(self, stop: StopToken) -> ModelInfo:
        self.unload()
        check_loadable(self._path, self._context_length)
        # -P keeps an engine.py in the user's working folder from shadowing ours.
        self._child = subprocess.Popen(
            [sys.executable, "-P", "-m", "engine.backends.llama.worker", self._path, str(self._context_length)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        try:
            with stop.interrupting(self._child.kill):
                info = self._receive()
            assert isinstance(info, ModelInfo)
        except BaseException:
            self.unload()
            raise
        return info

    def generate(self, request: Request, stop: StopToken) -> Iterator[Output]:
        stop.raise_if_stopped()
        if self._child is None:  # it crashed in another chat, or was unloaded while a tool ran
            self.load(stop)
        self._send(request)
        ended = False
        try:
            with stop.interrupting(self._cancel):
                while not ended:
                    item = self._receive()
                    assert not isinstance(item, ModelInfo)
                    ended = isinstance(item, Ending)
                    yield item
        except Stopped:  # it came between the request and the block above
            self._cancel()
            while not isinstance(self._receive(), Ending):
                pass
        stop.raise_if_stopped()

    def unload(self) -> None:
        child, self._child = self._child, None
        if child and child.stdin:
            with suppress(OSError, subprocess.TimeoutExpired):
                child.stdin.close()  # it writes its contexts, and ends
                child.wait(CLOSING_SECONDS)
            with suppress(OSError), child:
                child.kill()

    def _cancel(self) -> None:
        self._send(None)

    def _send(self, request: Request | None) -> None:
        # A dead child is reported by the read that follows.
        with self._sending, suppress(OSError, ValueError):
            if self._child and self._child.stdin:
                pickle.dump(request, self._child.stdin)
                self._child.stdin.flush()

    def _receive(self) -> ModelInfo | Output:
        assert self._child
        assert self._child.stdout
        try:
            item: ModelInfo | Output | Exception = pickle.load(self._child.stdout)
        except (EOFError, pickle.UnpicklingError) as error:
            self.unload()
            raise GenerationError(
                f"llama.cpp stopped unexpectedly while running {self._path.name}. Memory may have run out: "
                "close other programs, lower the context length, or choose a smaller model."
            ) from error
        if isinstance(item, Exception):
            raise item
        return item
