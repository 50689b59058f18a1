"""Every toolkit that the user has, and what they chose for each tool."""

from __future__ import annotations

import logging
import math
import threading
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from engine.errors import ChainringError
from toolkits.bundled import builtin_settings
from toolkits.choices import Choice, editing_choices, read_choices
from toolkits.roster import Roster
from toolkits.scripts.environment import checked_python
from toolkits.scripts.provider import script_key
from toolkits.scripts.sources import checked_path
from toolkits.servers.config import ServerConfig, server_key
from toolkits.servers.stash import forget_secrets, stash_secrets
from toolkits.views import Kind, Permission, State, ToolkitView

if TYPE_CHECKING:
    from engine.tools.toolkit import ChatToolKit
    from toolkits.settings import ToolkitSettings

PATIENCE = 30  # seconds for which a toolkit that is still loading may hold up a message


class ToolRegistry:
    """Safe on any thread. `load`, `enabled`, `close` and whatever touches the keyring may block; the rest is quick.

    `extra` holds --tools values, which are on for this run. With `only`, nothing else is offered, and one that
    cannot be used is an error.
    """

    def __init__(self, extra: Sequence[str] = (), only: bool = False) -> None:
        self._roster = Roster(extra, only, self._announce)
        self._unchecked = only
        self._subscribers: list[Callable[[], object]] = []
        self._lock = threading.Lock()
        self._enabled: ChatToolKit | None = None

    def load(self) -> None:
        """Load the toolkits that are on, and wait for them. Subscribers hear of each as it arrives."""
        self._roster.sync()
        self._roster.wait(math.inf)
        if self._unchecked:
            for view in self.toolkits():
                if trouble := _trouble(view):
                    raise ChainringError(f"Cannot use {view.source}. {trouble}")
                if view.error:
                    logging.getLogger(__name__).warning("Part of %s is left out. %s", view.source, view.error)
            self._unchecked = False

    def close(self) -> None:
        self._roster.close()

    # What the loop asks

    def enabled(self) -> ChatToolKit:
        from engine.tools.toolkit import ChatToolKit

        if self._unchecked:
            self.load()
        self._roster.sync()
        self._roster.wait(PATIENCE)
        tools = [view.tool for _, view in self._roster.snapshot.offered.values() if view.tool]
        with self._lock:
            if self._enabled is None or list(self._enabled) != tools:
                self._enabled = ChatToolKit(tools)
            return self._enabled

    def pinned(self) -> Collection[str]:
        return [name for name, (_, view) in self._roster.snapshot.offered.items() if view.pinned]

    def always_allowed(self, name: str) -> bool:
        found = self._roster.snapshot.offered.get(name)
        return found is not None and found[1].always_allowed

    def always_asks(self, name: str) -> bool:
        found = self._roster.snapshot.offered.get(name)
        return found is not None and found[1].permission is Permission.ASK

    # What the window shows

    def toolkits(self) -> tuple[ToolkitView, ...]:
        """Empty until `load` has begun."""
        return self._roster.snapshot.toolkits

    def toolkit(self, key: str) -> ToolkitView | None:
        return next((view for view in self.toolkits() if view.key == key), None)

    def subscribe(self, callback: Callable[[], object]) -> Callable[[], None]:
        """Call back after every change, on any thread. Returns a function that unsubscribes."""
        self._subscribers.append(callback)

        def unsubscribe() -> None:
            with suppress(ValueError):
                self._subscribers.remove(callback)

        return unsubscribe

    def settings_class(self, key: str) -> type[ToolkitSettings] | None:
        """Imports the toolkit. Call `refresh` after saving its settings."""
        view = self.toolkit(key)
        return builtin_settings(view.source) if view and view.kind is Kind.BUILTIN else None

    # What the user changes

    def refresh(self) -> None:
        """Read the app's and the toolkits' settings again."""
        self._roster.sync(reload=lambda loader: loader.contents.has_settings)

    def reload(self, key: str) -> None:
        self._roster.sync(reload=lambda loader: loader.provider.key == key)

    def set_toolkit_on(self, key: str, on: bool) -> None:
        with self._editing(key) as choice:
            choice.on = on
            self._roster.switch_extra(key, on)

    def set_tool_on(self, key: str, tool_name: str, on: bool) -> None:
        with self._editing(key) as choice:
            choice.tools_off = _toggled(choice.tools_off, tool_name, not on)

    def set_pinned(self, key: str, tool_name: str, pinned: bool) -> None:
        with self._editing(key) as choice:
            choice.pinned = _toggled(choice.pinned, tool_name, pinned)

    def set_permission(self, key: str, tool_name: str, permission: Permission) -> None:
        with self._editing(key) as choice:
            choice.allowed = _toggled(choice.allowed, tool_name, permission is Permission.ALLOW)
            choice.doubted = _toggled(choice.doubted, tool_name, permission is Permission.ASK)

    def set_always_allowed(self, tool_name: str, allowed: bool) -> None:
        """For the tool that is offered under this name."""
        if tool_name not in self._roster.snapshot.offered:
            raise ChainringError(f"{tool_name} is not on offer now. Switch it on, then allow it.")
        key = self._roster.snapshot.offered[tool_name][0]
        self.set_permission(key, tool_name, Permission.ALLOW if allowed else Permission.DECLARED)

    def add_path(
        self, path: Path | str, allowed: Iterable[str] = (), python: str = "", doubted: Iterable[str] = ()
    ) -> str:
        """Add a file or folder once the user has agreed to what `inspect_path` found. Returns its key."""
        path, python = checked_path(path), checked_python(python)
        key = script_key(path)
        with self._editing(key) as choice:
            choice.on, choice.path, choice.python = True, str(path), python
            choice.allowed, choice.doubted = sorted(allowed), sorted(doubted)
            self._roster.switch_extra(key, True)
        return key

    def set_environment(self, key: str, python: str) -> None:
        """Run a script with this interpreter or environment folder. Empty means its inline metadata decides."""
        python = checked_python(python)
        with self._editing(key) as choice:
            choice.python = python

    def add_server(self, config: ServerConfig) -> str:
        """Add an MCP server, or replace the one of that name. Returns its key."""
        key, entry = server_key(config.name), stash_secrets(config.checked()).entry()
        with self._editing(key) as choice:
            earlier = choice.server
            if entry != earlier:
                choice.allowed = []  # it may be another program now
            choice.on, choice.server = not config.disabled, entry
        forget_secrets(config.name, earlier, keep=entry)
        if entry == earlier:
            self.reload(key)  # a secret may have changed
        return key

    def server_config(self, key: str) -> ServerConfig | None:
        """For an edit form. Secrets appear as placeholders, which `add_server` accepts back."""
        entry = read_choices().get(key, Choice()).server
        return ServerConfig.from_entry(key.partition(":")[2], entry) if entry else None

    def remove(self, key: str) -> None:
        """Forget a script or a server, with its permissions and secrets. The user's files stay."""
        with editing_choices() as choices:
            removed = choices.pop(key, Choice())
        self._roster.drop_extra(key)
        self._roster.sync()
        forget_secrets(key.partition(":")[2], removed.server, keep={})

    @contextmanager
    def _editing(self, key: str) -> Iterator[Choice]:
        with editing_choices() as choices:
            yield choices.setdefault(key, Choice())
        self._roster.sync()

    def _announce(self) -> None:
        for callback in tuple(self._subscribers):
            callback()


def _toggled(names: list[str], name: str, present: bool) -> list[str]:
    return sorted({*names, name} if present else set(names) - {name})


def _trouble(view: ToolkitView) -> str:
    if view.state is State.OFFLINE:
        return "It needs the network, and Chainring is offline. Switch Offline off."
    return view.needs or (str(view.error) if view.error and (view.state is State.FAILED or _clashes(view)) else "")


def _clashes(view: ToolkitView) -> bool:
    return view.error is not None and any(tool.note == view.error.message for tool in view.tools)
