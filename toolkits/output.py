"""The end of what a child process writes, kept to explain its failure."""

import os
import threading
from typing import IO

KEPT_BYTES = 4000


class OutputTail:
    """Reads the pipe to its end, so that the process never blocks on it, and then closes it."""

    def __init__(self, pipe: IO[bytes]) -> None:
        self._tail = b""
        self._thread = threading.Thread(target=self._drain, args=[pipe], name="read stderr", daemon=True)
        self._thread.start()

    def _drain(self, pipe: IO[bytes]) -> None:
        with pipe:
            while chunk := os.read(pipe.fileno(), 65536):
                self._tail = (self._tail + chunk)[-KEPT_BYTES:]

    def final_text(self) -> str:
        """Call once the process has ended. The wait is bounded, since a daemon it started may hold the pipe."""
        self._thread.join(1)
        return self._tail.decode(errors="replace").strip()
