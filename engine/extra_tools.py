"""Tools of Chainring's own, offered beside the user's."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from engine.tools.source import ToolSource
from engine.tools.tool import ChatTool
from engine.tools.toolkit import ChatToolKit


@dataclass(frozen=True)
class WithExtraTools:
    """The extra tools are pinned. One of the user's keeps its name against them."""

    source: ToolSource
    extra: Callable[[], Sequence[ChatTool]]

    def enabled(self) -> ChatToolKit:
        usual = self.source.enabled()
        extra = [tool for tool in self.extra() if tool.name not in usual]
        return usual.with_unsearched(extra) if extra else usual  # pinned tools need no search

    def pinned(self) -> Collection[str]:
        return [*self.source.pinned(), *(tool.name for tool in self.extra())]

    def always_allowed(self, name: str) -> bool:
        return self.source.always_allowed(name)

    def always_asks(self, name: str) -> bool:
        return self.source.always_asks(name)
