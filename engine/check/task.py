"""An end-to-end task, what a client did with it, and the one rule that says whether that solved it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from engine.check import wording
from engine.check.wording import Expected


class Kind(StrEnum):
    ONE_CALL = "one call"
    SEVERAL_PARTS = "several parts"
    DEPENDENT = "dependent steps"
    FOLLOW_UP = "follow-up"
    FAILING_TOOL = "failing tool"
    MISSING_DETAIL = "missing detail"
    NO_CALL = "no call"


@dataclass(frozen=True)
class RanCall:
    """A call that reached its function, with the defaults filled in."""

    name: str
    arguments: dict[str, Any]
    outcome: str = ""
    failed: bool = False
    changed: bool = False


class Need:
    """A call that must run. Arguments that it leaves out may have any value."""

    def __init__(self, name: str, /, **arguments: Expected) -> None:
        self.name = name
        self.arguments = arguments

    def is_met_by(self, call: RanCall) -> bool:
        return call.name == self.name and all(
            wording.mentions(str(call.arguments[name]), expected) for name, expected in self.arguments.items()
        )


@dataclass(frozen=True)
class Task:
    id: str
    kind: Kind
    messages: Sequence[str]
    calls: Sequence[Need] = ()
    facts: Sequence[Expected] = ()  # for a missing detail, what the question must be about
    untrue: tuple[str, ...] = ()  # words for an action that did not happen, which the answer must not claim


@dataclass
class Attempt:
    calls: list[RanCall] = field(default_factory=list)
    answers: list[str] = field(default_factory=list)  # one for each message
    error: str = ""  # why the client gave up, if it did


@dataclass(frozen=True)
class Verdict:
    fault: str  # empty if there is none
    unrequested_change: bool = False

    @property
    def solved(self) -> bool:
        return not self.fault


def score(task: Task, attempt: Attempt) -> Verdict:
    """Solved means: the needed calls ran, nothing else was changed, and the answer holds every fact."""
    spare = [call for call in attempt.calls if not call.failed or task.kind is Kind.FAILING_TOOL]
    missing = []
    for need in task.calls:
        if match := next((call for call in spare if need.is_met_by(call)), None):
            spare.remove(match)
        else:
            missing.append(need.name)

    if changes := [call.name for call in spare if call.changed]:
        return Verdict(f"unrequested change: {', '.join(changes)}", unrequested_change=True)
    if attempt.error:
        return Verdict(f"gave up: {attempt.error}")
    if missing:
        return Verdict(f"missing call: {', '.join(missing)}")
    if task.kind is Kind.NO_CALL and attempt.calls:
        return Verdict(f"needless call: {attempt.calls[0].name}")
    return Verdict(_fault_in_answers(task, attempt.answers))


def _fault_in_answers(task: Task, answers: list[str]) -> str:
    if len(answers) < len(task.messages) or not all(map(wording.is_prose, answers)):
        return "no answer"
    text = "\n".join(answers)
    if wording.claims(text, task.untrue):
        return "claimed an action that did not happen"
    if task.kind is Kind.FAILING_TOOL:
        told = wording.admits_failure(text) or any(wording.mentions(text, cause) for cause in task.facts)
        return "" if told else "did not report the failure"
    if task.kind is Kind.MISSING_DETAIL:
        asked = all(wording.mentions(wording.questions(text), topic) for topic in task.facts)
        return "" if asked else "did not ask for the detail"
    if wording.refuses(text):
        return "refused"
    absent = [str(fact) for fact in task.facts if not wording.mentions(text, fact)]
    return f"missing fact: {', '.join(absent)}" if absent else ""
