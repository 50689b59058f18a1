"""Keeps a child process from outliving an app that was killed. Run by its path, it becomes the command that follows."""

import os
import select
import signal
import sys
import time

SERVER_GRACE = 5  # seconds; longer than the MCP client gives a server that it closes itself


def guard_against_orphaning(grace: float) -> None:
    """Fork a process that ends our group once stdin is closed. A thread could not, with C code holding the GIL."""
    guarded = os.getpid()
    if sys.platform == "win32" or os.fork():
        return
    os.closerange(1, 3)
    app = select.poll()
    app.register(0, select.POLLHUP)
    app.poll()
    deadline = time.monotonic() + grace
    while os.getppid() == guarded and time.monotonic() < deadline:
        time.sleep(0.05)
    os.killpg(0, signal.SIGKILL)


def guarded_command(command: list[str]) -> list[str]:
    """On Windows, a job object does this work."""
    return command if sys.platform == "win32" else [sys.executable, "-I", "-S", __file__, *command]


if __name__ == "__main__" and sys.platform != "win32":
    if os.getpgrp() == os.getpid():  # or the group would be the app's own
        guard_against_orphaning(SERVER_GRACE)
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    try:
        os.execvp(sys.argv[1], sys.argv[1:])
    except OSError as error:
        sys.exit(f"{sys.argv[1]}: {error.strerror}")
