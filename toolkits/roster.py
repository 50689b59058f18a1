"""Keeps the loaded toolkits in step with the user's choices, their files and the offline switch."""

import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from engine.errors import ChainringError
from engine.settings import load_settings
from engine.stop import current_stop
from toolkits.bundled import BuiltinProvider, builtin_key, builtin_names
from toolkits.choices import Choice, read_choices
from toolkits.loader import Loader
from toolkits.provider import Provider
from toolkits.scripts.provider import ScriptProvider, script_key
from toolkits.scripts.sources import checked_path
from toolkits.servers.provider import ServerProvider
from toolkits.snapshot import Snapshot, take_snapshot

WATCH_INTERVAL = 0.5


class Roster:
    def __init__(self, extra: Sequence[str], only: bool, on_change: Callable[[], None]) -> None:
        self.snapshot = Snapshot()
        self._extra = dict(map(_resolve, extra))  # key to path. These are on for this run, whatever is saved.
        self._only = only
        self._on_change = on_change
        self._lock = threading.RLock()
        self._changed = threading.Condition(self._lock)
        self._loaders: dict[str, Loader] = {}
        self._ending: list[Loader] = []
        self._choices: dict[str, Choice] = {}
        self._switched_off: set[str] = set()
        self._builtins = builtin_names()
        self._offline = False
        self._closed = threading.Event()
        self._watcher = threading.Thread(target=self._watch, name="watch toolkits", daemon=True)

    def sync(self, reload: Callable[[Loader], bool] = lambda _: False) -> None:
        """Start whatever has to load or end, without waiting for it."""
        with self._lock:
            if self._closed.is_set():
                return
            choices, offline = self._wanted(), load_settings().offline
            changed = (choices, offline) != (self._choices, self._offline)
            for key in list(self._loaders):
                if key not in choices or _origin(choices[key]) != _origin(self._choices[key]):
                    self._end(key)
            self._loaders = {
                key: self._loaders.get(key) or Loader(_provider(key, choice), self._publish)
                for key, choice in choices.items()
            }
            back_online = self._offline and not offline
            self._choices, self._offline = choices, offline
            for key, loader in self._loaders.items():
                running = choices[key].on and not (offline and loader.provider.remote)
                stale = not loader.busy and (loader.provider.outdated() or (back_online and loader.contents.problem))
                if running != loader.running or stale or reload(loader):
                    loader.start(running)
                    changed = True
            if self._watcher.ident is None:
                self._watcher.start()
            if changed:
                self._take_snapshot()
        if changed:
            self._on_change()

    def switch_extra(self, key: str, on: bool) -> None:
        with self._lock:
            (self._switched_off.discard if on else self._switched_off.add)(key)

    def drop_extra(self, key: str) -> None:
        with self._lock:
            self._extra.pop(key, None)

    def wait(self, patience: float) -> None:
        """Until every load has ended or has had `patience` seconds. Stop ends the wait."""
        stop = current_stop()
        with self._lock:
            while not self._closed.is_set() and any(
                loader.busy and time.monotonic() < loader.started_at + patience for loader in self._loaders.values()
            ):
                stop.raise_if_stopped()
                self._changed.wait(0.1)
            self._take_snapshot()

    def close(self) -> None:
        with self._lock:
            self._closed.set()
            for key in list(self._loaders):
                self._end(key)
            self._take_snapshot()
        for loader in self._ending:
            loader.join()
        if self._watcher.ident is not None:
            self._watcher.join()

    def _wanted(self) -> dict[str, Choice]:
        saved = read_choices()
        choices = {} if self._only else {key: saved.get(key, Choice()) for key in map(builtin_key, self._builtins)}
        if not self._only:
            choices |= {key: choice for key, choice in saved.items() if choice.path or choice.server}
        for key, path in self._extra.items():
            choices[key] = replace(saved.get(key, Choice()), on=key not in self._switched_off, path=path)
        return choices

    def _end(self, key: str) -> None:
        loader = self._loaders.pop(key)
        loader.end()
        self._ending = [*(earlier for earlier in self._ending if earlier.alive), loader]

    def _take_snapshot(self) -> None:
        self.snapshot = take_snapshot(self._loaders, self._choices, self._offline)
        self._changed.notify_all()

    def _publish(self) -> None:
        with self._lock:
            self._take_snapshot()
        if not self._closed.is_set():
            self._on_change()

    def _watch(self) -> None:
        while not self._closed.wait(WATCH_INTERVAL):
            with suppress(ChainringError):  # a damaged settings file is reported when the tools are next used
                self.sync()


def _resolve(value: str) -> tuple[str, str]:
    names = builtin_names()
    if value.lower() in names:
        return builtin_key(value.lower()), ""
    if Path(value).name == value and not value.lower().endswith(".py") and not (value and Path(value).exists()):
        raise ChainringError(
            f"No toolkit is named {value!r}. Give a .py file, a folder, or one of: {', '.join(names)}."
        )
    path = checked_path(value)
    return script_key(path), str(path)


def _origin(choice: Choice) -> object:
    return choice.path, choice.python, choice.server


def _provider(key: str, choice: Choice) -> Provider:
    name = key.partition(":")[2]
    if choice.path:
        return ScriptProvider(Path(choice.path), choice.python)
    return ServerProvider(name, choice.server) if choice.server else BuiltinProvider(name)
