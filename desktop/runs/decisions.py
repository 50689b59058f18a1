"""What the user can say to a call in the inbox, and how it reaches the engine."""

from collections.abc import Sequence
from enum import StrEnum
from typing import Any

from engine.runs import Waiting
from engine.runs.runs import Runs
from toolkits.registry import ToolRegistry


class Verdict(StrEnum):
    APPROVE = "Approve"
    ALWAYS = "Always for this tool"
    DENY = "Deny"
    HAPPENED = "It happened"
    REDO = "It did not: run it"

    @classmethod
    def of(cls, approved: bool, always: bool) -> "Verdict":
        return cls.ALWAYS if always else cls.APPROVE if approved else cls.DENY

    @property
    def settles(self) -> bool:
        return self in (Verdict.HAPPENED, Verdict.REDO)


Edits = dict[str, dict[str, Any]]  # arguments, by the id of their call


def pass_on(verdict: Verdict, calls: Sequence[Waiting], edits: Edits, tools: ToolRegistry, runs: Runs) -> int:
    """Returns how many of the calls still waited."""
    if verdict.settles:
        return runs.settle(calls, happened=verdict is Verdict.HAPPENED)
    if verdict is Verdict.ALWAYS:
        for name in {waiting.call.name for waiting in calls}:
            tools.set_always_allowed(name, True)
    return runs.decide(calls, verdict is not Verdict.DENY, edits)
