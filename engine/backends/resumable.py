"""A background generation, which live work may interrupt any number of times."""

from collections.abc import Iterator
from dataclasses import replace

from engine.backends.base import Backend, Ending, ModelInfo, Output, Piece, PromptTooLong, Reading, Request
from engine.stop import StopToken


class Resumable:
    """Gives out only what will never be written again.

    Prose goes on from what was given out. A schema, a server's call parser and thinking cannot be entered
    halfway, so their output is held back until it is whole.
    """

    def __init__(self, backend: Backend, request: Request, info: ModelInfo | None) -> None:
        self._backend, self._rest = backend, request
        self._can_continue = bool(info and info.can_open and not info.native) and request.schema is None
        self._context_length = info.context_length if info else 0
        self._has_begun = self._has_ended = False

    def attempt(self, stop: StopToken) -> Iterator[Output]:
        try:
            if not self._has_ended:
                yield from self._go_on(stop)
        except PromptTooLong:
            if not self._has_begun:
                raise
            yield Ending(True, self._context_length)  # the reply itself has filled the context

    def _go_on(self, stop: StopToken) -> Iterator[Output]:
        held: list[Piece] = []
        for output in self._backend.generate(self._rest, stop):
            if stop.stopped:
                continue  # a backend is read to its end, and may end a cancelled generation like any other
            match output:
                case Reading():
                    yield output
                case Ending():
                    self._has_ended = True
                    yield from held
                    yield output
                    held = []
                case Piece():
                    held.append(output)
                    self._can_continue &= not (output.thinking or output.calls)
                    if self._can_continue and self._advance(held):
                        yield from held
                        held = []
        if not self._has_ended:
            stop.raise_if_stopped()
            yield from held

    def _advance(self, pieces: list[Piece]) -> bool:
        """Move the start of the next attempt past `pieces`, if a reply can be taken up there."""
        rest = self._rest
        if not pieces[-1].text[-1:].strip():  # templates trim an opening, so a space at its end would come twice
            return False
        tokens_left = rest.max_tokens and rest.max_tokens - sum(piece.tokens for piece in pieces)
        if tokens_left is not None and tokens_left <= 0:
            return False
        self._rest = replace(rest, opening=rest.opening + "".join(p.text for p in pieces), max_tokens=tokens_left)
        self._has_begun = True
        return True
