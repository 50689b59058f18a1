"""Easing off a server that says it is busy."""

import threading
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager, suppress
from email.utils import parsedate_to_datetime
from typing import TypeVar

from engine.backends.http_server import ServerRefusal
from engine.errors import ChainringError
from engine.stop import StopToken

Item = TypeVar("Item")

BUSY = (429, 503)
FIRST_PAUSE, LONGEST_PAUSE = 0.5, 30.0  # seconds, unless the server names its own
LIVE_PATIENCE, BACKGROUND_PATIENCE = 30.0, 900.0  # seconds of pauses, after which a request fails
SUCCESSES_TO_WIDEN = 8


class Throttle:
    """Background requests in flight are halved by each refusal, and grow back one at a time. The chat is not held."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._slots = self._limit = 1
        self._in_flight = self._successes = self._pausing = 0

    def open(self, slots: int) -> None:
        with self._changed:
            self._slots = self._limit = slots

    def narrow(self) -> None:
        with self._changed:
            self._limit, self._successes = max(1, self._limit // 2), 0

    def patiently(
        self, send: Callable[[], Iterable[Item]], stop: StopToken, background: bool = False
    ) -> Generator[Item, None, None]:
        """A busy server refuses before its first item, so sending again repeats nothing."""
        patience, backoff = BACKGROUND_PATIENCE if background else LIVE_PATIENCE, FIRST_PAUSE
        while True:
            with self._admitted(stop, background):
                try:
                    yield from send()
                except ServerRefusal as refusal:
                    if refusal.status not in BUSY:
                        raise
                    self.narrow()
                    pause = max(_seconds(refusal.retry_after), backoff)
                    patience, backoff = patience - pause, min(2 * backoff, LONGEST_PAUSE)
                    if patience < 0:
                        raise ChainringError(
                            f"The model server is busy ({refusal.reason.rstrip('.')}). "
                            f"Try again in {pause:,.0f} seconds or later, or choose another model."
                        ) from refusal
                    self._pause(pause, stop)
                else:
                    self._widen()
                    return

    @contextmanager
    def _admitted(self, stop: StopToken, background: bool) -> Iterator[None]:
        with self._changed:
            # Polled: an interrupt that took this lock would run under the scheduler's.
            while background and (self._pausing or self._in_flight >= self._limit):
                stop.raise_if_stopped()
                self._changed.wait(0.1)
            self._in_flight += background
        try:
            yield
        finally:
            with self._changed:
                self._in_flight -= background
                self._changed.notify_all()

    def _pause(self, seconds: float, stop: StopToken) -> None:
        """No other row is sent meanwhile."""
        with self._changed:
            self._pausing += 1
        try:
            stop.sleep(seconds)
        finally:
            with self._changed:
                self._pausing -= 1

    def _widen(self) -> None:
        with self._changed:
            self._successes += 1
            if self._successes >= SUCCESSES_TO_WIDEN:
                self._limit, self._successes = min(self._slots, self._limit + 1), 0


def _seconds(retry_after: str) -> float:
    """The header holds seconds or a date."""
    with suppress(ValueError):
        return max(0.0, float(retry_after))
    with suppress(ValueError):
        return parsedate_to_datetime(retry_after).timestamp() - time.time()
    return 0.0
