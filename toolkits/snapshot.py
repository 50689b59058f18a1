"""From what is loaded and what the user chose, works out what the model is offered."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from engine.tools.effect import Effect
from toolkits.choices import Choice
from toolkits.loader import Loader
from toolkits.provider import FunctionOutline
from toolkits.views import Kind, Permission, Problem, State, ToolkitView, ToolView

if TYPE_CHECKING:
    from engine.tools.tool import ChatTool

# Of two tools with one name, the user's own is offered, and a server's never displaces ours.
_PRECEDENCE = (Kind.SCRIPT, Kind.BUILTIN, Kind.SERVER)


@dataclass(frozen=True)
class Snapshot:
    toolkits: tuple[ToolkitView, ...] = ()
    offered: dict[str, tuple[str, ToolView]] = field(default_factory=dict)  # by name, with the toolkit's key


def take_snapshot(loaders: Mapping[str, Loader], choices: Mapping[str, Choice], offline: bool) -> Snapshot:
    views: dict[str, ToolkitView] = {}
    offered: dict[str, tuple[str, ToolView]] = {}
    owners: dict[str, str] = {}
    for key in sorted(loaders, key=lambda key: _PRECEDENCE.index(loaders[key].provider.kind)):
        views[key] = _view(loaders[key], choices[key], offline, owners)
        offered |= {tool.name: (key, tool) for tool in views[key].tools if tool.offered}
    return Snapshot(tuple(views[key] for key in loaders), offered)


def _view(loader: Loader, choice: Choice, offline: bool, owners: dict[str, str]) -> ToolkitView:
    busy = loader.busy  # read first: the contents are in place before it turns false
    provider, contents = loader.provider, loader.contents
    if offline and (contents.needs_network or provider.remote):
        state = State.OFFLINE
    elif not choice.on:
        state = State.OFF
    elif busy:
        state = State.LOADING
    elif contents.needs:
        state = State.NEEDS_SETUP
    else:
        state = State.FAILED if contents.problem and not contents.tools else State.READY

    off, allowed, doubted, pinned = map(set, (choice.tools_off, choice.allowed, choice.doubted, choice.pinned))
    clashes: list[Problem] = []

    def tool_view(item: ChatTool | FunctionOutline) -> ToolView:
        tool = None if isinstance(item, FunctionOutline) else item
        name, obstacle = item.name, ""
        wanted = state is State.READY and name not in off and tool is not None
        if offline and item.effect is Effect.NETWORK:
            obstacle = "Off while Chainring is offline."
        elif wanted and name in owners:
            obstacle = (
                f"Two tools are named {name}: one in {owners[name]} and one in {contents.title}. "
                "Only the first is offered. Switch off the one that you do not need."
            )
            clashes.append(Problem(obstacle))
        elif wanted:
            owners[name] = contents.title
        asks = item.effect.may_change or name in doubted
        permission = Permission.ALLOW if name in allowed else Permission.ASK if asks else Permission.DECLARED
        return ToolView(
            name=name,
            description=item.description,
            effect=item.effect,
            on=name not in off,
            offered=wanted and not obstacle,
            permission=permission,
            pinned=name in pinned,
            note=obstacle or contents.hints.get(name, ""),
            tool=tool,
        )

    tools = tuple(map(tool_view, contents.tools or contents.functions))
    return ToolkitView(
        key=provider.key,
        title=contents.title,
        description=contents.description,
        kind=provider.kind,
        source=provider.source,
        on=choice.on,
        state=state,
        error=contents.problem or next(iter(clashes), None),
        needs=contents.needs,
        tools=tools,
        has_settings=contents.has_settings,
        removable=provider.kind is not Kind.BUILTIN,
        python=choice.python,
    )
