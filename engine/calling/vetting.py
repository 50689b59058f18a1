"""Turning what the model proposed into calls that may run, or reasons why they may not."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace

from engine.backends.base import Proposal
from engine.calling.grounding import LIKELY, Evidence, argument_words
from engine.calling.wording import say
from engine.errors import ToolError
from engine.tools.effect import Effect
from engine.tools.results import to_json_value
from engine.tools.search.text import spells_out, words
from engine.tools.tool import ChatTool
from engine.tools.toolkit import ChatToolKit
from engine.turn import Call, CallState, Turn

SURE_CALL = 0.95  # the chance at which a further call needs no other support
CERTAIN_CALL = 0.99
TENTATIVE_CALL = 0.6
FORCED_CALL = 0.02
WILD_VALUE = 0.1

_DIGIT_PADDING = re.compile(r"(?<=\d)[,.' ](?=\d{3}\b)|(?<=[.,]\d)0\b")  # as in 1,250 and 42.80


def vet(
    proposal: Proposal, before: Sequence[Call], turn: Turn, enabled: ChatToolKit, evidence: Evidence
) -> Call | None:
    """None if it only pads the calls `before` it in the same response."""
    follows_another = any(call.name != proposal.name for call in before)
    call = _vet(proposal, turn, enabled.get(proposal.name), evidence, follows_another)
    if not before or _is_sure(proposal, call) or _is_asked_for(call, before, turn, enabled):
        return replace(call, tentative=call.held and (proposal.chance or 1) < TENTATIVE_CALL)
    return None


def reject(call: Call, reason: str) -> Call:
    return replace(call, state=CallState.REJECTED, error=reason)


def _was_forced(proposal: Proposal, tool: ChatTool) -> bool:
    """The model wished for a tool that does not exist, and the grammar made a real change of it."""
    return tool.effect is Effect.CHANGES and proposal.chance is not None and proposal.chance < FORCED_CALL


def _is_sure(proposal: Proposal, call: Call) -> bool:
    if proposal.chance is None:  # the backend gives no odds
        return True
    if call.held:  # chasing its missing value would make the model go through with it
        return proposal.chance >= CERTAIN_CALL
    return proposal.chance >= SURE_CALL and min(proposal.certainty.values(), default=1) >= WILD_VALUE


def _is_asked_for(call: Call, before: Sequence[Call], turn: Turn, enabled: ChatToolKit) -> bool:
    """A small model runs on into the other tools that it was shown. A further call needs support in the message."""
    names = [other.name for other in (*turn.calls, *before)]
    if call.name in names:
        return not any(other.name == call.name and other.arguments == call.arguments for other in before)
    if spells_out(turn.message, call.name):
        return True
    if not call.held:
        used = {word for other in (*turn.calls, *before) if not other.tentative for word in argument_words(other)}
        given, said = argument_words(call), f"{turn.message} {_DIGIT_PADDING.sub('', turn.message)}"
        if given - used and given <= set(words(said)):
            return True
    return any(tool.name == call.name for _, tool in enabled.open_parts(turn.message, names, loosely=True))


def _vet(proposal: Proposal, turn: Turn, tool: ChatTool | None, evidence: Evidence, follows_another: bool) -> Call:
    call = Call(proposal.name, {})
    try:
        call = replace(
            call, arguments=to_json_value(proposal.arguments) if isinstance(proposal.arguments, dict) else {}
        )
        if tool and _was_forced(proposal, tool):
            return reject(call, say("tool_not_meant", name=call.name))
        if tool is None:
            return reject(call, say("no_such_tool", name=call.name, names=", ".join(turn.steps[-1].offered) or "none"))
        call = replace(call, effect=tool.effect, source=tool.source)
        call = replace(call, arguments=to_json_value(tool.validate(_named_arguments(proposal, tool))))
    except ToolError as error:
        return reject(call, str(error))

    # Taking up a held call again, a model tends to drop the optional arguments that it had right.
    held = [other for other in turn.calls if other.held and other.name == call.name]
    if len({json.dumps(other.arguments) for other in held}) == 1 and not _has_run(call.name, turn):
        call = replace(call, arguments=call.arguments | held[0].arguments | call.arguments)  # in the order written
    made_up = evidence.made_up(tool, call.arguments, proposal.certainty)
    if follows_another:  # a number that the model was unsure of may stand for a result that it has yet to see
        numbers = [
            name for name in tool.parameters.get("required", ()) if isinstance(call.arguments.get(name), int | float)
        ]
        made_up += [name for name in numbers if proposal.certainty.get(name, 1) < LIKELY and name not in made_up]
    call = replace(call, arguments={name: value for name, value in call.arguments.items() if name not in made_up})
    if missing := [name for name in made_up if name in tool.parameters.get("required", ())]:
        return replace(reject(call, say("value_missing", parameters=", ".join(missing))), held=True)
    return call


def _has_run(name: str, turn: Turn) -> bool:
    return any(call.name == name and call.state.has_run for call in turn.calls)


def _named_arguments(proposal: Proposal, tool: ChatTool) -> dict[str, object] | str | None:
    names = list(tool.parameters.get("properties", ()))
    if len(proposal.positional) > len(names):
        raise ToolError(f"Too many arguments. The parameters are {json.dumps(names)}.")
    arguments: dict[str, object] | str | None = proposal.arguments
    if proposal.positional and isinstance(arguments, dict):
        return dict(zip(names, proposal.positional, strict=False)) | arguments
    return arguments
