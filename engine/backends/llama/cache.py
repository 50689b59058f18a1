"""llama.cpp's cache: a cell for each token that was read, in sequences that share the cells of a common start."""

import ctypes
import itertools
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import llama_cpp
import numpy as np
from llama_cpp._internals import LlamaBatch, LlamaContext
from numpy.typing import NDArray

from engine.backends.base import shared_length
from engine.backends.llama.context_files import Context
from engine.backends.llama.loading import BATCH

Logits = NDArray[np.float32]


@dataclass(eq=False)
class Sequence:
    number: int
    tokens: list[int] = field(default_factory=list)
    cells: list[int] = field(default_factory=list)  # our own numbers for them, to count shared ones once
    logits: Logits | None = None  # for the token after the last
    # The rest is what `Contexts` knows of it.
    busy: bool = False
    used_at: float = 0.0
    background: bool = False
    prompt_length: int = 0  # of its last request
    wanted: int | None = None  # how much of it is worth keeping, if not all
    file: Path | None = None  # of the stored chat that it holds, with nothing else after it

    def reach(self, prompt: list[int]) -> int:
        """How many of the prompt's tokens it saves reading. The last is read for its logits, unless they are kept."""
        return (
            len(prompt)
            if self.logits is not None and self.tokens == prompt
            else shared_length(self.tokens, prompt[:-1])
        )


class Cache:
    def __init__(self, context: LlamaContext, sequences: int) -> None:
        """The context needs one sequence more than these for `snapshot_start`."""
        self._context = context
        self._batch = LlamaBatch(n_tokens=BATCH, embd=0, n_seq_max=1)
        self._vocabulary_size = context.model.n_vocab()
        self._holders: Counter[int] = Counter()  # of each cell in use
        self._new_cells = itertools.count()
        self.size = context.n_ctx()
        self.sequences = [Sequence(number) for number in range(sequences)]

    @property
    def free(self) -> int:
        return self.size - len(self._holders)

    def held_once(self, cells: list[int]) -> int:
        return sum(self._holders[cell] == 1 for cell in cells)

    def read(
        self, parts: dict[Sequence, list[int]], predict: list[Sequence], is_cancelled: Callable[[], bool] = bool
    ) -> None:
        """Add tokens to sequences in one pass, with logits for those in `predict`. If cancelled, none is added."""
        batch, index, last = self._batch.batch, 0, {}
        for sequence, tokens in parts.items():
            for position, token in enumerate(tokens, len(sequence.tokens)):
                batch.token[index], batch.pos[index], batch.logits[index] = token, position, False
                batch.n_seq_id[index], batch.seq_id[index][0] = 1, sequence.number
                last[sequence], index = index, index + 1
        for sequence in predict:
            batch.logits[last[sequence]] = True
        batch.n_tokens = index
        if status := self._decode(is_cancelled):
            for sequence in parts:
                self._remove(sequence, len(sequence.tokens))
            if is_cancelled():
                return
            raise RuntimeError(f"decoding ended with status {status}")
        for sequence, tokens in parts.items():
            self._append(sequence, tokens)
        for sequence in predict:
            logits = llama_cpp.llama_get_logits_ith(self._context.ctx, last[sequence])
            sequence.logits = np.array(np.ctypeslib.as_array(logits, (self._vocabulary_size,)), dtype=np.float32)

    def forget_after(self, sequence: Sequence, kept: int) -> None:
        if kept < len(sequence.tokens):
            self._remove(sequence, kept)

    def share(self, source: Sequence, target: Sequence, length: int) -> None:
        """Make an empty sequence begin as another does. Nothing is copied."""
        self._context.kv_cache_seq_cp(source.number, target.number, 0, length)
        self._append(target, source.tokens[:length], source.cells[:length])
        target.logits = source.logits if length == len(source.tokens) else None

    def state_size(self, sequence: Sequence) -> int:
        return int(llama_cpp.llama_state_seq_get_size(self._context.ctx, llama_cpp.llama_seq_id(sequence.number)))

    def snapshot(self, sequence: Sequence) -> Context:
        state, number = bytearray(self.state_size(sequence)), llama_cpp.llama_seq_id(sequence.number)
        copied = llama_cpp.llama_state_seq_get_data(self._context.ctx, _in_place(state), len(state), number)
        return Context(list(sequence.tokens) if copied else [], state)

    def snapshot_start(self, sequence: Sequence, length: int) -> Context:
        self.share(sequence, spare := Sequence(len(self.sequences)), length)
        try:
            return self.snapshot(spare)
        finally:
            self.forget_after(spare, 0)

    def restore(self, sequence: Sequence, context: Context) -> None:
        """Into an empty sequence, which stays empty if llama.cpp refuses the state."""
        state, number = context.state, llama_cpp.llama_seq_id(sequence.number)
        if llama_cpp.llama_state_seq_set_data(self._context.ctx, _in_place(state), len(state), number):
            self._append(sequence, context.tokens)
        else:
            self._remove(sequence, 0)

    def _decode(self, is_cancelled: Callable[[], bool]) -> int:
        abort = llama_cpp.ggml_abort_callback(lambda _: is_cancelled())
        # The callback runs at every node of the graph, which only a long read is worth.
        if self._batch.n_tokens() > 8:
            llama_cpp.llama_set_abort_callback(self._context.ctx, abort, None)
        try:
            return int(llama_cpp.llama_decode(self._context.ctx, self._batch.batch))
        finally:
            llama_cpp.llama_set_abort_callback(self._context.ctx, llama_cpp.ggml_abort_callback(), None)

    def _append(self, sequence: Sequence, tokens: list[int], cells: list[int] | None = None) -> None:
        cells = cells or list(itertools.islice(self._new_cells, len(tokens)))
        self._holders.update(cells)
        sequence.tokens += tokens
        sequence.cells += cells
        sequence.logits = None

    def _remove(self, sequence: Sequence, kept: int) -> None:
        if not self._context.kv_cache_seq_rm(sequence.number, kept, -1):
            # A recurrent model cannot rewind, and has no other sequence.
            self._context.kv_cache_clear()  # type: ignore[no-untyped-call]
            kept = 0
        if kept < len(sequence.tokens):
            self._holders -= Counter(sequence.cells[kept:])
            del sequence.tokens[kept:], sequence.cells[kept:]
            sequence.logits = None


def _in_place(state: bytearray) -> "ctypes.Array[ctypes.c_uint8]":
    return (ctypes.c_uint8 * len(state)).from_buffer(state)
