"""Finds out what a server really does with an opening, a schema and a request for odds."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from engine.backends.base import Backend, GenerationError, Message, ModelInfo, Piece, Request
from engine.backends.http_server import ServerRefusal
from engine.errors import ChainringError
from engine.jsonfile import editing_json, read_json
from engine.paths import home
from engine.stop import StopToken

COUNT = (Message("user", "Count from 1 to 9."),)


def with_findings(info: ModelInfo, find: Callable[[], dict[str, Any]]) -> ModelInfo:
    """What is slow to find out is found once for each server version and model."""
    path = home() / "probes.json"
    findings: dict[str, Any] | None = None
    with suppress(ChainringError):  # only a cache: a damaged file or a full disk costs a probe
        findings = read_json(path).get(info.fingerprint)
    if findings is None:
        findings = find()
        with suppress(ChainringError), editing_json(path) as known:
            known[info.fingerprint] = findings
    found = replace(info, **findings)
    return replace(found, special_tokens=tuple(found.special_tokens))


def probe(backend: Backend, info: ModelInfo, stop: StopToken) -> dict[str, Any]:
    def text(request: Request) -> str:
        return "".join(piece.text for piece in attempt(backend, request, stop) or ()).strip()

    if info.native:  # an opening or a schema would get in the way of the server's parser
        return {"can_open": False, "can_constrain": False, "can_weigh": False}
    can_open = text(Request(COUNT, opening="1, 2, 3, 4,", max_tokens=3)).startswith("5")
    # A call needs both at once, and a server may take only one at a time.
    held = Request(COUNT, "Fruit:" if can_open else "", schema={"enum": ["fig"]}, max_tokens=4)
    weighed = Request(COUNT, max_tokens=1, weigh=True)
    return {
        "can_open": can_open,
        "can_constrain": text(held).startswith('"f'),
        "can_weigh": any(piece.odds for piece in attempt(backend, weighed, stop) or ()),
    }


def attempt(backend: Backend, request: Request, stop: StopToken) -> list[Piece] | None:
    """None if the server takes other requests and not this one."""
    for _ in range(2):
        try:
            return [piece for piece in backend.generate(request, stop) if isinstance(piece, Piece)]
        except (ServerRefusal, GenerationError):
            # Findings are kept, so a server that is only busy or down must raise here instead.
            list(backend.generate(Request(COUNT, max_tokens=1), stop))
    return None
