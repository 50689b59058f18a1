"""A set of tools, each with a name of its own."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from engine.errors import ToolDefinitionError
from engine.tools.tool import ChatTool

ToolLike = ChatTool | Callable[..., Any]


class ChatToolKit:
    def __init__(self, tools: Iterable[ToolLike] = ()) -> None:
        self._tools: dict[str, ChatTool] = {}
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

    def __iter__(self) -> Iterator[ChatTool]:
        return iter(self._tools.values())

    def __len__(self) -> int:
        return len(self._tools)

    def __contains__(self, tool: object) -> bool:
        """Takes a name or a tool."""
        return self.get(tool.name) is tool if isinstance(tool, ChatTool) else tool in self._tools

    def __repr__(self) -> str:
        return f"ChatToolKit([{', '.join(self._tools)}])"
