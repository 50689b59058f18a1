"""A model on the server."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from dataclasses import replace
from typing import Any, TypeVar

from engine.backends.base import Ending, GenerationError, ModelInfo, Output, PromptTooLong, Request
from engine.backends.http_server import ServerRefusal
from engine.backends.probe import COUNT, attempt, probe, with_findings
from engine.backends.served.dialects import Dialect, dialect_for
from engine.backends.served.server import ModelServer
from engine.backends.served.throttle import BUSY, Throttle
from engine.backends.served.wire import outputs
from engine.errors import ChainringError
from engine.settings import Settings
from engine.stop import StopToken

Answer = TypeVar("Answer")

TOO_LONG = re.compile(
    r"(available|maximum|max|model's) (context|model) (size|len)|context (length|window)", re.IGNORECASE
)
SHARED_CONTEXT_IS_FULL = "Context size has been exceeded"  # llama-server's slots can draw on one context
CHANNELS = "<|channel|>"  # of gpt-oss, whose replies only the server's parser can read
A_TOOL = {"type": "function", "function": {"name": "count", "parameters": {"type": "object", "properties": {}}}}


class ServedBackend:
    """It never reads ahead: even a loopback address may be a tunnel to another machine."""

    def __init__(self, model: str, settings: Settings) -> None:
        self.server = ModelServer(settings)
        self._model, self._context_length = model, settings.context_length
        self._dialect, self._throttle = Dialect(self.server, model), Throttle()
        self._weights: str | None = None

    def is_loaded(self) -> bool:
        try:
            entry = self.server.models(StopToken()).get(self._model)
        except ServerRefusal as refusal:
            return refusal.status in BUSY  # a generation waits for it, and can be stopped
        return entry is not None and weights_of(entry) == self._weights

    def load(self, stop: StopToken) -> ModelInfo:
        self._weights, listed = None, self._patiently(lambda: self.server.models(stop), stop)
        if (entry := listed.get(self._model)) is None:
            raise ChainringError(
                f"The server at {self.server.address} has no model named {self._model}. "
                f"It has: {', '.join(f'server:{name}' for name in list(listed)[:10]) or 'none'}."
            )
        dialect = self._dialect = self._patiently(lambda: dialect_for(self.server, self._model, entry, stop), stop)
        self._throttle.open(dialect.slots)
        info = ModelInfo(
            family=dialect.family,
            context_length=min(self._context_length, dialect.context_length or self._context_length),
            device="server",
            fingerprint=f"{dialect.version} {self.server.address} {weights_of(entry)}".strip(),
            special_tokens=dialect.special_tokens,
            slots=dialect.slots,
        )
        info = with_findings(info, lambda: self._probe(info, stop))
        dialect.native, self._weights = info.native, weights_of(entry)
        return info

    def generate(self, request: Request, stop: StopToken) -> Iterator[Output]:
        chunks = self._throttle.patiently(lambda: self._dialect.stream(request, stop), stop, request.background)
        try:
            with closing(chunks):
                for output in outputs(chunks, self._dialect.hidden_tokens):
                    if isinstance(output, Ending):
                        self._refuse_if_cut(request, output)
                    yield output
        except ServerRefusal as refusal:
            if SHARED_CONTEXT_IS_FULL in refusal.reason:
                self._throttle.narrow()
            elif TOO_LONG.search(refusal.reason):
                raise PromptTooLong(refusal.reason) from refusal
            if refusal.status == 200 or refusal.status >= 500:
                raise GenerationError(str(refusal)) from refusal
            raise

    def unload(self) -> None:
        """The server is not ours to change."""

    def _patiently(self, ask: Callable[[], Answer], stop: StopToken) -> Answer:
        (answer,) = self._throttle.patiently(lambda: [ask()], stop)
        return answer

    def _probe(self, info: ModelInfo, stop: StopToken) -> dict[str, Any]:
        """Guided where the server allows it. Otherwise its own call parser is better than none."""
        found = probe(self, replace(info, native=CHANNELS in self._dialect.template), stop)
        if found["can_open"] and found["can_constrain"]:
            return found
        native = attempt(self, Request(COUNT, tools=(A_TOOL,), max_tokens=1), stop) is not None
        return found | {"native": True, "can_open": False, "can_weigh": False} if native else found

    def _refuse_if_cut(self, request: Request, ending: Ending) -> None:
        """llama-server and vLLM refuse a long prompt. Another server gives itself away by fewer tokens than words."""
        if self._dialect.context_length is None and ending.context_used:
            words = sum(len(message.content.split()) for message in request.messages)
            if ending.context_used < words:
                raise ChainringError(
                    f"The model server read only {ending.context_used:,} tokens of a prompt of {words:,} words, so "
                    "its reply cannot be trusted. Lower the context length in Settings to the server's own."
                )


def weights_of(entry: Mapping[str, Any]) -> str:
    """What a server's list says about a model that stays the same for as long as the model does."""
    meta = entry.get("meta") or {}
    facts = (entry["id"], entry.get("root"), entry.get("max_model_len"), meta.get("size"), meta.get("n_ctx"))
    return " ".join(str(fact) for fact in facts if fact)
