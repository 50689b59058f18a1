"""The one loop that runs the model: each pass reads for all generations in hand, be they one or many."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from engine.backends.base import GenerationError, Reading, Request, shared_length
from engine.backends.llama.cache import Sequence
from engine.backends.llama.contexts import Contexts
from engine.backends.llama.decoding import Generation, Send
from engine.backends.llama.loading import BATCH
from engine.backends.llama.model import LoadedModel
from engine.backends.llama.shelf import WORTH_COPYING
from engine.errors import ChainringError

# On a CPU, the fewest tokens that llama.cpp reads at nearly its full speed, and rounds as it does a long stretch.
SMALL_BATCH = 64
REPLY_RESERVE = 96  # cells that a row must find for its reply before it starts
LOOK_AGAIN_SECONDS = 0.05


class Batcher:
    def __init__(self, model: LoadedModel) -> None:
        self._model, self._cache = model, model.cache
        self._contexts = Contexts(model)
        self.shelf = self._contexts.shelf
        self._waiting: list[Generation] = []
        self._running: dict[Generation, Sequence] = {}  # the oldest comes first

    @property
    def is_idle(self) -> bool:
        return not (self._running or self._waiting)

    @property
    def patience(self) -> float | None:
        """How long to wait for another request before the next `step` or, if idle, before `shelf.write`."""
        return 0 if self._running else LOOK_AGAIN_SECONDS if self._waiting else self.shelf.patience

    def add(self, request: Request, cancelled: threading.Event, send: Send) -> None:
        """`send` gets the outputs, and last of all an Ending or an error."""
        try:
            generation = Generation(self._model, request, cancelled, send)
        except Exception as error:  # noqa: BLE001 - a model's template can raise anything
            send(_explained(error))
            return
        if request.read_only and not self._is_worth_reading_ahead(generation.tokens):
            send(generation.ending)
        elif request.background and not self._contexts.continues_a_row(generation.tokens):
            self._waiting.append(generation)
        else:
            self._waiting.insert(0, generation)

    def step(self) -> None:
        for generation in [*self._running, *self._waiting]:
            if generation.cancelled.is_set():
                self._end(generation)
        while self._waiting and self._may_start(first := self._waiting[0]):
            with self._failing([first]):
                self._start(first)
        if self._running:
            with self._failing(list(self._running)):
                self._read()

    def _is_worth_reading_ahead(self, prompt: list[int]) -> bool:
        """A model that cannot rewind would start again at every word."""
        return self._model.can_rewind and self._contexts.nearest(prompt).tokens[: len(prompt)] != prompt

    def _may_start(self, generation: Generation) -> bool:
        if len(self._running) >= self._model.info.slots:
            return False
        if not generation.request.background or self._model.info.slots == 1:
            return True
        tokens, nearest = generation.tokens, self._contexts.nearest(generation.tokens)
        kept = nearest.reach(tokens)
        if any(shared_length(other.tokens, tokens) - kept >= WORTH_COPYING for other in self._running):
            return False  # another is about to read their common start
        promised = sum(_cells_due(other, len(sequence.tokens)) for other, sequence in self._running.items())
        return _cells_due(generation, kept) + promised <= self._contexts.spare_cells(nearest.cells[:kept])

    def _start(self, generation: Generation) -> None:
        self._running[generation] = sequence = self._contexts.take(generation.tokens, generation.request)
        self._waiting.remove(generation)
        generation.send(Reading(len(generation.tokens) - len(sequence.tokens)))
        self._advance(generation)

    def _read(self) -> None:
        parts = self._next_parts()
        while not self._contexts.make_room(sum(map(len, parts.values()))):
            # The replies have outgrown the cache. The youngest goes on later, from where it is.
            youngest, sequence = self._running.popitem()
            self._contexts.release(sequence)
            self._waiting.insert(0, youngest)
            parts = self._next_parts()
        sequences = {generation: self._running[generation] for generation in parts}
        caught_up = [generation for generation, tokens in parts.items() if tokens == self._unread(generation)]
        self._cache.read(
            {sequences[generation]: tokens for generation, tokens in parts.items()},
            [sequences[generation] for generation in caught_up],
            lambda: all(generation.cancelled.is_set() for generation in parts),
        )
        for generation in caught_up:
            with self._failing([generation]):
                self._advance(generation)

    def _next_parts(self) -> dict[Generation, list[int]]:
        """Replies first. Prompts fill the batch up, so that the replies' tokens are read at a prompt's low price."""
        readers = [each for each, sequence in self._running.items() if len(sequence.tokens) < each.prompt_length]
        writers = [generation for generation in self._running if generation not in readers]
        room = SMALL_BATCH if writers and readers and self._model.gpu_share < 1 else BATCH
        parts = {}
        for generation in (*writers, *readers):
            unread = self._unread(generation)
            # Send often cancels reading ahead, and the batch in hand is then lost.
            if generation.request.read_only and len(unread) >= 2 * SMALL_BATCH:
                del unread[SMALL_BATCH:]
            if room:
                parts[generation] = unread[:room]
                room -= len(parts[generation])
        return parts

    def _unread(self, generation: Generation) -> list[int]:
        return generation.tokens[len(self._running[generation].tokens) :]

    def _advance(self, generation: Generation) -> None:
        if generation.advance(None if self._unread(generation) else self._running[generation].logits):
            self._end(generation)

    def _end(self, generation: Generation, error: Exception | None = None) -> None:
        if sequence := self._running.pop(generation, None):
            self._contexts.release(sequence)
        else:
            self._waiting.remove(generation)
        generation.send(error or generation.ending)

    @contextmanager
    def _failing(self, generations: list[Generation]) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # noqa: BLE001 - it ends these generations, and the process serves the next
            for generation in generations:
                self._end(generation, _explained(error))


def _cells_due(generation: Generation, read: int) -> int:
    return len(generation.tokens) - read + min(generation.room, REPLY_RESERVE)


def _explained(error: Exception) -> ChainringError:
    if isinstance(error, ChainringError):
        return error
    return GenerationError(f"llama.cpp failed: {error}. Try again, or choose another model.")
