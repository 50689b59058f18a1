"""The app's end of one worker process."""

import itertools
import json
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import IO, Any, cast

from engine.errors import ChainringError
from engine.stop import StopToken
from toolkits.output import OutputTail

Message = dict[str, Any]
EXIT_GRACE = 1  # seconds for an idle worker to flush its files


class WorkerEnded(Exception):
    def __init__(self, how: str, output: str) -> None:
        super().__init__(how)
        self.output = output


def spawn(command: list[str], **options: Any) -> subprocess.Popen[bytes]:
    """In a group of its own, so that `kill_tree` reaches its children and Ctrl+C does not."""
    hidden = getattr(subprocess, "CREATE_NO_WINDOW", 0)
    pipes: dict[str, Any] = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    try:
        return subprocess.Popen(command, **pipes, start_new_session=True, creationflags=hidden, **options)
    except OSError as error:
        raise ChainringError(f"Could not start {command[0]}: {error.strerror}. Check that it is installed.") from error


def kill_tree(process: subprocess.Popen[bytes]) -> None:
    if sys.platform == "win32":
        import psutil

        with suppress(psutil.Error):
            for child in psutil.Process(process.pid).children(recursive=True):
                child.kill()
        process.kill()
    else:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)


class WorkerProcess:
    def __init__(self, command: list[str]) -> None:
        self._process = spawn(command, env=os.environ | {"PYTHONIOENCODING": "utf-8:replace"})
        self._input = cast(IO[bytes], self._process.stdin)
        self._output = OutputTail(cast(IO[bytes], self._process.stderr))
        self._lock = threading.Lock()
        self._numbers = itertools.count()
        self._waiting: dict[int, SimpleQueue[Message | None]] = {}
        self._retired = self._stuck = self.ended = False
        self._writer = ThreadPoolExecutor(1, "write to worker")  # a write blocks while the worker is stuck
        self._reader = threading.Thread(target=self._read, name="read worker", daemon=True)
        self._reaper = threading.Thread(target=self._reap, name="reap worker", daemon=True)
        self._reader.start()
        self._reaper.start()

    @property
    def usable(self) -> bool:
        return not self._retired and self._process.returncode is None

    def request(self, message: Message, timeout: float, stop: StopToken) -> Message:
        """Raises TimeoutError, Stopped or WorkerEnded, after which the worker takes no more requests."""
        replies: SimpleQueue[Message | None] = SimpleQueue()
        with stop.interrupting(lambda: replies.put(None)):
            with self._lock:
                number = next(self._numbers)
                self._waiting[number] = replies
                if self.ended:
                    replies.put(None)
                else:
                    self._writer.submit(self._write, _line(message | {"id": number}))
            reply = None
            try:
                reply = replies.get(timeout=timeout)
            except Empty:
                raise TimeoutError from None
            finally:
                with self._lock:
                    del self._waiting[number]
                    if reply is None and not self.ended:
                        # Other calls get to finish before the kill. This one must not start meanwhile.
                        self._writer.submit(self._write, _line({"abandon": number}))
                        self._retired = self._stuck = True
                    self._end_if_idle()
        if reply is None:
            stop.raise_if_stopped()
            raise WorkerEnded(_ending(self._process.returncode), self._output.final_text())
        return reply

    def retire(self) -> None:
        """End it once the calls under way have finished."""
        with self._lock:
            self._retired = True
            self._end_if_idle()

    def close(self) -> None:
        self.retire()
        self._reaper.join(0 if self._waiting else EXIT_GRACE)
        if self._process.returncode is None:
            kill_tree(self._process)
        self._reaper.join()

    def _end_if_idle(self) -> None:
        if self._retired and not self._waiting and not self.ended:
            if self._stuck:
                kill_tree(self._process)
            else:
                self._writer.submit(self._input.close)

    def _write(self, line: bytes) -> None:
        self._input.write(line)
        self._input.flush()

    def _read(self) -> None:
        with cast(IO[bytes], self._process.stdout) as lines:
            for line in lines:
                with suppress(ValueError, KeyError, TypeError):  # cut short, printed at start-up, or given up on
                    reply = json.loads(line)
                    self._waiting[reply["id"]].put(reply)

    def _reap(self) -> None:
        self._process.wait()
        kill_tree(self._process)
        self._reader.join(1)
        self._output.final_text()
        with self._lock:
            self.ended = True
            for replies in self._waiting.values():
                replies.put(None)
        self._writer.shutdown()
        with suppress(OSError):
            self._input.close()


def _line(message: Message) -> bytes:
    return json.dumps(message).encode() + b"\n"


def _ending(code: int) -> str:
    return f"crashed ({signal.strsignal(-code)})" if code < 0 else f"exited with code {code}"
