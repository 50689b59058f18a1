"""What is left to do after a step, worked out from the turn's record.

A small model fills in a call well, but cannot tell whether another is due. So Chainring keeps the list and names the
next thing on it. The model may always decline, and no tool known to change something is ever suggested.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from engine.calling.grounding import Evidence
from engine.calling.wording import say
from engine.tools.effect import Effect
from engine.tools.search.text import spoken, words
from engine.tools.tool import ChatTool
from engine.tools.toolkit import ChatToolKit
from engine.turn import Call, CallState, Step, Turn

MAX_STEPS = 12  # responses of the model in one turn
MAX_FRUITLESS_STEPS = 3  # in a row, in which no call gave anything new
USED_UP = 0.6  # the share of a part's words that have gone into arguments once it is served


@dataclass(frozen=True)
class Next:
    note: str
    tool: ChatTool | None = None  # the one that the note suggests
    expects_call: bool = False
    must_answer: bool = False


def next_step(turn: Turn, enabled: ChatToolKit, evidence: Evidence) -> Next:
    waiting = _waiting_calls(turn, enabled)
    if not is_stuck(turn.steps):
        told = {note for step in turn.steps for note in step.notes}
        for call, tool in waiting:
            if found := _for_waiting(call, tool, turn, evidence, told):
                return found
        last = turn.steps[-1].calls
        if any(call.state is CallState.REJECTED and not call.held for call in last):
            return Next(say("correct"), expects_call=True)
        if found := _open_part(turn, enabled, told):
            return found
        if not waiting and not all(call.held or call.reused for call in last):
            return Next(say("answer"))
    if waiting and not any(call.state is CallState.FAILED for call in turn.calls):
        call, tool = waiting[0]
        missing = " and ".join(map(spoken, missing_values(call, tool)))
        return Next(say("ask", name=tool.name, parameters=missing), must_answer=True)
    return Next(say("answer_now"), must_answer=True)


def missing_values(call: Call, tool: ChatTool) -> list[str]:
    return [name for name in tool.parameters.get("required", ()) if name not in call.arguments]


def is_stuck(steps: Sequence[Step]) -> bool:
    recent = steps[-MAX_FRUITLESS_STEPS:]
    fruitless = not any(call.state is CallState.DONE and not call.reused for step in recent for call in step.calls)
    return len(steps) >= MAX_STEPS - 1 or (len(recent) == MAX_FRUITLESS_STEPS and fruitless)


def _waiting_calls(turn: Turn, enabled: ChatToolKit) -> list[tuple[Call, ChatTool]]:
    """Calls that the model wanted and could not complete, oldest first."""
    waiting: dict[str, tuple[Call, ChatTool]] = {}
    for step in turn.steps:
        for call in step.calls:
            if not call.held:
                waiting.pop(call.name, None)
        for call in step.calls:
            tool = enabled.get(call.name)
            if tool and call.held and missing_values(call, tool) and _was_asked_for(call, turn, enabled):
                waiting.setdefault(call.name, (call, tool))
    return list(waiting.values())


def _was_asked_for(call: Call, turn: Turn, enabled: ChatToolKit) -> bool:
    """A model pads its list with calls that it has no values for. Those are not worth chasing."""
    first = turn.steps[0].calls
    if call.name == first[0].name:
        return True
    wanted = enabled.open_parts(turn.message, [first[0].name])
    return any(other.name == call.name for other in first) and any(tool.name == call.name for _, tool in wanted)


def _for_waiting(call: Call, tool: ChatTool, turn: Turn, evidence: Evidence, told: set[str]) -> Next | None:
    done = {other.name for other in turn.calls if other.state is CallState.DONE}
    for parameter in missing_values(call, tool):
        suppliers = evidence.suppliers(tool, parameter)
        if suppliers and not any(supplier.name in done for supplier in suppliers):
            note = say("fetch", parameter=parameter, supplier=suppliers[0].name)
            return None if note in told else Next(note, suppliers[0], expects_call=True)
    if any(other.state is CallState.DONE and not other.reused for other in turn.steps[-1].calls):
        return Next(say("resume", name=tool.name), tool, expects_call=True)
    return None


def _open_part(turn: Turn, enabled: ChatToolKit, told: set[str]) -> Next | None:
    if any(call.state in (CallState.FAILED, CallState.DENIED) for call in turn.calls):
        return None
    ran = [call for call in turn.calls if not call.held]
    used = {word for call in ran for value in call.arguments.values() for word in words(str(value))}
    for part, tool in enabled.open_parts(turn.message, [call.name for call in turn.calls]):
        note = say("open_part", part=part, name=tool.name)
        if tool.effect is not Effect.CHANGES and note not in told and not _used_up(words(part), used):
            return Next(note, tool, expects_call=True)
    return None


def _used_up(part: Sequence[str], used: set[str]) -> bool:
    return sum(word in used for word in part) >= USED_UP * len(part)
