"""A scripted model that gives odds, and that would call a tool at every chance, as small models do."""

import json
import re

from engine.backends.base import Ending, Piece
from tests.scripted import ScriptedBackend


class EagerBackend(ScriptedBackend):
    """Each script entry is the list of (name, arguments) for one constrained call.

    `unsure` maps a name or a value to the chance that the model gives it. Free text is always " said."
    """

    def __init__(self, *script, unsure=None, call_odds=0.7):
        super().__init__(can_weigh=True)
        self.script, self.unsure, self.call_odds = list(script), unsure or {}, call_odds

    def generate(self, request, stop):
        self.requests.append(request)
        if request.max_tokens == 1:
            yield Piece("<", odds={"<": self.call_odds, "It": 1 - self.call_odds})
        elif request.schema is None:
            yield Piece(" said.")
        else:
            text = json.dumps([{"name": name, "arguments": arguments} for name, arguments in self.script.pop(0)])
            for token in filter(None, re.split(r'([{}\[\]",:]+ ?)', text)):
                yield Piece(token, odds={token: self.unsure.get(token, 1.0)})
        yield Ending(False, 100)
