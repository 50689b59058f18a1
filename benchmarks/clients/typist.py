"""Someone who types at 60 words a minute, never pauses, and sends at once."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from desktop.chat.read_ahead import LONGEST_WAIT
from engine import ChainEngine

SECONDS_PER_KEY = 60 / (60 * 5)  # a typist's word is five keys


@contextmanager
def typing(engine: ChainEngine, message: str) -> Iterator[None]:
    """Reads the draft ahead as often as the window does. The block begins at Send, perhaps in the middle of a read."""
    sent, began = threading.Event(), time.perf_counter()

    def read_drafts() -> None:
        due = began + LONGEST_WAIT / 1000
        while not sent.wait(due - time.perf_counter()):
            now = time.perf_counter()
            due = now + LONGEST_WAIT / 1000
            engine.prepare(message[: int((now - began) / SECONDS_PER_KEY)])

    reader = threading.Thread(target=read_drafts)
    reader.start()
    time.sleep((len(message) + 1) * SECONDS_PER_KEY)  # the last key is Enter
    sent.set()
    try:
        yield
    finally:
        reader.join()
