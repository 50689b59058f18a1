"""Named assistants: instructions, tools, a model and its settings, kept as TOML files."""

from engine.assistants.assistant import GENERAL, Assistant
from engine.assistants.library import AssistantLibrary

__all__ = ["GENERAL", "Assistant", "AssistantLibrary"]
