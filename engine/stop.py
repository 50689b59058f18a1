"""Cancelling work from any thread, even while it is blocked."""

import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar

from engine.errors import Stopped


class StopToken:
    def __init__(self) -> None:
        self._event = threading.Event()
        self._lock = threading.RLock()
        self._interrupts: list[Callable[[], object]] = []

    @property
    def stopped(self) -> bool:
        return self._event.is_set()

    def stop(self) -> None:
        # Under the lock, so that no interrupt can hit work that began after its block ended.
        with self._lock:
            if not self.stopped:
                self._event.set()
                for interrupt in tuple(self._interrupts):
                    interrupt()

    def raise_if_stopped(self) -> None:
        if self.stopped:
            raise Stopped

    def sleep(self, seconds: float) -> None:
        self._event.wait(seconds)
        self.raise_if_stopped()

    @contextmanager
    def interrupting(self, interrupt: Callable[[], object]) -> Iterator[None]:
        """Run `interrupt`, which must be quick, on the stopping thread if a stop comes in the block."""
        with self._lock:
            self.raise_if_stopped()
            self._interrupts.append(interrupt)
        try:
            yield
        finally:
            with self._lock:
                self._interrupts.remove(interrupt)

    @contextmanager
    def child(self) -> Iterator["StopToken"]:
        """A token that stops with this one during the block, and can also be stopped alone."""
        token = StopToken()
        with ExitStack() as link:
            try:
                link.enter_context(self.interrupting(token.stop))
            except Stopped:
                token.stop()
            yield token


running_call_stop: ContextVar[StopToken] = ContextVar("running_call_stop")


def current_stop() -> StopToken:
    """Inside a tool, the token of the turn that called it. Elsewhere, one that never stops."""
    return running_call_stop.get(None) or StopToken()
