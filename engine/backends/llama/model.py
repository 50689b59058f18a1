"""A GGUF model in memory: its vocabulary, its template and its cache."""

import ctypes
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import llama_cpp
from llama_cpp._internals import LlamaModel
from llama_cpp.llama_chat_format import CHATML_CHAT_TEMPLATE, Jinja2ChatFormatter
from llguidance import LLTokenizer
from llguidance.llamacpp import lltokenizer_from_vocab

from engine.backends.base import ModelInfo, Request, device_name
from engine.backends.family import family_for
from engine.backends.llama.cache import Cache
from engine.backends.llama.context_files import short_hash
from engine.backends.llama.instruction_sets import in_build, in_processor, slow_build_note
from engine.backends.llama.loading import Tuning, load_weights, new_context

SPECIAL = llama_cpp.LLAMA_TOKEN_ATTR_CONTROL | llama_cpp.LLAMA_TOKEN_ATTR_USER_DEFINED
SLOTS = 16  # a pass over 16 tokens costs little more than one over 8
SEQUENCES = 2 * SLOTS  # the others hold chats, and rows that are between two generations


class LoadedModel:
    def __init__(self, path: Path, context_length: int, tuning: Tuning | None = None) -> None:
        self._ahead = ThreadPoolExecutor(1)
        self._piece = ctypes.create_string_buffer(16_384)
        self._load_where_it_fits(path, context_length, tuning or Tuning())
        self._bos = self._weights.token_bos()
        facts = self._weights.metadata()
        own_template = facts.get("tokenizer.chat_template", "")
        pre_tokenizer = facts.get("tokenizer.ggml.pre", "")
        special = {
            self.text_of([token]).decode(errors="replace"): token
            for token in range(self._weights.n_vocab())
            if self._weights.token_get_attr(token) & SPECIAL
        }
        # Ollama keeps the template beside the file, but the special tokens tell the family too.
        family = family_for(f"{own_template or ' '.join(special)} {pre_tokenizer}")
        self.end_tokens = {
            token
            for text, token in special.items()
            if text in family.stop_tokens or llama_cpp.llama_vocab_is_eog(self._weights.vocab, token)
        } | {self._weights.token_eos()}
        self._formatter = self.formatter(family.template or own_template or CHATML_CHAT_TEMPLATE)
        slow_build = slow_build_note(in_build(), in_processor()) if self.gpu_share < 1 else ""
        self.info = ModelInfo(
            family=family,
            context_length=min(context_length, self._weights.n_ctx_train()),
            device=device_name(self.gpu_share) + slow_build,
            fingerprint=f"llama.cpp {re.sub(r'[.]gguf$', '', path.name)} {path.stat().st_size}",
            special_tokens=tuple(special),
            slots=min(SLOTS, len(self.cache.sequences)),
        )
        made_by = (self.info.fingerprint, path.stat().st_mtime_ns, llama_cpp.__version__)
        self.cache_key = short_hash((*made_by, context_length, self.gpu_share))  # a context serves no other
        # It takes up to a second, which passes while the first prompt is read.
        self._grammar_tokenizer = self._ahead.submit(lltokenizer_from_vocab, self._weights.vocab)

    @property
    def grammar_tokenizer(self) -> LLTokenizer:
        return self._grammar_tokenizer.result()

    def formatter(self, template: str) -> Jinja2ChatFormatter:
        eos, bos = (self.text_of([token]) if token >= 0 else b"" for token in (self._weights.token_eos(), self._bos))
        return Jinja2ChatFormatter(template, eos_token=eos.decode(), bos_token=bos.decode())

    def prompt_tokens(self, request: Request) -> list[int]:
        messages = [{"role": message.role, "content": message.content} for message in request.messages]
        prompt = self._formatter(messages=messages, enable_thinking=False).prompt  # type: ignore[arg-type]
        text = (prompt + request.opening).encode(errors="replace")
        tokens: list[int] = self._weights.tokenize(text, add_bos=False, special=True)
        # The template, the tokenizer's settings or both may ask for the first token, and it must come once.
        missing = self._weights.add_bos_token() and tokens[:1] != [self._bos]
        return [self._bos, *tokens] if missing else tokens

    def text_of(self, tokens: list[int]) -> bytes:
        """The bindings' own `detokenize` loses any token longer than 32 bytes."""
        text, piece = b"", self._piece
        for token in tokens:
            length = llama_cpp.llama_token_to_piece(self._weights.vocab, token, piece, len(piece), 0, True)
            text += ctypes.string_at(piece, length)
        return text

    def close(self) -> None:
        self._ahead.shutdown()
        self._weights.close()  # type: ignore[no-untyped-call]

    def _load_where_it_fits(self, path: Path, context_length: int, tuning: Tuning) -> None:
        if llama_cpp.llama_supports_gpu_offload():
            with suppress(ValueError):  # the GPU has too little memory
                return self._load(path, context_length, tuning, use_gpu=True)
        return self._load(path, context_length, tuning, use_gpu=False)

    def _load(self, path: Path, context_length: int, tuning: Tuning, use_gpu: bool) -> None:
        weights, self.gpu_share = load_weights(path, tuning, use_gpu)
        model = weights.model
        self.can_rewind = not (llama_cpp.llama_model_is_recurrent(model) or llama_cpp.llama_model_is_hybrid(model))
        # With a sliding window, llama.cpp would overwrite one sequence's older cells to make room for another.
        sequences = SEQUENCES if self.can_rewind and not llama_cpp.llama_model_n_swa(model) else 1
        try:
            self.cache = Cache(new_context(weights, tuning, context_length, sequences + self.can_rewind), sequences)
        except ValueError:
            weights.close()  # type: ignore[no-untyped-call]
            raise
        self._weights: LlamaModel = weights
