"""The tool panel's lines, worked out from the registry's snapshot."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

from toolkits.views import Permission, State, ToolkitView, ToolView

LONGEST_CAUSE = 100
_STATES = {
    State.LOADING: "loading…",
    State.NEEDS_SETUP: "needs setup",
    State.OFFLINE: "off while offline",
    State.FAILED: "failed",
}
_MARKS = {Permission.ASK: "asks", Permission.ALLOW: "allowed"}


@dataclass(frozen=True, eq=False)
class ToolkitRow:
    toolkit: ToolkitView
    is_open: bool

    @property
    def key(self) -> tuple[str, ...]:
        return (self.toolkit.key,)

    @property
    def on(self) -> bool:
        return self.toolkit.on and self.toolkit.state is not State.OFFLINE

    @property
    def aside(self) -> str:
        tools = self.toolkit.tools
        on = sum(tool.on for tool in tools)
        return _STATES.get(self.toolkit.state) or (f"{on} of {len(tools)}" if on < len(tools) else str(on or ""))

    @property
    def label(self) -> str:
        return f"{self.toolkit.title} {self.aside}"

    @property
    def explanation(self) -> str:
        return self.toolkit.description


@dataclass(frozen=True, eq=False)
class ToolRow:
    toolkit: ToolkitView
    tool: ToolView

    @property
    def key(self) -> tuple[str, ...]:
        return self.toolkit.key, self.tool.name

    @property
    def on(self) -> bool:
        return self.tool.on

    @property
    def mark(self) -> str:
        return _MARKS.get(self.tool.permission, "")

    @property
    def summary(self) -> str:
        """What it does, unless something holds it back."""
        held_back = self.toolkit.state is State.READY and self.on and not self.tool.offered
        return (self.tool.note if held_back else self.tool.description).partition("\n")[0]

    @property
    def label(self) -> str:
        return ", ".join(filter(None, (self.tool.name, self.mark, "pinned" if self.tool.pinned else "")))

    @property
    def explanation(self) -> str:
        return "\n\n".join(filter(None, (self.tool.name, self.tool.description, self.tool.note)))


@dataclass(frozen=True, eq=False)
class ProblemRow:
    toolkit: ToolkitView
    label: str
    explanation: str

    @property
    def key(self) -> tuple[str, ...]:
        return self.toolkit.key, "", self.label


Row = ToolkitRow | ToolRow | ProblemRow


def own_first(toolkits: Iterable[ToolkitView]) -> list[ToolkitView]:
    return sorted(toolkits, key=lambda toolkit: not toolkit.removable)


def panel_rows(toolkits: Iterable[ToolkitView], unfolded: Collection[str], query: str) -> Iterator[Row]:
    """While there is a query, every toolkit with a match is open."""
    words = query.casefold().split()
    for toolkit in toolkits:
        tools = [tool for tool in toolkit.tools if _matches(words, toolkit.title, tool.name, tool.description)]
        if not tools and not _matches(words, toolkit.title):
            continue
        is_open = bool(words) or toolkit.key in unfolded
        yield ToolkitRow(toolkit, is_open)
        if toolkit.error:
            yield ProblemRow(toolkit, _pointer(toolkit.error.summary), str(toolkit.error))
        elif toolkit.state is State.NEEDS_SETUP:
            yield ProblemRow(toolkit, _pointer(toolkit.needs), toolkit.needs)
        if is_open:
            yield from (ToolRow(toolkit, tool) for tool in tools)


def _pointer(trouble: str) -> str:
    """The cause alone. The toolkit's page has the rest."""
    cause = trouble.partition(". ")[0].rstrip(".")
    return f"{cause[:LONGEST_CAUSE]}{'…' if len(cause) > LONGEST_CAUSE else '.'} Open"


def _matches(words: list[str], *texts: str) -> bool:
    text = " ".join(texts).casefold() if words else ""
    return all(word in text for word in words)
