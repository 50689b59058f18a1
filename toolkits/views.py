"""Snapshots of the toolkits, safe to keep and to pass between threads."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING

from engine.tools.effect import Effect

if TYPE_CHECKING:
    from engine.tools.tool import ChatTool


class Kind(StrEnum):
    BUILTIN = "builtin"
    SCRIPT = "script"  # the user's file or folder
    SERVER = "server"  # MCP


class State(StrEnum):
    OFF = "off"
    LOADING = "loading"
    READY = "ready"
    NEEDS_SETUP = "needs setup"
    OFFLINE = "offline"
    FAILED = "failed"


class Permission(StrEnum):
    ASK = "ask"  # before every call
    DECLARED = "declared"  # the rules for the effect that it declares; not for a tool that may change things
    ALLOW = "allow"


@dataclass(frozen=True)
class Problem:
    message: str
    file: Path | None = None
    line: int | None = None
    details: str = ""  # a traceback of the user's code, or what a process wrote to stderr

    @property
    def summary(self) -> str:
        place = f"{self.file.name}, line {self.line}: " if self.file and self.line else ""
        return place + self.message

    def __str__(self) -> str:
        return f"{self.summary}\n{self.details}".strip()


@dataclass(frozen=True)
class ToolView:
    name: str
    description: str
    effect: Effect  # as declared
    on: bool  # its own switch
    offered: bool  # whether the model can call it now
    permission: Permission
    pinned: bool
    note: str  # why it is on yet not offered, or what its server claims about it
    tool: ChatTool | None  # None until its toolkit is loaded

    @property
    def always_allowed(self) -> bool:
        return self.permission is Permission.ALLOW


@dataclass(frozen=True)
class ToolkitView:
    key: str
    title: str
    description: str
    kind: Kind
    source: str  # a built-in's name, a path, a command or an address
    on: bool
    state: State
    error: Problem | None  # a toolkit that is ready may have one too, about some of its tools
    needs: str  # what is missing, while the state is NEEDS_SETUP
    tools: tuple[ToolView, ...]
    has_settings: bool
    removable: bool
    python: str  # the environment chosen for a script, if any
