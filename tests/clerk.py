"""A scripted model for runs, whose rows may come in any order: each reply is a function of the request."""

import json
import re

from engine.backends import scheduler
from engine.backends.base import Ending, Piece
from tests.scripted import ScriptedBackend, _AnyName


class Clerk(ScriptedBackend):
    """`result(row's message)` gives the columns, and `act(last message)` a call or None."""

    def __init__(self, result=lambda row: {"verdict": "accept"}, act=lambda row: None, **abilities):
        super().__init__(can_open=False, **abilities)
        self.result, self.act = result, act

    @property
    def results_asked(self):
        return [request for request in self.requests if request.schema]

    def generate(self, request, stop):
        self.requests.append(request)
        self.stop, row = stop, request.messages[1 if request.schema else -1].content
        if request.schema:
            reply = self.result(row)
        else:
            has_called = any(one.role == "assistant" and "<tool_call>" in one.content for one in request.messages)
            reply = (not has_called and self.act(row)) or "All is well."
        yield Piece(reply if isinstance(reply, str) else json.dumps(reply))
        yield Ending(False, 100)

    def install(self, monkeypatch):
        monkeypatch.setattr(scheduler, "_schedulers", _AnyName(scripted=scheduler.Scheduler("scripted", self)))
        return self


def address_in(row):
    return re.search(r"\w+@example\.com", row)[0]
