"""A model on an Ollama server."""

import ast
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from engine.backends.base import (
    ODDS_PER_TOKEN,
    Ending,
    GenerationError,
    Message,
    ModelInfo,
    Output,
    Piece,
    PromptTooLong,
    Proposal,
    Request,
    device_name,
    odds_of,
)
from engine.backends.family import family_for
from engine.backends.http_server import ServerRefusal
from engine.backends.ollama.server import CLOUD_NAME, OllamaServer
from engine.backends.ollama.slices import BACKGROUND_SLICE, next_slice, slices
from engine.backends.probe import probe, with_findings
from engine.errors import ChainringError
from engine.models.ollama_store import full_name
from engine.settings import Settings, load_settings
from engine.stop import StopToken

KEEP_ALIVE = "30m"
CONTROL_TOKEN, USER_DEFINED_TOKEN = 3, 4  # GGUF's token types


class OllamaBackend:
    def __init__(self, name: str, settings: Settings) -> None:
        self._name = name
        self.server = OllamaServer(settings)
        self._context_length = settings.context_length
        self._stop_tokens: list[str] = []
        self._thinks = False
        self._digest: str | None = None
        self._background_slice = BACKGROUND_SLICE
        self._remote: bool | None = None  # until the server has said
        self._held: Request | None = None  # by the server's cache, unless another program has used the model since

    def is_loaded(self) -> bool:
        is_running = not self._remote and bool(self._entry("/api/ps", StopToken()))
        # A pull or a create puts other weights under the name, while the old ones may still be running.
        return is_running and self._entry("/api/tags", StopToken()).get("digest") == self._digest

    def is_local(self, stop: StopToken) -> bool:
        if not self.server.is_local or CLOUD_NAME.search(self._name):
            return False
        if self._remote is None:
            self._remote = bool(
                self.server.request("POST", "/api/show", {"model": self._name}, stop).get("remote_host")
            )
        return not self._remote

    def load(self, stop: StopToken) -> ModelInfo:
        self._held = None
        with self._explaining_refusals():
            self._refuse_cloud(bool(CLOUD_NAME.search(self._name)))
            shown = self.server.request("POST", "/api/show", {"model": self._name}, stop)
            self._remote = bool(shown.get("remote_host"))
            self._refuse_cloud(self._remote)
            capabilities, facts = shown.get("capabilities", ()), shown.get("model_info") or {}
            if capabilities and "completion" not in capabilities:
                raise ChainringError(f"{self._name} cannot chat. Choose another model from `chainring models list`.")
            family = family_for(f"{shown.get('template', '')} {facts.get('tokenizer.ggml.pre', '')}")
            quoted_stops = re.findall(r'^stop\s+(".+")$', shown.get("parameters", ""), re.MULTILINE)
            self._stop_tokens = list(dict.fromkeys([*map(ast.literal_eval, quoted_stops), *family.stop_tokens]))
            self._thinks = "thinking" in capabilities
            has_parser = bool(re.search(r"^(PARSER|RENDERER) ", shown.get("modelfile", ""), re.MULTILINE))
            self.server.request("POST", "/api/chat", self._body(Request(())), stop)
            running = self._entry("/api/ps", stop)
            self._digest = self._entry("/api/tags", stop).get("digest")
            version = self.server.request("GET", "/api/version", stop=stop).get("version")
            info = ModelInfo(
                family=family,
                context_length=running.get("context_length") or self._context_length,
                device=device_name(running.get("size_vram", 0) / (running.get("size") or 1)),
                fingerprint=f"ollama {version} {running.get('digest', self._name)}",
                native="tools" in capabilities and (self._thinks or has_parser or self._remote),
            )
            return with_findings(info, lambda: probe(self, info, stop) | {"special_tokens": self._special_tokens(stop)})

    def generate(self, request: Request, stop: StopToken) -> Iterator[Output]:
        if not request.read_only:
            if request.background and not self._remote:
                self._read_in_slices(request, stop)
            yield from self._generate(request, stop)
        elif not self._remote:
            for part in slices(request, self._held):
                stop.raise_if_stopped()
                list(self._generate(part, stop))

    def unload(self) -> None:
        """The server frees the model itself, and other programs may be using it."""

    def _read_in_slices(self, request: Request, stop: StopToken) -> None:
        """All but the last slice, so that a live turn never waits for the whole of a long prompt."""
        size = self._background_slice
        for part in list(slices(request, self._held, size))[:-1]:
            stop.raise_if_stopped()
            started = time.monotonic()
            list(self._generate(replace(part, schema=None, weigh=False), stop))
            self._background_slice = next_slice(size, time.monotonic() - started)

    def _generate(self, request: Request, stop: StopToken) -> Iterator[Output]:
        self._held, text = request, request.opening
        with self._explaining_refusals():
            for reply in self.server.stream("/api/chat", self._body(request), stop):
                if (piece := _piece(reply)) != Piece():
                    text += piece.text
                    self._held = replace(request, messages=(*request.messages, Message("assistant", text)))
                    yield piece
                if reply.get("done"):
                    used = reply.get("prompt_eval_count", 0) + reply.get("eval_count", 0)
                    yield Ending(reply.get("done_reason") == "length", used)
                    return
        raise GenerationError("Ollama ended the reply before it was complete. Try again, or choose another model.")

    def _body(self, request: Request) -> dict[str, Any]:
        opening = [Message("assistant", request.opening)] if request.opening else []
        # A change to `num_ctx` or `shift` would reload the model, so every request has the same.
        body: dict[str, Any] = {
            "model": self._name,
            "messages": [_message(message) for message in (*request.messages, *opening)],
            "truncate": False,
            "shift": False,
            "keep_alive": KEEP_ALIVE,
            "options": {
                "num_ctx": self._context_length,
                "num_predict": request.max_tokens or self._context_length,
                "temperature": request.temperature,
                "top_p": request.top_p,
                "repeat_penalty": 1.0,  # a penalty corrupts copied numbers and ids
                "stop": self._stop_tokens,
            },
        }
        if request.schema is not None:
            body["format"] = request.schema
        if request.tools:
            body["tools"] = request.tools
        if request.weigh:
            # Ranking the other tokens sorts the whole vocabulary, at some 8 ms a token.
            body |= {"logprobs": True, "top_logprobs": ODDS_PER_TOKEN if request.max_tokens == 1 else 0}
        if self._thinks and request.max_tokens and request.schema is None:
            body["think"] = False  # thinking would use up a short side question's tokens
        return body

    def _entry(self, path: str, stop: StopToken) -> dict[str, Any]:
        listed = self.server.request("GET", path, stop=stop).get("models") or []
        return next((entry for entry in listed if full_name(entry.get("name", "")) == full_name(self._name)), {})

    def _special_tokens(self, stop: StopToken) -> list[str]:
        shown = self.server.request("POST", "/api/show", {"model": self._name, "verbose": True}, stop)
        facts = shown.get("model_info") or {}
        tokens, kinds = facts.get("tokenizer.ggml.tokens") or (), facts.get("tokenizer.ggml.token_type") or ()
        return [
            token for token, kind in zip(tokens, kinds, strict=False) if kind in (CONTROL_TOKEN, USER_DEFINED_TOKEN)
        ]

    def _refuse_cloud(self, in_cloud: bool) -> None:
        settings = load_settings()
        if in_cloud and (settings.offline or not settings.allow_cloud_models):
            raise ChainringError(
                f"{self._name} runs in Ollama's cloud, so your chat would leave this machine. "
                "Choose a local model, or allow cloud models in Settings and switch Offline off."
            )

    @contextmanager
    def _explaining_refusals(self) -> Iterator[None]:
        try:
            yield
        except ServerRefusal as refusal:
            if refusal.status == 404:
                raise ChainringError(
                    f"Ollama has no model named {self._name}. Get it with `chainring models get {self._name}`, "
                    "or choose one from `chainring models list`."
                ) from refusal
            if re.search(r"context (length|size)", refusal.reason):
                raise PromptTooLong(refusal.reason) from refusal
            if "memory" in refusal.reason:
                raise ChainringError(
                    f"There is too little memory for {self._name}: {refusal.reason}. "
                    "Close other programs, lower the context length, or choose a smaller model."
                ) from refusal
            if refusal.status == 200 or refusal.status >= 500:
                raise GenerationError(str(refusal)) from refusal
            raise


def _message(message: Message) -> dict[str, Any]:
    sent: dict[str, Any] = {"role": message.role, "content": message.content}
    if message.calls:
        sent["tool_calls"] = [{"function": {"name": call.name, "arguments": call.arguments}} for call in message.calls]
    if message.tool_name:
        sent["tool_name"] = message.tool_name
    return sent


def _piece(reply: dict[str, Any]) -> Piece:
    message = reply.get("message") or {}
    functions = [call.get("function", {}) for call in message.get("tool_calls") or ()]
    chosen = (reply.get("logprobs") or [])[:1]
    likeliest = [other for token in chosen for other in token.get("top_logprobs") or [token]]
    return Piece(
        text=message.get("content") or "",
        thinking=message.get("thinking") or "",
        calls=tuple(Proposal(function.get("name", ""), function.get("arguments")) for function in functions),
        odds=odds_of(likeliest),
    )
