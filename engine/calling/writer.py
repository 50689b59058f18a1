"""One run's hold on a model: its stop token, priority, sampling and clock."""

import time
from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass, field, replace

from engine.backends.base import Ending, ModelInfo, Piece, Reading, Request
from engine.backends.scheduler import Priority, Scheduler
from engine.stop import StopToken
from engine.turn import Timings


@dataclass
class Writer:
    model: Scheduler
    info: ModelInfo
    stop: StopToken
    priority: Priority = Priority.LIVE
    timings: Timings = field(default_factory=Timings)
    started: float = field(default_factory=time.perf_counter)
    ending: Ending | None = None  # of the last generation, unless it was cancelled

    def write(self, request: Request) -> Generator[Piece, None, None]:
        """A part of the reply. Closing the generator cancels it."""
        previous = None
        with closing(self._generate(request)) as pieces:
            for piece in pieces:
                now = time.perf_counter()
                if self.timings.first_token_seconds is None:
                    self.timings.first_token_seconds = now - self.started
                # The wait for the first piece is reading. Background pieces are held back, so they tell no speed.
                if previous is not None and self.priority is not Priority.BACKGROUND:
                    self.timings.writing_seconds += now - previous
                    self.timings.tokens_written += piece.tokens
                previous = now
                yield piece

    def ask(self, request: Request) -> str:
        """The answer to a side question, which the user does not see."""
        return "".join(piece.text for piece in self._generate(request))

    def odds(self, request: Request) -> dict[str, float]:
        """The likeliest next tokens."""
        pieces = list(self._generate(replace(request, max_tokens=1, weigh=True)))
        return dict(pieces[0].odds) if pieces else {}

    def _generate(self, request: Request) -> Generator[Piece, None, None]:
        self.ending = None
        with closing(self.model.generate(request, self.stop, self.priority)) as outputs:
            for output in outputs:
                match output:
                    case Reading():
                        self.timings.tokens_read += output.tokens
                    case Ending():
                        self.ending = output
                    case Piece():
                        yield output
