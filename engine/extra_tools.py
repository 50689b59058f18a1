"""Tools of Chainring's own, offered beside the user's."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from engine.stop import StopToken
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
        return _Extended(usual, extra) if extra else usual

    def pinned(self) -> Collection[str]:
        return [*self.source.pinned(), *(tool.name for tool in self.extra())]

    def always_allowed(self, name: str) -> bool:
        return self.source.always_allowed(name)

    def always_asks(self, name: str) -> bool:
        return self.source.always_asks(name)


class _Extended(ChatToolKit):
    """Pinned tools need no search, so the usual toolkit's index goes on serving."""

    def __init__(self, usual: ChatToolKit, extra: Sequence[ChatTool]) -> None:
        super().__init__([*usual, *extra])
        self._usual = usual

    def search(self, query: str, k: int = 4, *, context: Sequence[str] = ()) -> list[ChatTool]:
        return self._usual.search(query, k, context=context)

    def shortlist(self, message: str, k: int) -> list[ChatTool]:
        return self._usual.shortlist(message, k)

    def need(self, message: str) -> float | None:
        return self._usual.need(message)

    def open_parts(self, message: str, used: Sequence[str], loosely: bool = False) -> list[tuple[str, ChatTool]]:
        return self._usual.open_parts(message, used, loosely)

    def prepare_search(self, stop: StopToken) -> None:
        self._usual.prepare_search(stop)
