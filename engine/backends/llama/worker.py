"""The child process. It answers numbered, pickled requests from stdin on stdout. A number with None cancels one."""

import os
import pickle
import signal
import sys
import threading
import time
from contextlib import suppress
from functools import partial
from pathlib import Path
from queue import Empty, SimpleQueue
from weakref import WeakValueDictionary

from engine.backends.base import Request
from engine.errors import ChainringError

Job = tuple[int, Request, threading.Event] | None  # None ends the process
LOADING = 0  # the number of the first reply, which says what was loaded
CLOSING_SECONDS = 5.0  # to write contexts in


def listen(jobs: SimpleQueue[Job]) -> None:
    in_hand: WeakValueDictionary[int, threading.Event] = WeakValueDictionary()
    try:
        while True:
            number, request = pickle.load(sys.stdin.buffer)
            if request:
                jobs.put((number, request, in_hand.setdefault(number, threading.Event())))
            elif cancelled := in_hand.get(number):
                cancelled.set()
    finally:
        for cancelled in list(in_hand.values()):  # the model was unloaded, or the app has gone, perhaps killed
            cancelled.set()
        jobs.put(None)
        time.sleep(CLOSING_SECONDS)
        os._exit(0)


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is the app's to handle
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # native code prints to stdout

    def reply(number: int, item: object) -> None:
        with suppress(OSError):  # the app has gone, and `listen` is about to say so
            pickle.dump((number, item), replies)
            replies.flush()

    jobs: SimpleQueue[Job] = SimpleQueue()
    threading.Thread(target=listen, args=(jobs,), daemon=True).start()
    try:
        from engine.backends.llama.batching import Batcher
        from engine.backends.llama.model import LoadedModel

        model = LoadedModel(Path(sys.argv[1]), int(sys.argv[2]))
    except Exception as error:  # noqa: BLE001 - the process's boundary; a crash would be blamed on the memory
        reply(
            LOADING,
            ChainringError(
                f"llama.cpp could not load this model ({error}). The file may be damaged, of a kind that it does "
                "not know, or too large for the memory. Get it again, or choose another model."
            ),
        )
        os._exit(1)
    reply(LOADING, model.info)
    batcher = Batcher(model)
    while True:
        try:
            job = jobs.get(timeout=batcher.patience)
        except Empty:
            if batcher.is_idle:
                batcher.shelf.write()
            else:
                batcher.step()
            continue
        if job is None:
            batcher.shelf.close()
            os._exit(0)
        number, request, cancelled = job
        batcher.add(request, cancelled, partial(reply, number))
        if jobs.empty():
            batcher.step()


if __name__ == "__main__":
    main()
