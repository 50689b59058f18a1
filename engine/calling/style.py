"""The interface of the two calling styles."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass
from typing import Protocol

from engine.backends.base import Message, Proposal
from engine.calling.reply import Delta
from engine.calling.thresholds import EVEN_ODDS
from engine.tools.toolkit import ChatToolKit
from engine.turn import Turn

Response = Generator[Delta | Proposal, None, None]


@dataclass(frozen=True)
class Sampling:
    temperature: float
    top_p: float
    call_odds: float = EVEN_ODDS  # what a call needs, at the start of a response


class Style(Protocol):
    def messages(self, turns: Sequence[Turn]) -> tuple[Message, ...]:
        """The prompt for the last step of the last turn."""

    def would_call(self, turns: Sequence[Turn]) -> bool:
        """Whether the model would begin that step with a call. True where there is no telling."""

    def respond(self, turns: Sequence[Turn], offered: ChatToolKit) -> Response:
        """Stream that step's visible text, and each call as soon as it is complete."""


def in_context(turns: Sequence[Turn]) -> Sequence[Turn]:
    """The turns since the last compaction, less any that failed before the model said anything."""
    start = max((index for index, turn in enumerate(turns) if turn.recap is not None), default=0)
    return [turn for turn in turns[start:] if turn.steps or turn.recap is not None or turn is turns[-1]]
