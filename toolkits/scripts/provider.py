"""A toolkit made of the user's file or folder."""

from __future__ import annotations

import threading
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from engine.errors import ArgumentError, ChainringError, CutOff, ToolError
from engine.stop import StopToken, current_stop
from toolkits.provider import Contents, LoadError, Provider
from toolkits.scripts.environment import worker_command
from toolkits.scripts.inspection import inspect_sources
from toolkits.scripts.metadata import ScriptMetadata
from toolkits.scripts.process import Message, WorkerEnded, WorkerProcess
from toolkits.scripts.sources import Sources, Stamp, checked_path, entry_files, stamp
from toolkits.views import Kind, Problem

if TYPE_CHECKING:
    from engine.tools.tool import ChatTool

IMPORT_TIMEOUT = 120
CALL_TIMEOUT = 120  # unless the docstring declares another


def script_key(path: Path) -> str:
    return f"{Kind.SCRIPT}:{path}"


class ScriptProvider(Provider):
    kind = Kind.SCRIPT

    def __init__(self, path: Path, python: str) -> None:
        self.key, self.name, self.source = script_key(path), path.stem, str(path)
        self._path, self._python = path, python
        self._entries: list[Path] = []
        self._stamps: dict[Path, Stamp] = {}
        self._metadata: tuple[ScriptMetadata, ...] = ()
        self._command: list[str] = []
        self._workers: list[WorkerProcess] = []  # the last takes new calls; the others are finishing theirs
        self._starting = threading.Lock()

    @property
    def _root(self) -> Path:
        return self._path if self._path.is_dir() else self._path.parent

    def outline(self) -> Contents:
        sources = Sources(self._root)
        self._entries = entry_files(self._path)
        self._stamps = sources.stamps = {file: stamp(file) for file in self._entries}
        found = inspect_sources(checked_path(self._path), sources)
        self._metadata = found.metadata
        return Contents(
            found.title, found.description, found.functions, problem=found.problem, needs_network=found.needs_network
        )

    def outdated(self) -> bool:
        return entry_files(self._path) != self._entries or any(
            stamp(f) != was for f, was in self._stamps.copy().items()
        )

    def load(self, outline: Contents, stop: StopToken) -> Contents:
        # A syntax error in the outline is left to the worker, whose Python may be newer than ours.
        command = worker_command(self._root, self._python, self._metadata, stop)
        with self._starting:
            self._command = command
            loaded = self._start(command, stop)
        problems = [Problem(**problem | {"file": Path(problem["file"])}) for problem in loaded["problems"]]
        tools = tuple(self._tool(described, outline.title) for described in loaded["tools"])
        if not tools:
            self._workers[-1].retire()
            problems.append(Problem(f"{self._path.name} has no public functions. Add one and save it.", self._path))
        others = "\n".join(problem.summary for problem in problems[1 : None if tools else -1])
        problem = replace(problems[0], details=f"{problems[0].details}\n{others}".strip()) if problems else None
        return replace(outline, tools=tools, problem=problem)

    def close(self) -> None:
        self._command = []
        self._close_workers()  # also ends an import that holds the lock
        with self._starting:
            self._close_workers()

    def _close_workers(self) -> None:
        for worker in self._workers:
            worker.close()

    def _start(self, command: list[str], stop: StopToken) -> Message:
        for earlier in self._workers:
            earlier.retire()
        worker = WorkerProcess(command)
        self._workers = [*(earlier for earlier in self._workers if not earlier.ended), worker]
        try:
            return worker.request({"files": list(map(str, self._entries))}, IMPORT_TIMEOUT, stop)
        except TimeoutError:
            message = f"Importing it took over {IMPORT_TIMEOUT} seconds. Move slow work into its functions."
            raise LoadError(Problem(message, self._path)) from None
        except WorkerEnded as ended:
            message = f"Python {ended} while importing it. Check the code that runs at import."
            raise LoadError(Problem(message, self._path, details=ended.output)) from None

    def _tool(self, described: Message, title: str) -> ChatTool:
        from engine.tools.tool import ChatTool

        details = {key: described[key] for key in ("effect", "return_type", "returns", "timeout", "literals")}
        call = partial(self._call, described["name"], described["timeout"] or CALL_TIMEOUT)
        return ChatTool.from_schema(described, call, source=title, **details)

    def _call(self, name: str, timeout: float, /, **arguments: Any) -> Any:
        stop = current_stop()
        try:
            reply = self._worker(stop).request({"tool": name, "arguments": arguments}, timeout, stop)
        except TimeoutError:
            raise CutOff(f"{name} was stopped after {timeout:g} seconds. Its :timeout: can allow more.") from None
        except WorkerEnded as ended:
            raise CutOff(f"The process running {name} {ended}.\n{ended.output[-600:]}".strip()) from None
        except ChainringError as error:
            raise ToolError(f"{name} could not be started again. {error}") from error
        if "error" in reply:
            raise (ArgumentError if reply["refused"] else ToolError)(reply["error"])
        return reply["result"]

    def _worker(self, stop: StopToken) -> WorkerProcess:
        while not self._starting.acquire(timeout=0.1):
            stop.raise_if_stopped()
        try:
            if not (command := self._command):
                raise ToolError(f"The toolkit {self.name} is switched off.")
            if not (self._workers and self._workers[-1].usable):
                self._start(command, stop)
            return self._workers[-1]
        finally:
            self._starting.release()
