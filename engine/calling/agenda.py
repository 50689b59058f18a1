"""What is left to do after a step, worked out from the turn's record.

A small model fills in a call well, but cannot tell whether another is due. So Chainring keeps the list and names the
next thing on it. The model may always decline, and no tool known to change something is ever suggested.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from engine.calling.grounding import Evidence, argument_words
from engine.calling.thresholds import EVEN_ODDS
from engine.calling.wording import say
from engine.tools.effect import Effect
from engine.tools.search.text import spoken, words
from engine.tools.tool import ChatTool
from engine.tools.toolkit import ChatToolKit
from engine.turn import Call, CallState, Step, Turn

MAX_STEPS = 12  # responses of the model in one turn
MAX_FRUITLESS_STEPS = 3  # in a row, in which no call gave anything new
SUGGESTED_CALL_ODDS = 0.6  # a model is quick to agree, so a call that was not its idea needs more
RESTATED = 400  # characters of the message, repeated so that the reply is to it and in its language
USED_UP = 0.6  # the share of a part's words that have gone into arguments once it is served


@dataclass(frozen=True)
class Next:
    note: str
    tool: ChatTool | None = None  # the one that the note suggests
    call_odds: float | None = EVEN_ODDS  # what a call needs to be taken; None leaves it to the model's threshold
    must_answer: bool = False
    opening: str = ""  # begins the reply, should the model not follow the note


def next_steps(turn: Turn, enabled: ChatToolKit, evidence: Evidence) -> Iterator[Next]:
    """In order. One that suggests a tool is passed over if the model would decline it; the last never does."""
    waiting, last = _waiting_calls(turn, enabled), turn.steps[-1].calls
    has_results = any(call.state is CallState.DONE for call in turn.calls)
    needed = [(call, tool) for call, tool in waiting if not (call.tentative and has_results)]
    if not is_stuck(turn.steps):
        told = {note for step in turn.steps for note in step.notes}
        yield from filter(None, (_for_waiting(call, tool, turn, evidence, told) for call, tool in waiting))
        if any(call.state is CallState.REJECTED and not call.held for call in last):
            yield Next(say("correct"))
        yield from _open_parts(turn, enabled, told)
        if not needed and not all(call.held or call.reused for call in last):
            yield Next(answer_note(turn), call_odds=None)
    if needed and all(call.held or not call.error for call in turn.calls):
        missing = [spoken(name) for name in missing_values(*needed[0])]
        opening = say("ask_opening", parameter=missing[0])
        yield Next(say("ask", parameters=", ".join(missing)), must_answer=True, opening=opening)
    yield Next(answer_note(turn), must_answer=True)


def answer_note(turn: Turn) -> str:
    latest = next((step.calls for step in reversed(turn.steps) if any(not call.held for call in step.calls)), [])
    failed = latest and all(call.error for call in latest)
    return say("answer_failed" if failed else "answer", message=_restated(turn.message))


def _restated(text: str) -> str:
    half = RESTATED // 2  # a request stands before or after pasted text
    return text if len(text) <= RESTATED else f"{text[:half]} … {text[-half:]}"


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
            if tool and call.held and missing_values(call, tool):
                waiting.setdefault(call.name, (call, tool))
    return list(waiting.values())


def _for_waiting(call: Call, tool: ChatTool, turn: Turn, evidence: Evidence, told: set[str]) -> Next | None:
    done = {other.name for other in turn.calls if other.state is CallState.DONE}
    for parameter in missing_values(call, tool):
        suppliers = evidence.suppliers(tool, parameter)
        if suppliers and not any(supplier.name in done for supplier in suppliers):
            note = say("fetch", parameter=parameter, supplier=suppliers[0].name)
            return None if note in told else Next(note, suppliers[0])
    # Reminding a model of a call makes it certain, so it is not reminded of one that it half meant.
    if not call.tentative and any(other.state is CallState.DONE and not other.reused for other in turn.steps[-1].calls):
        return Next(say("resume", name=tool.name), tool)
    return None


def _open_parts(turn: Turn, enabled: ChatToolKit, told: set[str]) -> Iterator[Next]:
    if any(call.state is CallState.DENIED for call in turn.calls):
        return
    used = {word for call in turn.calls for word in argument_words(call)}
    for part, tool in enabled.open_parts(turn.message, [call.name for call in turn.calls]):
        note = say("open_part", name=tool.name, message=_restated(turn.message))
        if tool.effect is not Effect.CHANGES and note not in told and not _used_up(words(part), used):
            yield Next(note, tool, SUGGESTED_CALL_ODDS)


def _used_up(part: Sequence[str], used: set[str]) -> bool:
    return sum(word in used for word in part) >= USED_UP * len(part)
