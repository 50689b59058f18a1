"""Finds out what a server really does with an opening, a schema and a request for odds."""

from typing import Any

from engine.backends.base import Backend, GenerationError, Message, ModelInfo, Piece, Request
from engine.backends.ollama_server import OllamaRefusal
from engine.stop import StopToken

COUNT = (Message("user", "Count from 1 to 9."),)


def probe(backend: Backend, info: ModelInfo, stop: StopToken) -> dict[str, Any]:
    def generate(request: Request) -> list[Piece]:
        return [piece for piece in backend.generate(request, stop) if isinstance(piece, Piece)]

    def pieces(request: Request) -> list[Piece]:
        for _ in range(2):
            try:
                return generate(request)
            except (OllamaRefusal, GenerationError):
                # Findings are kept, so a server that is only busy or down must raise here instead.
                generate(Request(COUNT, max_tokens=1))
        return []

    def text(request: Request) -> str:
        return "".join(piece.text for piece in pieces(request)).strip()

    if info.native:  # an opening or a schema would get in the way of the server's parser
        return {"can_open": False, "can_constrain": False, "can_weigh": False}
    return {
        "can_open": text(Request(COUNT, opening="1, 2, 3, 4,", max_tokens=3)).startswith("5"),
        "can_constrain": text(Request(COUNT, schema={"enum": ["fig"]}, max_tokens=4)).startswith('"f'),
        "can_weigh": any(piece.odds for piece in pieces(Request(COUNT, max_tokens=1, weigh=True))),
    }
