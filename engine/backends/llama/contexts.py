"""Which conversations the cache holds. Each request gets a sequence that begins with as much of it as is at hand."""

import time

from engine.backends.base import Request, shared_length
from engine.backends.llama.cache import Sequence
from engine.backends.llama.model import LoadedModel
from engine.backends.llama.shelf import WORTH_COPYING, Shelf, outgrown_file

HOLD_SECONDS = 0.5  # for a row's next generation to arrive in, before another row may take its cells
REPLY_HEADER = 8  # tokens at the end of a prompt, which a template may write differently once the reply is there


class Contexts:
    def __init__(self, model: LoadedModel) -> None:
        self._model, self._cache = model, model.cache
        self.shelf = Shelf(model)

    def nearest(self, prompt: list[int]) -> Sequence:
        return max(self._cache.sequences, key=lambda sequence: (sequence.reach(prompt), sequence.used_at))

    def take(self, prompt: list[int], request: Request) -> Sequence:
        """It holds a start of the prompt and nothing else, and is the caller's until `release`."""
        folder = request.chat_folder
        is_stored = not (request.passing or request.read_only or request.background)
        file = folder / self._model.cache_key if folder and is_stored else None
        self._bring_back(prompt, request)
        sequence = source = self.nearest(prompt)
        kept = source.reach(prompt)
        if source.file not in (None, file) or not _may_overwrite(source, kept, request.background):
            sequence = self._least_needed()
            if sequence.background and request.background:
                sequence.wanted = 0  # what rows have in common stays
            self._vacate(sequence, kept if sequence is source else 0)
            if sequence is not source:
                self._cache.share(source, sequence, kept)
        self._cache.forget_after(sequence, kept)
        sequence.wanted = min(_wanted(source), kept) if request.passing else None
        sequence.busy, sequence.background, sequence.prompt_length = True, request.background, len(prompt)
        if file:
            for other in self._cache.sequences:
                if other.file == file and other is not sequence:  # the chat has moved on
                    other.file, other.wanted = None, 0
            self.shelf.note_chat(file.parent, request.messages[0])
        sequence.file = file
        return sequence

    def release(self, sequence: Sequence) -> None:
        sequence.busy, sequence.used_at = False, time.monotonic()

    def continues_a_row(self, prompt: list[int]) -> bool:
        return any(
            sequence.background and _may_overwrite(sequence, shared_length(sequence.tokens, prompt), background=True)
            for sequence in self._cache.sequences
            if sequence.tokens
        )

    def spare_cells(self, beside: list[int]) -> int:
        """Those that `make_room` could free without harm to a row in progress, if these cells are to stay too."""
        in_use = [sequence.cells for sequence in self._cache.sequences if sequence.busy or _is_held(sequence)]
        return self._cache.size - len(set(beside).union(*in_use))

    def make_room(self, cells: int) -> bool:
        while self._cache.free < cells:
            idle = [sequence for sequence in self._cache.sequences if sequence.tokens and not sequence.busy]
            if not idle:
                return False
            self._vacate(min(idle, key=_need))
        return True

    def _bring_back(self, prompt: list[int], request: Request) -> None:
        if context := self.shelf.better_start(prompt, self.nearest(prompt).reach(prompt), request.chat_folder):
            self._vacate(sequence := self._least_needed())
            if self.make_room(len(context.tokens)):
                self._cache.restore(sequence, context)
                sequence.background, sequence.prompt_length, sequence.wanted = request.background, 0, 0

    def _least_needed(self) -> Sequence:
        return min((sequence for sequence in self._cache.sequences if not sequence.busy), key=_need)

    def _vacate(self, sequence: Sequence, kept: int = 0) -> None:
        """What would otherwise be lost is set aside first. Of a run's rows only the last is, for its instructions."""
        rows = sum(other.background and bool(other.tokens) for other in self._cache.sequences)
        lost = 0 if sequence.background and rows > 1 else self._cache.held_once(sequence.cells[kept : sequence.wanted])
        if lost >= WORTH_COPYING or outgrown_file(sequence):
            self.shelf.set_aside(sequence)
        self._cache.forget_after(sequence, kept)
        sequence.file = None


def _wanted(sequence: Sequence) -> int:
    return len(sequence.tokens) if sequence.wanted is None else sequence.wanted


def _may_overwrite(sequence: Sequence, kept: int, background: bool) -> bool:
    if sequence.busy or sequence.background != background:
        return False
    if background:  # rows differ only in their last part, so anything less would be another row's
        return kept >= sequence.prompt_length - REPLY_HEADER
    # Within a conversation the last few tokens are dropped all the time, which is not worth keeping them.
    return _wanted(sequence) - kept < max(WORTH_COPYING, _wanted(sequence) // 4)


def _is_held(sequence: Sequence) -> bool:
    return sequence.background and time.monotonic() - sequence.used_at < HOLD_SECONDS


def _need(sequence: Sequence) -> tuple[bool, bool, bool, float]:
    """Lowest for an empty one, then for finished rows and side questions, then chats, then rows in progress."""
    is_chat = not sequence.background and _wanted(sequence) >= WORTH_COPYING
    return bool(sequence.tokens), _is_held(sequence), is_chat, sequence.used_at
