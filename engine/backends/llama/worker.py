"""The child process. It answers pickled requests from stdin on stdout; None cancels the one in hand."""

import os
import pickle
import signal
import sys
import threading
import time
from pathlib import Path
from queue import Empty, SimpleQueue

from engine.backends.base import GenerationError, Request
from engine.errors import ChainringError

Job = tuple[Request, threading.Event] | None  # None ends the process
CLOSING_SECONDS = 5.0  # to write contexts in


def listen(jobs: SimpleQueue[Job]) -> None:
    cancelled = threading.Event()
    try:
        while True:
            if request := pickle.load(sys.stdin.buffer):
                cancelled = threading.Event()
                jobs.put((request, cancelled))
            else:
                cancelled.set()
    finally:
        cancelled.set()  # the model was unloaded, or the app has gone, perhaps killed
        jobs.put(None)
        time.sleep(CLOSING_SECONDS)
        os._exit(0)


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is the app's to handle
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # native code prints to stdout

    def reply(item: object) -> None:
        pickle.dump(item, replies)
        replies.flush()

    jobs: SimpleQueue[Job] = SimpleQueue()
    threading.Thread(target=listen, args=(jobs,), daemon=True).start()
    try:
        from engine.backends.llama.contexts import Contexts
        from engine.backends.llama.decoding import decode
        from engine.backends.llama.model import LoadedModel

        model = LoadedModel(Path(sys.argv[1]), int(sys.argv[2]))
    except Exception as error:  # noqa: BLE001 - the process's boundary; a crash would be blamed on the memory
        reply(
            ChainringError(
                f"llama.cpp could not load this model ({error}). The file may be damaged, of a kind that it does "
                "not know, or too large for the memory. Get it again, or choose another model."
            )
        )
        os._exit(1)
    reply(model.info)
    contexts = Contexts(model)
    while True:
        try:
            job = jobs.get(timeout=contexts.patience)
        except Empty:
            contexts.write()
            continue
        if job is None:
            contexts.close()
            os._exit(0)
        try:
            for item in decode(model, contexts, *job):
                reply(item)
        except ChainringError as error:
            reply(error)
        except Exception as error:  # noqa: BLE001 - a model's template can raise anything
            reply(GenerationError(f"llama.cpp failed: {error}. Try again, or choose another model."))


if __name__ == "__main__":
    main()
