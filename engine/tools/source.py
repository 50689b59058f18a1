"""What the loop needs to know about the user's tools. It asks anew at each step, from its own thread."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from engine.tools.tool import ChatTool
    from engine.tools.toolkit import ChatToolKit


class ToolSource(Protocol):
    def enabled(self) -> ChatToolKit:
        """The tools that are on. The same object until one changes, so that its search index is kept."""

    def pinned(self) -> Collection[str]:
        """The names of tools to offer with every message."""

    def always_allowed(self, name: str) -> bool:
        """Whether the user lets this tool change things unasked."""

    def always_asks(self, name: str) -> bool:
        """Whether the user wants to approve each call of this tool, whatever effect it declares."""


@dataclass(frozen=True)
class FixedTools:
    """A toolkit with every tool on, and no standing permission."""

    toolkit: ChatToolKit

    def enabled(self) -> ChatToolKit:
        return self.toolkit

    def pinned(self) -> Collection[str]:
        return ()

    def always_allowed(self, name: str) -> bool:
        return False

    def always_asks(self, name: str) -> bool:
        return False


@dataclass(frozen=True)
class WrappedTools:
    """A base for a source that differs from another in a few answers."""

    source: ToolSource

    def enabled(self) -> ChatToolKit:
        return self.source.enabled()

    def pinned(self) -> Collection[str]:
        return self.source.pinned()

    def always_allowed(self, name: str) -> bool:
        return self.source.always_allowed(name)

    def always_asks(self, name: str) -> bool:
        return self.source.always_asks(name)


@dataclass(frozen=True)
class WithExtraTools(WrappedTools):
    """Pins tools of Chainring's own beside the user's. One of the user's keeps its name against them."""

    extra: Callable[[], Sequence[ChatTool]]

    def enabled(self) -> ChatToolKit:
        usual = self.source.enabled()
        extra = [tool for tool in self.extra() if tool.name not in usual]
        return usual.with_unsearched(extra) if extra else usual  # pinned tools need no search

    def pinned(self) -> Collection[str]:
        return [*self.source.pinned(), *(tool.name for tool in self.extra())]
