"""Wires the parts together for the window and the command line. No Qt here."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from engine.settings import DEFAULT_MODEL, load_settings
from engine.store.chats import ChatStore

if TYPE_CHECKING:
    from engine.conversation import Conversation
    from engine.events import Event
    from engine.stop import StopToken
    from toolkits.registry import ToolRegistry


class Workspace:
    def __init__(self, tools: ToolRegistry) -> None:
        self.store = ChatStore()
        self.tools = tools

    def run(self, conversation: Conversation, stop: StopToken, model: str | None = None) -> Iterator[Event]:
        """Take the conversation's last turn as far as it goes. Blocks, so the window calls it on a thread."""
        from engine.backends.scheduler import shared_model
        from engine.chain import Chain

        settings = load_settings()
        chain = Chain(shared_model(model or settings.model or DEFAULT_MODEL, settings), self.tools, settings)
        return chain.run(conversation, stop)

    def close(self) -> None:
        self.tools.close()
        self.store.close()
