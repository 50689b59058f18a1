"""Wires the parts together for the window and the command line. No Qt here."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from engine.errors import ChainringError
from engine.events import Event, Failed
from engine.settings import DEFAULT_MODEL, load_settings
from engine.store.chats import ChatStore
from engine.turn import TurnState

if TYPE_CHECKING:
    from engine.chain import Chain
    from engine.conversation import Conversation
    from engine.stop import StopToken
    from toolkits.registry import ToolRegistry


class Workspace:
    def __init__(self, tools: ToolRegistry) -> None:
        self.store = ChatStore()
        self.tools = tools

    def chain(self, model: str | None = None) -> Chain:
        from engine.backends.scheduler import shared_model
        from engine.chain import Chain

        settings = load_settings()
        scheduler = shared_model(model or settings.model or DEFAULT_MODEL, settings)
        return Chain(scheduler, self.tools, settings)

    def run(self, conversation: Conversation, stop: StopToken) -> Iterator[Event]:
        """Take the conversation's last turn as far as it goes. Blocks, so the window calls it on a thread."""
        from engine.backends.scheduler import unload_idle_models

        try:
            chain = self.chain()
        except ChainringError as error:
            conversation.last.state, conversation.last.error = TurnState.FAILED, str(error)
            conversation.save()
            yield Failed(str(error), conversation.last)
            return
        unload_idle_models(keep=chain.model)
        yield from chain.run(conversation, stop)

    def close(self) -> None:
        self.tools.close()
        self.store.close()
