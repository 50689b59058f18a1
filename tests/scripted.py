"""A model that says what a test tells it to.

    backend = script(monkeypatch, call("add", a=1, b=2), "It is 3.")

Every model name then leads to that backend. Each reply is text (streamed a few characters at a time), an
exception to raise, HANG (block until stopped), or a list of those.
"""

import json
import threading

from engine.backends import scheduler
from engine.backends.base import Ending, ModelInfo, Piece
from engine.backends.family import family_for

HANG = object()


def call(name, /, **arguments):
    return calls((name, arguments))


def calls(*pairs):
    return f"<tool_call>{json.dumps([{'name': name, 'arguments': arguments} for name, arguments in pairs])}</tool_call>"


class ScriptedBackend:
    def __init__(self, *replies, family="smollm", chunk=3, context_length=8192, **abilities):
        self.replies = list(replies)
        self.requests = []
        self.hanging = threading.Event()
        self.chunk = chunk
        abilities = {"can_weigh": False} | abilities
        self.info = ModelInfo(family_for(family), context_length, "CPU", "scripted", **abilities)
        self._current = ""

    @property
    def prompt(self):
        """The text of the last request."""
        return "\n".join(message.content for message in self.requests[-1].messages)

    def is_loaded(self):
        return True

    def load(self, stop):
        return self.info

    def unload(self):
        pass

    def generate(self, request, stop):
        self.requests.append(request)
        if request.schema is not None:  # the constrained stage writes the call that the free stage opened
            start = min(index for mark in ('[{"name"', '{"name"') if (index := self._current.find(mark)) >= 0)
            parts = [self._current[start:].removesuffix("</tool_call>")]
        else:
            reply = self.replies.pop(0) if self.replies else ""
            parts = reply if isinstance(reply, list) else [reply]
            self._current = "".join(part for part in parts if isinstance(part, str))
        for part in parts:
            if part is HANG:
                self.hanging.set()
                stop.sleep(30)
            elif isinstance(part, Exception):
                raise part
            elif isinstance(part, str):
                yield from (Piece(part[start : start + self.chunk]) for start in range(0, len(part), self.chunk))
            else:
                yield part
        if not isinstance(parts[-1], Ending):
            yield Ending(False, sum(len(message.content) for message in request.messages) // 4)


class _AnyName(dict):
    def setdefault(self, key, default):
        return self["scripted"]


def script(monkeypatch, *replies, **options):
    backend = ScriptedBackend(*replies, **options)
    monkeypatch.setattr(scheduler, "_schedulers", _AnyName(scripted=scheduler.Scheduler("scripted", backend)))
    return backend
