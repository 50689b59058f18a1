"""What running a tool does to the world."""

from enum import StrEnum


class Effect(StrEnum):
    READS = "reads"
    NETWORK = "network"
    CHANGES = "changes"
    UNDECLARED = "undeclared"

    @property
    def may_change(self) -> bool:
        """Such a call needs approval, runs in order, and is never repeated."""
        return self in (Effect.CHANGES, Effect.UNDECLARED)
