"""What the registry needs from each kind of toolkit."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from engine.errors import ChainringError
from engine.stop import StopToken
from engine.tools.effect import Effect
from toolkits.views import Kind, Problem

if TYPE_CHECKING:
    from engine.tools.tool import ChatTool


class LoadError(ChainringError):
    def __init__(self, problem: Problem) -> None:
        super().__init__(str(problem))
        self.problem = problem


@dataclass(frozen=True)
class FunctionOutline:
    """A function as its source shows it."""

    name: str
    description: str
    effect: Effect


@dataclass(frozen=True)
class Contents:
    title: str
    description: str = ""
    functions: tuple[FunctionOutline, ...] = ()
    tools: tuple[ChatTool, ...] | None = None  # None until loaded
    hints: Mapping[str, str] = field(default_factory=dict)  # by tool name
    problem: Problem | None = None
    needs: str = ""
    needs_network: bool = False
    has_settings: bool = False


class Provider(ABC):
    """`outline`, `load` and `close` run on a background thread, one at a time."""

    kind: Kind
    key: str
    name: str  # a title to use until the outline is known
    source: str
    remote: bool = False  # whether loading it opens a connection

    @abstractmethod
    def outline(self) -> Contents:
        """What is known without running any of the toolkit's code."""

    @abstractmethod
    def load(self, outline: Contents, stop: StopToken) -> Contents:
        """Load it, or load it afresh."""

    def outdated(self) -> bool:
        """Whether it has changed since `outline`. Quick, and safe on any thread."""
        return False

    def close(self) -> None:  # noqa: B027
        """End its processes and connections. It may be loaded again."""
