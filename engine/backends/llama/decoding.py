"""Writing a reply token by token, held to a schema where the request has one."""

import codecs
import threading
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any

import numpy as np
from llguidance import LLMatcher
from numpy.typing import NDArray

from engine.backends.base import ODDS_PER_TOKEN, Ending, GenerationError, Output, Piece, PromptTooLong, Reading, Request
from engine.backends.llama.contexts import Contexts
from engine.backends.llama.model import LoadedModel

TOP_K = 40
# Small, since Send often cancels one, which is then lost. Below 64 tokens, llama.cpp would round differently.
AHEAD_BATCH = 64
Logits = NDArray[np.float32]


def decode(model: LoadedModel, contexts: Contexts, request: Request, cancelled: threading.Event) -> Iterator[Output]:
    prompt = model.prompt_tokens(request)
    room = model.info.context_length - len(prompt)
    if room <= 0:
        raise PromptTooLong(f"{len(prompt):,} tokens")
    if request.read_only:
        yield from _read_ahead(model, contexts, prompt, request, cancelled)
        return
    limit = min(room, request.max_tokens or room)
    grammar = _matcher(model, request.schema) if request.schema is not None else None
    unread = prompt[contexts.switch_to(prompt, request) :]
    yield Reading(len(unread))
    written, complete = 0, False
    characters = codecs.getincrementaldecoder("utf-8")("replace")
    random = np.random.default_rng()

    while written < limit and not complete:
        # Tokens that the grammar forces need no choice, so they are read in one batch with the token before.
        tokens, odds = grammar.compute_ff_tokens()[: limit - written] if grammar else [], {}
        if not tokens:
            logits = model.read(unread, cancelled)
            if logits is None:
                break
            unread, odds = [], _odds(model, logits) if request.weigh else {}
            if grammar:
                logits[np.frombuffer(grammar.compute_logit_bias(), np.uint8)[: len(logits)] == 0] = -np.inf
            tokens = [_choose(logits, request, random)]
            if tokens[0] in model.end_tokens:
                complete = True
                break
        if grammar:
            if not grammar.consume_tokens(tokens):
                raise _undecodable(grammar)
            complete = grammar.is_stopped()
        unread += tokens
        written += len(tokens)
        yield Piece(characters.decode(model.text_of(tokens)), odds=odds, tokens=len(tokens))
    yield Ending(not complete, len(prompt) + written)


def _read_ahead(
    model: LoadedModel, contexts: Contexts, prompt: list[int], request: Request, cancelled: threading.Event
) -> Iterator[Output]:
    if model.can_rewind and model.cached[: len(prompt)] != prompt:  # any other would start again at every word
        kept = contexts.switch_to(prompt, request)
        yield Reading(len(prompt) - kept)
        cuts = range(kept + AHEAD_BATCH, len(prompt) - AHEAD_BATCH + 1, AHEAD_BATCH)
        for start, end in pairwise([kept, *cuts, len(prompt)]):
            if model.read(prompt[start:end], cancelled) is None:
                break
    yield Ending(False, len(prompt))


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
