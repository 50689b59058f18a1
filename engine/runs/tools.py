"""A run's tools: those that it began with, no more and no fewer."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache

from engine.errors import ChainringError
from engine.runs.job import ToolName
from engine.tools.source import WrappedTools
from engine.tools.tool import ChatTool
from engine.tools.toolkit import ChatToolKit

MOST_NAMED = 5


@dataclass(frozen=True)
class RunTools(WrappedTools):
    began_with: Collection[ToolName]
    needed: Collection[str] = ()  # in view with every row

    def enabled(self) -> ChatToolKit:
        """Raises ChainringError if one is gone, since the other rows would get other results."""
        enabled = self.source.enabled()
        names = set(names_in(enabled))
        if missing := [tool for tool in self.began_with if tool not in names]:
            listed = ", ".join(f"{name} ({source})" if source else name for name, source in missing[:MOST_NAMED])
            raise ChainringError(
                f"This run began with tools that are not on now{', such as' if missing[MOST_NAMED:] else ':'} "
                f"{listed}. Switch them on, or add their file, in the tool panel, and resume the run."
            )
        if len(names) == len(self.began_with):
            return enabled
        return _toolkit(tuple(enabled.select(name for name, _ in self.began_with)))

    def pinned(self) -> Collection[str]:
        return [*self.needed, *self.source.pinned()]


def names_in(toolkit: ChatToolKit) -> tuple[ToolName, ...]:
    return tuple(sorted((tool.name, tool.source) for tool in toolkit))


@lru_cache(maxsize=8)  # so that it keeps its search index
def _toolkit(tools: tuple[ChatTool, ...]) -> ChatToolKit:
    return ChatToolKit(tools)
