"""Writing a reply token by token, held to a schema where the request has one."""

import codecs
import threading
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from llguidance import LLMatcher
from numpy.typing import NDArray

from engine.backends.base import ODDS_PER_TOKEN, Ending, GenerationError, Output, Piece, PromptTooLong, Request
from engine.backends.llama.cache import Logits
from engine.backends.llama.model import LoadedModel

TOP_K = 40
Send = Callable[[Output | Exception], object]


class Generation:
    """Chooses the tokens of one reply. Having the model read them is left to the `Batcher`."""

    def __init__(self, model: LoadedModel, request: Request, cancelled: threading.Event, send: Send) -> None:
        self._model, self.request, self.cancelled, self.send = model, request, cancelled, send
        self.tokens = model.prompt_tokens(request)  # the reply is added to them
        self.prompt_length = len(self.tokens)
        room = model.info.context_length - self.prompt_length
        if room <= 0:
            raise PromptTooLong(f"{self.prompt_length:,} tokens")
        self.room = 0 if request.read_only else min(room, request.max_tokens or room)  # for tokens yet to be written
        self._is_complete = False
        self._grammar = _matcher(model, request.schema) if request.schema is not None and self.room else None
        self._characters = codecs.getincrementaldecoder("utf-8")("replace")
        self._random = np.random.default_rng()

    @property
    def ending(self) -> Ending:
        return Ending(not (self._is_complete or self.request.read_only), len(self.tokens))

    def advance(self, logits: Logits | None) -> bool:
        """Write what needs no reading, and say whether that was all. `logits` are None until `tokens` are read."""
        if self.request.read_only:
            return logits is not None
        while self.room and not self._is_complete:
            # Tokens that the grammar forces need no choice, so they are read in one batch with the token before.
            if forced := self._grammar.compute_ff_tokens()[: self.room] if self._grammar else []:
                self._write(forced, {})
            elif logits is None:
                return False
            elif (token := _choose(self._allowed(logits), self.request, self._random)) in self._model.end_tokens:
                self._is_complete = True
            else:
                self._write([token], _odds(self._model, logits) if self.request.weigh else {})
            logits = None
        return True

    def _allowed(self, logits: Logits) -> Logits:
        if self._grammar is None:
            return logits
        is_allowed = np.frombuffer(self._grammar.compute_logit_bias(), np.uint8)[: len(logits)]
        return np.where(is_allowed, logits, np.float32(-np.inf))

    def _write(self, tokens: list[int], odds: dict[str, float]) -> None:
        if self._grammar:
            if not self._grammar.consume_tokens(tokens):
                raise _undecodable(self._grammar)
            self._is_complete = self._grammar.is_stopped()
        self.tokens += tokens
        self.room -= len(tokens)
        self.send(Piece(self._characters.decode(self._model.text_of(tokens)), odds=odds, tokens=len(tokens)))


def _matcher(model: LoadedModel, schema: Mapping[str, Any]) -> LLMatcher:
    # Fixed spacing leaves more to force, and is how the prompt replays a call, so the cache stays valid.
    grammar = LLMatcher.grammar_from_json_schema(
        dict(schema),
        overrides={"item_separator": ", ", "key_separator": ": ", "whitespace_flexible": False, "lenient": True},
    )
    matcher = LLMatcher(model.grammar_tokenizer, grammar, log_level=0)
    if matcher.is_error():
        raise _undecodable(matcher)
    return matcher


def _undecodable(matcher: LLMatcher) -> GenerationError:
    reason = matcher.get_error().partition("\n")[0][:200]
    return GenerationError(f"A tool's parameters cannot be decoded ({reason}). Simplify them, or switch the tool off.")


def _likeliest(logits: Logits, count: int) -> NDArray[np.intp]:
    top = np.argpartition(-logits, count)[:count]
    return top[np.argsort(-logits[top])]


def _softmax(logits: Logits) -> NDArray[np.float64]:
    weights: NDArray[np.float64] = np.exp(logits.astype(np.float64) - logits.max())
    return weights / float(weights.sum())


def _odds(model: LoadedModel, logits: Logits) -> dict[str, float]:
    chances = _softmax(logits)
    tokens = _likeliest(logits, ODDS_PER_TOKEN)[::-1]
    return {model.text_of([int(token)]).decode(errors="replace"): float(chances[token]) for token in tokens}


def _choose(logits: Logits, request: Request, random: np.random.Generator) -> int:
    if request.temperature <= 0:
        return int(logits.argmax())
    top = _likeliest(logits, TOP_K)
    chances = _softmax(logits[top] / np.float32(request.temperature))
    chances[1:][chances.cumsum()[:-1] >= request.top_p] = 0
    return int(random.choice(top, p=chances / chances.sum()))
