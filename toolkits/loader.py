"""Loads and unloads one toolkit in the background, so that no toolkit holds up another."""

import threading
import time
from collections.abc import Callable
from dataclasses import replace

from engine.errors import ChainringError, Stopped
from engine.stop import StopToken
from toolkits.provider import Contents, LoadError, Provider
from toolkits.views import Problem


class Loader:
    def __init__(self, provider: Provider, on_change: Callable[[], None]) -> None:
        self.provider = provider
        self.contents = Contents(provider.name)
        self.running: bool | None = None  # what was last asked for
        self.started_at = 0.0
        self._on_change = on_change
        self._stop = StopToken()
        self._finished: StopToken | None = self._stop
        self._thread: threading.Thread | None = None

    @property
    def busy(self) -> bool:
        return self._finished is not self._stop

    @property
    def alive(self) -> bool:
        return self._thread is not None and self._thread.is_alive()

    def start(self, running: bool) -> None:
        """Cancel what is under way. Then load the toolkit or, if it is not to run, end it and read its outline."""
        self.running, self.started_at = running, time.monotonic()
        self._queue(lambda stop: self._update(running, stop))

    def end(self) -> None:
        self._queue(lambda _: self.provider.close())

    def join(self) -> None:
        if self._thread:
            self._thread.join()

    def _queue(self, work: Callable[[StopToken], None]) -> None:
        earlier = [self._thread] if self._thread else []
        self._stop.stop()
        stop = self._stop = StopToken()

        def run() -> None:
            if earlier:
                earlier.pop().join()
            work(stop)

        thread = threading.Thread(target=run, name=f"load {self.provider.key}", daemon=True)
        thread.start()
        self._thread = thread

    def _update(self, running: bool, stop: StopToken) -> None:
        contents = Contents(self.contents.title)
        try:
            if not running:
                self.provider.close()
            contents = self.provider.outline()
            if running:
                stop.raise_if_stopped()
                contents = self.provider.load(contents, stop)
        except Stopped:
            return
        except LoadError as error:
            contents = replace(contents, problem=error.problem)
        except ChainringError as error:
            contents = replace(contents, problem=Problem(str(error)))
        except Exception as error:  # noqa: BLE001  # one toolkit's fault must not reach the others
            contents = replace(contents, problem=Problem(f"It could not be loaded: {type(error).__name__}: {error}"))
        if not stop.stopped:
            self.contents, self._finished = contents, stop
            self._on_change()
