"""Getting ready to ask again after a generation failed."""

from collections.abc import Iterator
from dataclasses import dataclass

from engine.backends.base import GenerationError, PromptTooLong
from engine.calling.writer import Writer
from engine.events import Event
from engine.fitting.keeper import ContextKeeper

ATTEMPTS = 3  # at one response


@dataclass
class Recovery:
    """For one response."""

    writer: Writer
    keeper: ContextKeeper
    failures: int = 0

    def after(self, error: PromptTooLong | GenerationError) -> Iterator[Event]:
        """Raises if asking again is of no use."""
        if isinstance(error, PromptTooLong):
            yield from self.keeper.make_room()
            return
        self.failures += 1
        if self.failures == ATTEMPTS:
            raise error
        writer = self.writer
        writer.stop.sleep(0.2 * self.failures)
        writer.info = yield from writer.model.load(writer.stop, writer.priority)
