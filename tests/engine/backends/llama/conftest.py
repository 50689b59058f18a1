"""The worker's loop in this process, so that a test can step it and see each pass."""

import threading
from contextlib import closing
from dataclasses import dataclass, field

import pytest

from engine.backends.base import Piece, Reading


@dataclass
class Reply:
    cancelled: threading.Event = field(default_factory=threading.Event)
    outputs: list = field(default_factory=list)

    @property
    def text(self):
        return "".join(output.text for output in self.outputs if isinstance(output, Piece))

    @property
    def read(self):
        return sum(output.tokens for output in self.outputs if isinstance(output, Reading))


class Bench:
    def __init__(self, model, monkeypatch):
        self.model, read = model, model.cache.read
        self.clear()
        monkeypatch.setattr(
            model.cache, "read", lambda parts, *rest: self.passes.append(list(parts.values())) or read(parts, *rest)
        )

    def clear(self):
        from engine.backends.llama.batching import Batcher
        from engine.backends.llama.cache import Sequence

        cache = self.model.cache
        for sequence in cache.sequences:
            cache.forget_after(sequence, 0)
        cache.sequences = [Sequence(sequence.number) for sequence in cache.sequences]
        self.batcher, self.passes = Batcher(self.model), []

    def add(self, request):
        reply = Reply()
        self.batcher.add(request, reply.cancelled, reply.outputs.append)
        return reply

    def step_until(self, condition):
        while not condition():
            assert not self.batcher.is_idle
            self.batcher.step()

    def finish(self):
        self.step_until(lambda: self.batcher.is_idle)

    def run(self, request):
        reply = self.add(request)
        self.finish()
        return reply


@pytest.fixture(scope="module")
def model(test_model):
    pytest.importorskip("llama_cpp")
    from engine.backends.llama.loading import Tuning
    from engine.backends.llama.model import LoadedModel

    # One thread: several spin against each other on a busy machine.
    with closing(LoadedModel(test_model, 512, Tuning(threads=1))) as model:
        assert model.grammar_tokenizer  # its thread must not outlast the test's warning filters
        yield model


@pytest.fixture
def bench(model, monkeypatch):
    return Bench(model, monkeypatch)
