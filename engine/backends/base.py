"""What every backend does: load a model, and continue a conversation."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

from engine.backends.family import Family
from engine.errors import ChainringError
from engine.stop import StopToken


class GenerationError(ChainringError):
    """One generation went wrong, and the same request may well succeed."""


class PromptTooLong(ChainringError):
    """The prompt does not fit the context. No backend cuts it."""


@dataclass(frozen=True)
class Proposal:
    """A call as the model wrote it, not yet checked."""

    name: str
    arguments: Any
    positional: tuple[Any, ...] = ()  # from a call written as Python
    chance: float | None = field(default=None, compare=False)  # that the model would go on to this call
    certainty: Mapping[str, float] = field(default_factory=dict, compare=False)  # the chance of each value


@dataclass(frozen=True)
class Message:
    role: str
    content: str
    calls: tuple[Proposal, ...] = ()  # native style only, as is `tool_name`
    tool_name: str = ""


@dataclass(frozen=True)
class Request:
    messages: tuple[Message, ...]
    opening: str = ""  # the reply's first words, which the model continues
    schema: Mapping[str, Any] | None = None  # holds the continuation to JSON of this shape
    tools: tuple[Mapping[str, Any], ...] = ()  # native style only
    max_tokens: int | None = None
    temperature: float = 0.0
    top_p: float = 1.0
    weigh: bool = False  # report the odds of each token written, and if that is one, of the likeliest others
    # The rest tells a backend what to do with its cache, and changes no reply.
    read_only: bool = False  # nothing is written
    passing: bool = False  # no later request will continue this one
    chat_folder: Path | None = None  # where a stored chat's context may be kept
    background: bool = False  # of a background run: it may be decoded beside others like it


@dataclass(frozen=True)
class Reading:
    """Comes first, from a backend that knows how much of the prompt its cache lacks."""

    tokens: int


@dataclass(frozen=True)
class Piece:
    text: str = ""
    thinking: str = ""
    calls: tuple[Proposal, ...] = ()
    odds: Mapping[str, float] = field(default_factory=dict)  # of tokens here, before any constraint
    tokens: int = 1


@dataclass(frozen=True)
class Ending:
    """The last item of every generation that was not cancelled."""

    cut_short: bool  # by `max_tokens` or a full context
    context_used: int


Output = Reading | Piece | Ending


@dataclass(frozen=True)
class ModelInfo:
    family: Family
    context_length: int
    device: str
    fingerprint: str  # changes when the weights or the engine behind them do
    special_tokens: tuple[str, ...] = ()
    native: bool = False  # the server has its own call parser for this model
    can_open: bool = True
    can_constrain: bool = True
    can_weigh: bool = True
    slots: int = 1  # how many generations the backend takes at once


class Backend(Protocol):
    """Only its scheduler calls a backend, from up to `slots` threads at once. `load` and `unload` run alone."""

    def is_loaded(self) -> bool: ...

    def load(self, stop: StopToken) -> ModelInfo: ...

    def generate(self, request: Request, stop: StopToken) -> Iterator[Output]: ...

    def unload(self) -> None: ...


@runtime_checkable
class ReadsAhead(Protocol):
    """A backend that takes `read_only` requests."""

    def is_local(self, stop: StopToken) -> bool:
        """Whether a prompt stays on this machine. It loads nothing, and may be called from any thread."""


ODDS_PER_TOKEN = 20  # the most that Ollama gives


def odds_of(likeliest: Sequence[Mapping[str, Any]]) -> dict[str, float]:
    """From a server's `top_logprobs`. Reversed, so that the likelier of two tokens with one text is kept."""
    return {entry["token"]: math.exp(entry["logprob"]) for entry in reversed(likeliest) if entry["logprob"] is not None}


def shared_length(one: Sequence[object], other: Sequence[object]) -> int:
    """Of the start that the two have in common."""
    differences = (index for index, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differences, min(len(one), len(other)))


def device_name(gpu_share: float) -> str:
    return "GPU" if gpu_share >= 1 else "CPU and GPU" if gpu_share > 0 else "CPU"
