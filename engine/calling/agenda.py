"""What is left to do after a step, worked out from the turn's record.

A small model fills in a call well, but cannot tell whether another is due. So Chainring keeps the list and names the
next thing on it. The model may always decline, and no tool known to change something is ever suggested.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from engine.calling.grounding import Evidence
from engine.calling.loose_ends import loose_ends
from engine.calling.offer import awaited
from engine.calling.thresholds import EVEN_ODDS
from engine.calling.wording import restated, say
from engine.tools.effect import Effect
from engine.tools.search.text import spoken
from engine.tools.tool import ChatTool
from engine.tools.toolkit import ChatToolKit
from engine.turn import Call, CallState, Step, Turn

MAX_STEPS = 12  # responses of the model in one turn
MAX_FRUITLESS_STEPS = 3  # in a row, in which no call gave anything new

_RECEIPT = re.compile(r"\w[\w ,.:@$€£%-]{0,80}\.")  # one plain sentence, with nothing that Markdown would act on


@dataclass(frozen=True)
class Next:
    note: str
    tool: ChatTool | None = None  # the one that the note suggests
    call_odds: float | None = EVEN_ODDS  # what a call needs to be taken; None leaves it to the model's threshold
    must_answer: bool = False
    about_file: bool = False  # the model is told to try an attached file before the tools
    opening: str = ""  # begins the reply, should the model not follow the note
    awaits: dict[str, list[str]] = field(default_factory=dict)  # what the note has the model ask for, by tool


def next_steps(turns: Sequence[Turn], enabled: ChatToolKit, evidence: Evidence) -> Iterator[Next]:
    """In order. One that suggests a tool is passed over if the model would decline it; the last never does."""
    turn = turns[-1]
    waiting, last = _waiting_calls(turn, enabled), turn.steps[-1].calls
    if not turn.offered and all(call.held for call in turn.calls):
        yield Next("", must_answer=True)
    has_results = any(call.state is CallState.DONE for call in turn.calls)
    needed = [(call, tool) for call, tool in waiting if not (call.tentative and has_results)]
    if not is_stuck(turn.steps):
        told = {note for step in turn.steps for note in step.notes}
        yield from filter(None, (_for_waiting(call, tool, turn, evidence, told) for call, tool in waiting))
        yield from _for_failed(turn, enabled, evidence, told)
        if any(call.state is CallState.REJECTED and not call.held for call in last):
            yield Next(say("correct"))
        if not any(call.state is CallState.DENIED for call in turn.calls):
            ideas = (Next(note, tool, odds) for note, tool, odds in loose_ends(turn, enabled))
            yield from (idea for idea in ideas if idea.note not in told)
        if not needed and not all(call.held or call.reused for call in last):
            yield Next(answer_note(turn), call_odds=None, opening=_receipt(last))
    if needed and all(call.held or not call.error for call in turn.calls):
        yield _question(*needed[0], turns)
    yield Next(answer_note(turn), must_answer=True)


def _question(call: Call, tool: ChatTool, turns: Sequence[Turn]) -> Next:
    """Never the same twice running: the user may have called it off, or gone on to something else."""
    turn, awaits = turns[-1], {call.name: missing_values(call, tool)}
    if turn.steps[0].resumes and awaits == awaited(turns) and all(other.held for other in turn.calls):
        return Next(say("not_answered", message=restated(turn.message)), must_answer=True)
    missing = [spoken(name) for name in awaits[call.name]]
    opening = say("ask_opening", parameter=missing[0])
    return Next(say("ask", parameters=", ".join(missing)), must_answer=True, opening=opening, awaits=awaits)


def answer_note(turn: Turn) -> str:
    latest = next((step.calls for step in reversed(turn.steps) if any(not call.held for call in step.calls)), [])
    failed = latest and all(call.error for call in latest)
    kind = "answer_failed" if failed else "answer_with_files" if turn.attachments else "answer"
    return say(kind, message=restated(turn.message))


def _receipt(calls: Sequence[Call]) -> str:
    """A change's own short word that it happened. Left to itself, a small model may deny having made it."""
    is_one_change = len(calls) == 1 and calls[0].effect is Effect.CHANGES
    result = calls[0].result if is_one_change else None
    return result if isinstance(result, str) and _RECEIPT.fullmatch(result) else ""


def missing_values(call: Call, tool: ChatTool) -> list[str]:
    return [name for name in tool.parameters.get("required", ()) if name not in call.arguments]


def is_stuck(steps: Sequence[Step]) -> bool:
    recent = steps[-MAX_FRUITLESS_STEPS:]
    fruitless = not any(call.state is CallState.DONE and not call.reused for step in recent for call in step.calls)
    return len(steps) >= MAX_STEPS - 1 or (len(recent) == MAX_FRUITLESS_STEPS and fruitless)


def _waiting_calls(turn: Turn, enabled: ChatToolKit) -> list[tuple[Call, ChatTool]]:
    """Calls that the model wanted and could not complete, oldest first, with what any attempt had right."""
    waiting: dict[str, tuple[Call, ChatTool]] = {}
    for step in turn.steps:
        for call in step.calls:
            if not call.held:
                waiting.pop(call.name, None)
        for call in step.calls:
            tool = enabled.get(call.name)
            if tool and call.held and missing_values(call, tool):
                first, _ = waiting.get(call.name, (call, tool))
                both = replace(first, arguments=first.arguments | call.arguments)
                waiting[call.name] = both if missing_values(both, tool) else first, tool
    return list(waiting.values())


def _for_failed(turn: Turn, enabled: ChatToolKit, evidence: Evidence, told: set[str]) -> Iterator[Next]:
    """A call may have failed because it was given a name where another tool would have given it a key."""
    latest = {call.name: call for call in turn.calls if call.state.has_run}
    fresh = {call.name for call in turn.steps[-1].calls if call.state is CallState.DONE}
    for call in latest.values():
        if call.state is CallState.FAILED and (tool := enabled.get(call.name)) and tool.effect is not Effect.CHANGES:
            for parameter, value in call.arguments.items():
                if evidence.is_from_result(value) or re.search(r"[\d@]", str(value)):
                    continue
                for supplier in evidence.suppliers(tool, parameter)[:1]:
                    fetch = say("fetch", parameter=parameter, supplier=supplier.name)
                    if supplier.name in fresh and fetch in told:
                        yield Next(say("resume", name=tool.name), tool)
                    elif supplier.name not in latest and fetch not in told:
                        yield Next(fetch, supplier)


def _for_waiting(call: Call, tool: ChatTool, turn: Turn, evidence: Evidence, told: set[str]) -> Next | None:
    done = [other for other in turn.calls if other.state is CallState.DONE and not other.reused]
    # Reminding a model of a call makes it certain, so it is not reminded of one that it half meant.
    if not call.tentative and any(other in done for other in turn.steps[-1].calls):
        return Next(say("resume", name=tool.name), tool)
    for parameter in missing_values(call, tool):
        suppliers = evidence.suppliers(tool, parameter)
        if suppliers and not {supplier.name for supplier in suppliers} & {other.name for other in done}:
            note = say("fetch", parameter=parameter, supplier=suppliers[0].name)
            return None if note in told else Next(note, suppliers[0])
    return None
