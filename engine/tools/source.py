"""What the loop needs to know about the user's tools. It asks anew at each step, from its own thread."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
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
