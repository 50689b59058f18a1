"""The tools that are ready now, for code on the window's thread, where `ToolRegistry.enabled` could block."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from engine.tools.tool import ChatTool
    from toolkits.registry import ToolRegistry


def offered_tools(registry: ToolRegistry) -> dict[str, ChatTool]:
    views = (view for toolkit in registry.toolkits() for view in toolkit.tools)
    return {view.name: view.tool for view in views if view.offered and view.tool}
