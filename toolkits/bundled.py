"""The built-in toolkits. They run in this process, and are imported only once they are on."""

from __future__ import annotations

from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from engine.stop import StopToken
from toolkits.provider import Contents, Provider
from toolkits.scripts.inspection import inspect_module
from toolkits.views import Kind

if TYPE_CHECKING:
    from engine.tools.tool import ChatTool
    from toolkits.settings import ToolkitSettings

PACKAGE = "toolkits.builtin"
FOLDER = Path(__file__).with_name("builtin")


def builtin_names() -> list[str]:
    names = [path.stem for path in FOLDER.glob("*.py")] + [path.parent.name for path in FOLDER.glob("*/__init__.py")]
    return sorted(name for name in names if not name.startswith("_"))


def builtin_key(name: str) -> str:
    return f"{Kind.BUILTIN}:{name}"


def builtin_settings(name: str) -> type[ToolkitSettings] | None:
    return getattr(import_module(f"{PACKAGE}.{name}"), "Settings", None)


class BuiltinProvider(Provider):
    kind = Kind.BUILTIN

    def __init__(self, name: str) -> None:
        self.key, self.name, self.source = builtin_key(name), name.capitalize(), name
        self._tools: tuple[ChatTool, ...] = ()

    def outline(self) -> Contents:
        return inspect_module(FOLDER / self.source, f"{PACKAGE}.{self.source}")

    def load(self, outline: Contents, stop: StopToken) -> Contents:
        from toolkits.scripts.members import describe, public_functions

        module = import_module(f"{PACKAGE}.{self.source}")
        self._tools = self._tools or tuple(
            describe(name, function, outline.title).tool
            for name, function in public_functions(module, module.__name__).items()
        )
        settings = builtin_settings(self.source)
        return replace(outline, tools=self._tools, needs=settings.load().missing() if settings else "")
