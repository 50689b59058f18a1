"""Copies of contexts outside the model's cache: set aside in memory, and written to disk."""

import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil

from engine.backends.base import Message, Request, shared_length
from engine.backends.llama.cache import Sequence
from engine.backends.llama.context_files import (
    PREFIXES,
    Context,
    make_folder,
    read_context,
    short_hash,
    tokens_in,
    write_context,
)
from engine.backends.llama.model import LoadedModel

MEMORY_LIMIT = 2_000_000_000  # bytes, and never more than half of what is free
MOST_IN_MEMORY = 6
WORTH_COPYING = 32  # tokens; fewer are simply read again
WORTH_WRITING = 128  # tokens that a chat's file lacks
QUIET_SECONDS = 20.0  # without a request, before anything is written
SECONDS_BETWEEN_WRITES = 300.0


class Shelf:
    def __init__(self, model: LoadedModel) -> None:
        self._model, self._cache = model, model.cache
        self._aside: list[Context] = []  # the last used comes last
        self._unwritten: dict[Path, Context] = {}  # those of them that are due on disk
        self._latest: tuple[Path, Message] | None = None  # the latest stored chat's folder and first message
        self._next_write = 0.0
        self._writer = ThreadPoolExecutor(1)

    def better_start(self, prompt: list[int], shared: int, folder: Path | None) -> Context | None:
        """One that holds clearly more of the prompt than the `shared` tokens in the cache."""
        if len(prompt) - shared < WORTH_COPYING:
            return None

        def reach(tokens: list[int]) -> int:
            return shared_length(tokens, prompt) - len(tokens) // 100  # copying has its price too

        best = max(self._aside, key=lambda context: reach(context.tokens), default=None)
        to_beat = max(shared, reach(best.tokens) if best else 0) + WORTH_COPYING
        files = [folder / self._model.cache_key, *self._prefix_files(folder.with_name(PREFIXES))] if folder else []
        for reached, file in sorted(((reach(tokens_in(file)), file) for file in files), reverse=True):
            if reached >= to_beat and (context := read_context(file)):
                return context
        if best is None or reach(best.tokens) < shared + WORTH_COPYING:
            return None
        self._aside.sort(key=lambda context: context is best)
        return best

    def note_chat(self, folder: Path, first: Message) -> None:
        self._latest = folder, first
        make_folder(folder)

    def set_aside(self, sequence: Sequence) -> None:
        if (room := self._room_beside_copy(sequence)) < 0:
            return
        if due := outgrown_file(sequence):
            self._unwritten.pop(due, None)
        self._aside = [
            context
            for context in self._aside
            if len(context.tokens) - shared_length(context.tokens, sequence.tokens) >= WORTH_COPYING
            or context in self._unwritten.values()
        ]
        while len(self._aside) >= MOST_IN_MEMORY or sum(len(context.state) for context in self._aside) > room:
            self._drop_oldest()
        self._aside.append(self._cache.snapshot(sequence))
        if due:
            self._unwritten[due] = self._aside[-1]

    @property
    def patience(self) -> float | None:
        """How long to wait for a request before calling `write`. None while there is nothing to write."""
        return max(QUIET_SECONDS, self._next_write - time.monotonic()) if self._latest else None

    def write(self) -> None:
        """Only the copying happens here. The disk is left to a thread."""
        for sequence in self._cache.sequences:
            if (due := outgrown_file(sequence)) and self._room_beside_copy(sequence) >= 0:
                self._unwritten[due] = self._cache.snapshot(sequence)
            sequence.file = None
        if self._unwritten:
            self._next_write = time.monotonic() + SECONDS_BETWEEN_WRITES
        for file, context in self._unwritten.items():
            self._writer.submit(write_context, file, context)
        if self._latest:
            self._write_prefix(*self._latest)
        self._latest, self._unwritten = None, {}

    def close(self) -> None:
        self.write()
        self._writer.shutdown()

    def _room_beside_copy(self, sequence: Sequence) -> int:
        held = sum(len(context.state) for context in self._aside)
        return min(MEMORY_LIMIT, int(psutil.virtual_memory().available + held) // 2) - self._cache.state_size(sequence)

    def _drop_oldest(self) -> None:
        oldest = self._aside.pop(0)
        for file in [file for file, context in self._unwritten.items() if context is oldest]:
            self._writer.submit(write_context, file, self._unwritten.pop(file))

    def _write_prefix(self, chat_folder: Path, first: Message) -> None:
        if first.role != "system" or not self._model.can_rewind:  # under another role, the user's message is part of it
            return
        # Two different messages after it, so that the prefix ends before any word of the user's.
        one, other = (self._model.prompt_tokens(Request((first, Message("user", text)))) for text in "a1")
        tokens, folder = one[: shared_length(one, other)], chat_folder.with_name(PREFIXES)
        holder = max(self._cache.sequences, key=lambda sequence: shared_length(sequence.tokens, tokens))
        del tokens[shared_length(holder.tokens, tokens) :]
        on_disk = max((shared_length(tokens_in(file), tokens) for file in self._prefix_files(folder)), default=0)
        if len(tokens) - on_disk >= WORTH_COPYING and self._room_beside_copy(holder) >= 0:
            make_folder(folder)
            file = folder / f"{self._model.cache_key}-{short_hash(tokens)}"
            self._writer.submit(write_context, file, self._cache.snapshot_start(holder, len(tokens)))

    def _prefix_files(self, folder: Path) -> list[Path]:
        return list(folder.glob(f"{self._model.cache_key}-*"))


def outgrown_file(sequence: Sequence) -> Path | None:
    file, tokens = sequence.file, sequence.tokens
    return file if file and len(tokens) - shared_length(tokens, tokens_in(file)) >= WORTH_WRITING else None
