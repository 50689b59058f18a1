"""A model to check: Ollama lists it, and it answers everything in words."""

import pytest

from engine.backends.base import Ending, Piece
from tests.scripted import script

MODEL = "llama3.1:8b"


@pytest.fixture
def checkable(ollama_library, monkeypatch):
    """Its backend, whose `replies` come first. The check has three tasks."""
    monkeypatch.setattr("engine.check.run.SCORED_TASKS", 3)
    ollama_library.models[MODEL] = {}
    backend = script(monkeypatch)
    scripted = backend.generate

    def generate(request, stop):
        if request.weigh and request.max_tokens == 1:
            return iter([Piece("<", odds={"<": 0.9, "Hello": 0.1}), Ending(True, 1)])
        backend.replies = backend.replies or ["I cannot say."]
        return scripted(request, stop)

    backend.generate = generate
    return backend
