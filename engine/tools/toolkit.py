"""A set of tools, each with a name of its own."""

import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from engine.errors import ToolDefinitionError
from engine.stop import StopToken
from engine.tools.search.suppliers import rank_suppliers
from engine.tools.tool import ChatTool

if TYPE_CHECKING:
    from engine.tools.search.index import ToolIndex

ToolLike = ChatTool | Callable[..., Any]


class _Searched:
    """The tools that a search may find. Their index is built on first use."""

    def __init__(self, tools: Mapping[str, ChatTool]) -> None:
        self.tools = tools
        self._index: ToolIndex | None = None
        self._indexing = threading.Lock()

    def index(self) -> "ToolIndex":
        from engine.tools.search.index import ToolIndex

        with self._indexing:
            if self._index is None or len(self._index.tools) != len(self.tools):  # a toolkit only grows
                self._index = ToolIndex(list(self.tools.values()))
            return self._index


class ChatToolKit:
    def __init__(self, tools: Iterable[ToolLike] = ()) -> None:
        self._tools: dict[str, ChatTool] = {}
        self._searched = _Searched(self._tools)
        for tool in tools:
            self.add(tool)

    def add(self, tool: ToolLike) -> ChatTool:
        if not isinstance(tool, ChatTool):
            tool = ChatTool(tool)
        if tool.name in self._tools:
            raise ToolDefinitionError(
                f"Two tools are named {tool.name}. Rename one, or add it as ChatTool(function, name=...)."
            )
        self._tools[tool.name] = tool
        return tool

    def get(self, name: str) -> ChatTool | None:
        return self._tools.get(name)

    def select(self, names: Iterable[str]) -> "ChatToolKit":
        """A toolkit of just these tools, in this order."""
        wanted = list(dict.fromkeys([names] if isinstance(names, str) else names))
        if unknown := [name for name in wanted if name not in self._tools]:
            known = ", ".join(list(self._tools)[:20]) + (", …" if len(self) > 20 else "")
            raise ToolDefinitionError(f"No tool is named {', '.join(unknown)}. The toolkit has: {known or 'no tools'}.")
        return ChatToolKit(self._tools[name] for name in wanted)

    def with_unsearched(self, extra: Iterable[ToolLike]) -> "ChatToolKit":
        """A toolkit that also holds `extra`. Its searches leave those out, and share this one's index."""
        extended = ChatToolKit([*self, *extra])
        extended._searched = self._searched
        return extended

    def search(self, query: str, k: int = 4, *, context: Sequence[str] = ()) -> list[ChatTool]:
        """The `k` tools that best fit a message, best first. `context` is the user's earlier messages, newest last."""
        return self._searched.index().search(query, k, context) if self._searched.tools else []

    def suppliers(self, tool: ChatTool, parameter: str, k: int = 2) -> list[ChatTool]:
        """Up to `k` other tools that may return a value for one of `tool`'s parameters, best first."""
        return rank_suppliers(tool, parameter, list(self._tools.values()))[: max(k, 0)]

    def shortlist(self, message: str, k: int) -> list[ChatTool]:
        """`search`, less the tools that are far behind. They would cost reading time and tempt a small model."""
        return self._searched.index().contenders(message, self.search(message, k)) if self._searched.tools else []

    def need(self, message: str) -> float | None:
        """A score for how much the message calls for one of these tools. None without the embedder."""
        return self._searched.index().need(message) if self._searched.tools else None

    def best_fit(self, message: str) -> float:
        """How far the best tool for any part of the message stands above an unrelated one, in log-odds."""
        return self._searched.index().best_fit(message) if self._searched.tools else 0.0

    def open_parts(self, message: str, used: Sequence[str], loosely: bool = False) -> list[tuple[str, ChatTool]]:
        """The parts of a message that ask for a tool other than those named, each with its tool."""
        if all(name in used for name in self._searched.tools):
            return []
        return self._searched.index().open_parts(message, used, loosely)

    def prepare_search(self, stop: StopToken) -> None:
        """Do the first search's work now, where it can be stopped: new tools have to be embedded."""
        if self._searched.tools:
            self._searched.index().prepare(stop)

    def __iter__(self) -> Iterator[ChatTool]:
        return iter(self._tools.values())

    def __len__(self) -> int:
        return len(self._tools)

    def __contains__(self, tool: object) -> bool:
        """Takes a name or a tool."""
        return self.get(tool.name) is tool if isinstance(tool, ChatTool) else tool in self._tools

    def __repr__(self) -> str:
        return f"ChatToolKit([{', '.join(self._tools)}])"
