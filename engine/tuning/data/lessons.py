"""A lesson is a short chat with the right responses."""

from collections.abc import Sequence
from dataclasses import dataclass

from engine.tuning.data.cards import Card, Use


@dataclass(frozen=True)
class Exchange:
    message: str
    rounds: Sequence[Sequence[Use]]  # the calls of a round need no result of each other
    answer: str
    slip: Sequence[Use] = ()  # a first response that is wrong or incomplete, to reach what the engine says then
    remark: str = ""  # on the first round's result, said before the second
    tempting: Card | None = None  # is in view, and must not be called

    @property
    def uses(self) -> list[Use]:
        return [use for uses in self.rounds for use in uses]

    @property
    def ends_at_call(self) -> bool:
        return any(use.card.call_only for use in self.uses)


Lesson = list[Exchange]


def can_be_shown(lesson: Lesson) -> bool:
    """Nothing may follow a call whose result cannot be made up."""
    *earlier, last = lesson
    before = [*(use for exchange in earlier for use in exchange.uses), *last.uses[:-1]]
    needs_result = last.tempting or any(use.error for use in last.uses)
    return not (any(use.card.call_only for use in before) or (last.ends_at_call and needs_result))
