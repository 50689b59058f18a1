"""A GGUF model in memory, and its cache of what it has read."""

import ctypes
import re
import threading
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import llama_cpp
import numpy as np
from llama_cpp.llama_chat_format import CHATML_CHAT_TEMPLATE, Jinja2ChatFormatter
from llguidance import LLTokenizer
from llguidance.llamacpp import lltokenizer_from_vocab
from numpy.typing import NDArray

from engine.backends.base import ModelInfo, Request, device_name, shared_length
from engine.backends.family import family_for
from engine.backends.llama.context_files import Context, short_hash
from engine.backends.llama.cores import usable_cores

SPECIAL = llama_cpp.LLAMA_TOKEN_ATTR_CONTROL | llama_cpp.LLAMA_TOKEN_ATTR_USER_DEFINED
BATCH = 512
SEQUENCE = llama_cpp.llama_seq_id(0)


class LoadedModel:
    def __init__(self, path: Path, context_length: int) -> None:
        self._llama, gpu_share = _load(path, context_length)
        self._vocabulary = llama_cpp.llama_model_get_vocab(self._llama.model)
        self.cached: list[int] = []
        weights = self._llama.model
        self.can_rewind = not (llama_cpp.llama_model_is_recurrent(weights) or llama_cpp.llama_model_is_hybrid(weights))
        self._bos = self._llama.token_bos()
        facts = self._llama.metadata
        own_template = facts.get("tokenizer.chat_template", "")
        pre_tokenizer = facts.get("tokenizer.ggml.pre", "")
        special = {
            self.text_of([token]).decode(errors="replace"): token
            for token in range(self._llama.n_vocab())
            if llama_cpp.llama_vocab_get_attr(self._vocabulary, token) & SPECIAL
        }
        # Ollama keeps the template beside the file, but the special tokens tell the family too.
        family = family_for(f"{own_template or ' '.join(special)} {pre_tokenizer}")
        self.end_tokens = {
            token
            for text, token in special.items()
            if text in family.stop_tokens or llama_cpp.llama_vocab_is_eog(self._vocabulary, token)
        } | {self._llama.token_eos()}
        self._formatter = self.formatter(family.template or own_template or CHATML_CHAT_TEMPLATE)
        self.info = ModelInfo(
            family=family,
            context_length=min(context_length, llama_cpp.llama_model_n_ctx_train(self._llama.model)),
            device=device_name(gpu_share),
            fingerprint=f"llama.cpp {re.sub(r'[.]gguf$', '', path.name)} {path.stat().st_size}",
            special_tokens=tuple(special),
        )
        made_by = (self.info.fingerprint, path.stat().st_mtime_ns, llama_cpp.__version__)
        self.cache_key = short_hash((*made_by, context_length, gpu_share))  # a context serves no other

    @cached_property
    def grammar_tokenizer(self) -> LLTokenizer:
        return lltokenizer_from_vocab(self._vocabulary)

    def formatter(self, template: str) -> Jinja2ChatFormatter:
        eos, bos = (self.text_of([token]) if token >= 0 else b"" for token in (self._llama.token_eos(), self._bos))
        return Jinja2ChatFormatter(template, eos_token=eos.decode(), bos_token=bos.decode())

    def prompt_tokens(self, request: Request) -> list[int]:
        messages = [{"role": message.role, "content": message.content} for message in request.messages]
        prompt = self._formatter(messages=messages, enable_thinking=False).prompt  # type: ignore[arg-type]
        tokens = self._llama.tokenize((prompt + request.opening).encode(errors="replace"), add_bos=False, special=True)
        # The template, the tokenizer's settings or both may ask for the first token, and it must come once.
        missing = llama_cpp.llama_vocab_get_add_bos(self._vocabulary) and tokens[:1] != [self._bos]
        return [self._bos, *tokens] if missing else tokens

    def text_of(self, tokens: list[int]) -> bytes:
        return self._llama.detokenize(tokens, special=True)

    def rewind_for(self, prompt: Sequence[int]) -> int:
        """Keep the cached tokens that begin the prompt, and say how many they are."""
        # The last token is always read again, for its logits.
        self.forget_after(shared_length(self.cached, prompt[:-1]))
        return len(self.cached)

    @property
    def state_size(self) -> int:
        return int(llama_cpp.llama_state_seq_get_size(self._llama.ctx, SEQUENCE))

    def snapshot(self) -> Context:
        state = bytearray(self.state_size)
        copied = llama_cpp.llama_state_seq_get_data(self._llama.ctx, _in_place(state), len(state), SEQUENCE)
        return Context(list(self.cached) if copied else [], state)

    def restore(self, context: Context) -> None:
        """A state that llama.cpp refuses leaves the cache empty."""
        self.forget_after(0)
        if llama_cpp.llama_state_seq_set_data(self._llama.ctx, _in_place(context.state), len(context.state), SEQUENCE):
            self.cached = list(context.tokens)
        else:
            self.forget_after(0)

    def read(self, tokens: Sequence[int], cancelled: threading.Event) -> NDArray[np.float32] | None:
        """Add tokens to the cache, and give the logits for the next one; None if cancelled."""
        abort = llama_cpp.ggml_abort_callback(lambda _: cancelled.is_set())
        # The callback runs at every node of the graph, which only a long read is worth.
        if len(tokens) > 8:
            llama_cpp.llama_set_abort_callback(self._llama.ctx, abort, None)
        try:
            for start in range(0, len(tokens), BATCH):
                if cancelled.is_set():
                    return None
                batch = tokens[start : start + BATCH]
                array = (llama_cpp.llama_token * len(batch))(*batch)
                if status := llama_cpp.llama_decode(self._llama.ctx, llama_cpp.llama_batch_get_one(array, len(batch))):
                    self.forget_after(len(self.cached))
                    if cancelled.is_set():
                        return None
                    raise RuntimeError(f"decoding ended with status {status}")
                self.cached += batch
        finally:
            llama_cpp.llama_set_abort_callback(self._llama.ctx, llama_cpp.ggml_abort_callback(), None)
        logits = llama_cpp.llama_get_logits_ith(self._llama.ctx, -1)
        return np.array(np.ctypeslib.as_array(logits, (self._llama.n_vocab(),)), dtype=np.float32)

    def forget_after(self, kept: int) -> None:
        memory = llama_cpp.llama_get_memory(self._llama.ctx)
        assert memory
        if not llama_cpp.llama_memory_seq_rm(memory, 0, kept, -1):  # a recurrent model cannot rewind
            llama_cpp.llama_memory_clear(memory, True)
            kept = 0
        del self.cached[kept:]


def _in_place(state: bytearray) -> "ctypes.Array[ctypes.c_uint8]":
    return (ctypes.c_uint8 * len(state)).from_buffer(state)


def _load(path: Path, context_length: int) -> tuple[llama_cpp.Llama, float]:
    """The model, on the GPU if the build has one with room, and the share of its layers that went there."""
    offloaded = 0.0

    @llama_cpp.llama_log_callback  # type: ignore[untyped-decorator]
    def watch(_level: int, line: bytes, _data: object) -> None:
        nonlocal offloaded
        if layers := re.search(rb"offloaded (\d+)/(\d+) layers", line):
            offloaded = int(layers[1]) / int(layers[2])

    def load(gpu_layers: int) -> llama_cpp.Llama:
        cores = usable_cores()
        return llama_cpp.Llama(
            str(path),
            n_ctx=context_length,
            n_batch=BATCH,
            n_gpu_layers=gpu_layers,
            n_threads=cores,
            n_threads_batch=cores,
            flash_attn=True,
            verbose=False,
        )

    llama_cpp.llama_log_set(watch, None)
    try:
        if llama_cpp.llama_supports_gpu_offload():
            try:
                return load(-1), offloaded
            except ValueError:  # the GPU has too little memory
                pass
        return load(0), 0.0
    finally:
        llama_cpp.llama_log_set(llama_cpp.llama_log_callback(), None)
