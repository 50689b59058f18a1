"""The model's cache holds one conversation. This sets others aside, in memory and on disk, and brings them back."""

import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil

from engine.backends.base import Message, Request, shared_length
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


class Contexts:
    def __init__(self, model: LoadedModel) -> None:
        self._model = model
        self._aside: list[Context] = []  # the last used comes last
        self._unwritten: dict[Path, Context] = {}  # those of them that are due on disk
        self._file: Path | None = None  # of the stored chat that the cache holds, with nothing else after it
        self._wanted: int | None = None  # how much of the cache is worth keeping, if not all
        self._prefix: tuple[Path, list[int]] | None = None  # the latest stored chat's, and the folder for it
        self._next_write = 0.0
        self._writer = ThreadPoolExecutor(1)

    def switch_to(self, prompt: list[int], request: Request) -> int:
        """Fill the cache with the longest start of the prompt that is at hand, and say how many tokens that is."""
        model, folder = self._model, request.chat_folder
        file = folder / model.cache_key if folder and not (request.passing or request.read_only) else None
        wanted = len(model.cached) if self._wanted is None else self._wanted
        shared = shared_length(model.cached, prompt)
        better = self._better_start(prompt, shared, folder)
        changes_hands = self._file is not None and self._file != file
        # Within a conversation the last few tokens are dropped all the time, which is not worth a copy of the rest.
        loses_much = wanted - shared >= max(WORTH_COPYING, 0 if changes_hands else wanted // 4)
        if loses_much or (changes_hands and self._outgrew_file()):
            self._set_aside()
        if better:
            model.restore(better)
        kept = model.rewind_for(prompt)
        self._file, self._wanted = file, min(wanted, kept) if request.passing else None
        if file:
            self._note_prefix(prompt, request.messages[0], file.parent.with_name(PREFIXES))
            make_folder(file.parent)
        return kept

    @property
    def patience(self) -> float | None:
        """How long to wait for a request before calling `write`. None while there is nothing to write."""
        if not (self._file or self._unwritten or self._prefix):
            return None
        return max(QUIET_SECONDS, self._next_write - time.monotonic())

    def write(self) -> None:
        """Only the copying happens here. The disk is left to a thread."""
        if self._outgrew_file():
            self._set_aside()
        self._write_prefix()
        if self._unwritten:
            self._next_write = time.monotonic() + SECONDS_BETWEEN_WRITES
        for file, context in self._unwritten.items():
            self._writer.submit(write_context, file, context)
        self._file, self._unwritten = None, {}

    def close(self) -> None:
        self.write()
        self._writer.shutdown()

    def _better_start(self, prompt: list[int], shared: int, folder: Path | None) -> Context | None:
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

    def _outgrew_file(self) -> bool:
        cached = self._model.cached
        return bool(self._file and len(cached) - shared_length(cached, tokens_in(self._file)) >= WORTH_WRITING)

    def _set_aside(self) -> None:
        if (room := self._room_beside_copy()) < 0:
            return
        cached, due = self._model.cached, self._file if self._outgrew_file() else None
        if due:
            self._unwritten.pop(due, None)
        self._aside = [
            context
            for context in self._aside
            if len(context.tokens) - shared_length(context.tokens, cached) >= WORTH_COPYING
            or context in self._unwritten.values()
        ]
        while len(self._aside) >= MOST_IN_MEMORY or sum(len(context.state) for context in self._aside) > room:
            self._drop_oldest()
        self._aside.append(self._model.snapshot())
        if due:
            self._unwritten[due] = self._aside[-1]

    def _room_beside_copy(self) -> int:
        held = sum(len(context.state) for context in self._aside)
        return min(MEMORY_LIMIT, int(psutil.virtual_memory().available + held) // 2) - self._model.state_size

    def _drop_oldest(self) -> None:
        oldest = self._aside.pop(0)
        for file in [file for file, context in self._unwritten.items() if context is oldest]:
            self._writer.submit(write_context, file, self._unwritten.pop(file))

    def _note_prefix(self, prompt: list[int], first: Message, folder: Path) -> None:
        if first.role == "system":  # under another role, the user's first message is part of it
            alone = self._model.prompt_tokens(Request((first, Message("user", ""))))
            self._prefix = folder, prompt[: shared_length(alone, prompt)]

    def _write_prefix(self) -> None:
        if self._prefix is None:
            return
        model, (folder, tokens), self._prefix = self._model, self._prefix, None
        on_disk = max((shared_length(tokens_in(file), tokens) for file in self._prefix_files(folder)), default=0)
        is_at_hand = model.can_rewind and model.cached[: len(tokens)] == tokens and self._room_beside_copy() >= 0
        if len(tokens) - on_disk >= WORTH_COPYING and is_at_hand:
            whole = model.snapshot()
            model.forget_after(len(tokens))
            make_folder(folder)
            self._writer.submit(write_context, folder / f"{model.cache_key}-{short_hash(tokens)}", model.snapshot())
            model.restore(whole)

    def _prefix_files(self, folder: Path) -> list[Path]:
        return list(folder.glob(f"{self._model.cache_key}-*"))
