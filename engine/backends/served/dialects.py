"""What llama-server and vLLM tell and take beyond the common API."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlencode

from engine.backends.base import ODDS_PER_TOKEN, Request
from engine.backends.family import Family, family_for
from engine.backends.http_server import ServerRefusal
from engine.backends.served.server import ModelServer
from engine.backends.served.throttle import BUSY
from engine.backends.served.wire import sent_messages
from engine.errors import ChainringError
from engine.stop import StopToken

USUAL_SLOTS, MOST_SLOTS = 8, 64
NO_THINKING = {"chat_template_kwargs": {"enable_thinking": False}}


@dataclass
class Dialect:
    """The common API, and all that is assumed of an unknown server."""

    server: ModelServer
    model: str
    version: str = ""
    template: str = ""  # or a prompt that it made
    context_length: int | None = None
    slots: int = USUAL_SLOTS
    native: bool = False
    hidden_tokens: dict[int, str] = field(default_factory=dict)  # whose text the server leaves out of its odds

    def __post_init__(self) -> None:
        self.family: Family = family_for("")

    @property
    def special_tokens(self) -> tuple[str, ...]:
        """No server lists them, but those that mark a turn stand in the template."""
        return tuple(sorted(set(re.findall(r"<[^\s<>'\"]{1,40}>|\[/?[A-Z][A-Z_]+\]", self.template))))

    def learn(self, entry: Mapping[str, Any], stop: StopToken) -> None:
        if self._ask("/api/version", None, stop).get("version") and "models" in self._ask("/api/ps", None, stop):
            raise ChainringError(
                f"The server at {self.server.address} is Ollama, which cuts long prompts silently when it is used "
                "this way. Give the address under Ollama in Settings instead."
            )

    def stream(self, request: Request, stop: StopToken) -> Iterator[dict[str, Any]]:
        body = self._body(request) | {"messages": sent_messages(request.messages, request.opening)}
        if request.opening:
            body |= {"continue_final_message": True, "add_generation_prompt": False}
        if request.schema is not None:
            body["response_format"] = {
                "type": "json_schema",
                "json_schema": {"name": "reply", "schema": request.schema},
            }
        if request.tools:
            body["tools"] = request.tools
        if request.weigh:
            body |= {"logprobs": True, "top_logprobs": ODDS_PER_TOKEN}
        return self.server.stream("/v1/chat/completions", body, stop)

    def _body(self, request: Request) -> dict[str, Any]:
        body: dict[str, Any] = {
            "model": self.model,
            "stream": True,
            "stream_options": {"include_usage": True},
            "temperature": request.temperature,
            "top_p": request.top_p,
        }
        if request.max_tokens:
            body["max_tokens"] = request.max_tokens
        if stops := self._stop_tokens(request):
            body["stop"] = stops
        return body

    def _stop_tokens(self, request: Request) -> Sequence[str]:
        """A server holds back a token that may begin one, as a call's "<" may, and loses its odds."""
        return () if request.weigh or self.native else self.family.stop_tokens

    def _thinking(self, request: Request) -> dict[str, Any]:
        """Thinking would use up a side question's tokens, and stand in the way of an opening or a schema."""
        return {} if self.native and not request.max_tokens and request.schema is None else NO_THINKING

    def _ask(self, path: str, body: dict[str, Any] | None, stop: StopToken) -> dict[str, Any]:
        """Empty if the server, or a proxy before it, has no such endpoint."""
        try:
            return self.server.request("GET" if body is None else "POST", path, body, stop)
        except ServerRefusal as refusal:
            if refusal.status in BUSY:
                raise
        except ChainringError:
            self.server.models(stop)  # raises if the trouble is not with this endpoint alone
        return {}


class Vllm(Dialect):
    def learn(self, entry: Mapping[str, Any], stop: StopToken) -> None:
        self.version = f"vLLM {self._ask('/version', None, stop).get('version', '')}"
        greeting = {"model": self.model, "messages": [{"role": "user", "content": "Hi"}]}
        if tokens := self._ask("/tokenize", greeting, stop).get("tokens"):
            self.template = self._ask("/detokenize", {"model": self.model, "tokens": tokens}, stop).get("prompt", "")
        self.context_length, self.family = entry.get("max_model_len"), family_for(self.template)

    def _body(self, request: Request) -> dict[str, Any]:
        # A call's marker may be a special token, and a penalty corrupts copied numbers and ids.
        markers = {} if self.native else {"skip_special_tokens": False}
        return super()._body(request) | self._thinking(request) | markers | {"repetition_penalty": 1.0}


class LlamaServer(Dialect):
    """Its chat endpoint refuses a schema after an opening, so a guided prompt is rendered first and sent as text."""

    renders = False

    def learn(self, entry: Mapping[str, Any], stop: StopToken) -> None:
        props = self._ask(f"/props?{urlencode({'model': self.model})}", None, stop)
        self.version = f"llama-server {props.get('build_info', '')}"
        self.template = " ".join(props.get(name) or "" for name in ("chat_template", "bos_token", "eos_token"))
        self.context_length = props.get("default_generation_settings", {}).get("n_ctx")
        self.slots, self.family = min(props.get("total_slots") or USUAL_SLOTS, MOST_SLOTS), family_for(self.template)
        self.renders = bool(props)
        for marker in self.family.markers:
            with suppress(ValueError):  # it is spelt with several ordinary tokens
                (token,) = self._ask("/tokenize", {"model": self.model, "content": marker}, stop).get("tokens", ())
                self.hidden_tokens[token] = marker

    def stream(self, request: Request, stop: StopToken) -> Iterator[dict[str, Any]]:
        if self.native or request.tools or not self.renders:
            return super().stream(request, stop)
        chat = {"model": self.model, "messages": sent_messages(request.messages)} | NO_THINKING
        prompt = self.server.request("POST", "/apply-template", chat, stop).get("prompt", "")
        body = self._body(request) | {
            "prompt": prompt + request.opening,
            "preserved_tokens": [*self.family.markers, *self._stop_tokens(request)],
        }
        if request.schema is not None:
            body["json_schema"] = request.schema
        if request.weigh:
            body["logprobs"] = ODDS_PER_TOKEN
        return self.server.stream("/v1/completions", body, stop)

    def _body(self, request: Request) -> dict[str, Any]:
        # The limit ends a reply on a server that was told to shift its context for ever.
        limits = {"max_tokens": self.context_length or -1, "repeat_penalty": 1.0, "cache_prompt": True}
        return limits | super()._body(request) | self._thinking(request)


def dialect_for(server: ModelServer, model: str, entry: Mapping[str, Any], stop: StopToken) -> Dialect:
    """`entry` is the model's in the server's list."""
    dialect = {"llamacpp": LlamaServer, "vllm": Vllm}.get(entry.get("owned_by", ""), Dialect)(server, model)
    dialect.learn(entry, stop)
    return dialect
