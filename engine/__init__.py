"""Chainring's engine: a local model that calls plain Python functions."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from engine.api import ChainEngine
    from engine.errors import ChainringError
    from engine.tools.tool import ChatTool
    from engine.tools.toolkit import ChatToolKit

__all__ = ["ChainEngine", "ChainringError", "ChatTool", "ChatToolKit"]

# Loaded on first use, so that the window and the worker processes start without the whole engine.
_MODULES = {
    "ChainEngine": "engine.api",
    "ChainringError": "engine.errors",
    "ChatTool": "engine.tools.tool",
    "ChatToolKit": "engine.tools.toolkit",
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'engine' has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)
