"""Which tools the model sees at a step, and what it is told first."""

import re
from collections.abc import Collection, Sequence
from datetime import datetime

from engine.calling.style import in_context
from engine.calling.wording import say
from engine.tools.signature import signature
from engine.tools.toolkit import ChatToolKit
from engine.turn import Step, Turn

FEW_TOOLS = 6  # up to this many are all offered
BEST_TOOLS = 4


def pick_tools(turns: Sequence[Turn], enabled: ChatToolKit, pinned: Collection[str], sticky: bool) -> ChatToolKit:
    turn = turns[-1]
    if len(enabled) <= FEW_TOOLS:
        return enabled
    names = [name for earlier in (in_context(turns) if sticky else [turn]) for name in earlier.offered]
    names += [*pinned, *(name.rstrip(".") for name in re.findall(r"(?<!\w)@([\w.\-]+)", turn.message))]
    if not turn.steps:
        context = [earlier.message for earlier in turns[-3:-1]]
        names += [tool.name for tool in enabled.search(turn.message, BEST_TOOLS, context=context)]
    return enabled.select(name for name in names if name in enabled)


def begin_step(turns: Sequence[Turn], offered: ChatToolKit, enabled: ChatToolKit) -> Step:
    steps = [step for turn in in_context(turns) for step in turn.steps]
    told = [note for step in steps for note in step.notes]
    notes = []
    today = say("today", date=datetime.now().astimezone().strftime("%A, %Y-%m-%d"))
    if today not in told and not turns[-1].steps:
        notes.append(today)
    still_on: dict[str, None] = {}
    for step in steps:
        still_on = {name: None for name in still_on if say("switched_off", name=name) not in step.notes}
        still_on |= dict.fromkeys(step.offered)
    notes += [say("switched_off", name=name) for name in still_on if name not in enabled]
    return Step([tool.name for tool in offered], {tool.name: signature(tool) for tool in offered}, notes)
