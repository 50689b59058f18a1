"""Prints the tokens a second of one reply: painted in the real window, and straight from the backend."""

import json
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from statistics import median

from benchmarks.window.probes import Untitled, ask, open_window, pause
from engine import events
from engine.backends.base import Backend, ModelInfo, Output, Piece, Request
from engine.backends.llama.process import LlamaBackend
from engine.backends.ollama.backend import OllamaBackend
from engine.backends.scheduler import Scheduler
from engine.chain import Chain
from engine.models.locate import gguf_path
from engine.settings import Settings
from engine.stop import StopToken
from engine.tools.source import FixedTools
from engine.tools.toolkit import ChatToolKit
from toolkits.registry import ToolRegistry

MESSAGE = "Write a long guide to looking after a bicycle, with a numbered list."
ROUNDS = 3
SETTINGS = Settings(temperature=0)


@dataclass
class Metered:
    """A backend that ends each reply at the same length, and notes when its first token came."""

    backend: Backend
    limit: int
    request: Request | None = None
    began: float = 0
    tokens: int = 0

    def is_loaded(self) -> bool:
        return self.backend.is_loaded()

    def load(self, stop: StopToken) -> ModelInfo:
        return self.backend.load(stop)

    def unload(self) -> None:
        self.backend.unload()

    def generate(self, request: Request, stop: StopToken) -> Iterator[Output]:
        self.request, self.began, self.tokens = request, 0, 0
        for item in self.backend.generate(replace(request, max_tokens=self.limit), stop):
            if isinstance(item, Piece):
                self.tokens += item.tokens if self.began else 0
                self.began = self.began or time.perf_counter()
            yield item

    def pace(self) -> float:
        return self.tokens / (time.perf_counter() - self.began)


def main(model: str, tokens: str) -> None:
    class OneModel(Untitled):
        def chain(self, model: str | None = None, assistant: str = "") -> Chain:
            return chain

    def note_end(chat_id: str, event: events.Event) -> None:
        if isinstance(event, events.ResponseEnded):
            window.repaint()
            shown.append(metered.pace())

    path = gguf_path(model)
    metered = Metered(LlamaBackend(path, SETTINGS.context_length) if path else OllamaBackend(model, SETTINGS), 8)
    chain = Chain(Scheduler(model, metered), FixedTools(ChatToolKit()), SETTINGS)
    shown, bare = list[float](), list[float]()
    with open_window(OneModel(ToolRegistry())) as window:
        ask(window, MESSAGE)  # loads the model, and imports what drawing a reply needs
        if not metered.request:
            sys.exit(window.chat.transcript.turns[-1].error)
        metered.limit = int(tokens)
        window.replies.progressed.connect(note_end)
        for _ in range(ROUNDS):
            window.chat.new_chat()
            pause(100)
            ask(window, MESSAGE)
            list(metered.generate(metered.request, StopToken()))  # the window stands still meanwhile
            bare.append(metered.pace())
    metered.unload()
    print(json.dumps([median(shown), median(bare)]))


if __name__ == "__main__":
    main(*sys.argv[1:])
