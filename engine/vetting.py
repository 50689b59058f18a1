"""Turning what the model proposed into calls that may run, or reasons why they may not."""

import json
from collections.abc import Sequence
from dataclasses import replace

from engine.backends.base import Proposal
from engine.calling.grounding import Evidence
from engine.calling.wording import say
from engine.errors import ToolError
from engine.tools.results import to_json_value
from engine.tools.tool import ChatTool
from engine.tools.toolkit import ChatToolKit
from engine.turn import Call, CallState, Turn

SURE_CALL = 0.7


def vet(proposals: Sequence[Proposal], turn: Turn, enabled: ChatToolKit, evidence: Evidence) -> list[Call]:
    meant = [proposal for proposal in proposals if not _is_padding(proposal, proposals[0], turn, enabled)]
    return [_vet(proposal, turn, enabled.get(proposal.name), evidence) for proposal in meant]


def reject(call: Call, reason: str) -> Call:
    return replace(call, state=CallState.REJECTED, error=reason)


def _is_padding(proposal: Proposal, first: Proposal, turn: Turn, enabled: ChatToolKit) -> bool:
    """A small model runs on into other tools that it was shown. It then hesitates, and nothing asks for them."""
    if proposal.name == first.name or proposal.chance >= SURE_CALL:
        return False
    return all(tool.name != proposal.name for _, tool in enabled.open_parts(turn.message, [first.name]))


def _vet(proposal: Proposal, turn: Turn, tool: ChatTool | None, evidence: Evidence) -> Call:
    call = Call(proposal.name, {})
    try:
        call = replace(
            call, arguments=to_json_value(proposal.arguments) if isinstance(proposal.arguments, dict) else {}
        )
        if tool is None:
            return reject(call, say("no_such_tool", name=call.name, names=", ".join(turn.steps[-1].offered) or "none"))
        call = replace(call, effect=tool.effect, source=tool.source)
        call = replace(call, arguments=to_json_value(tool.validate(_named_arguments(proposal, tool))))
    except ToolError as error:
        return reject(call, str(error))

    made_up = evidence.made_up(tool, call.arguments, proposal.certainty)
    call = replace(call, arguments={name: value for name, value in call.arguments.items() if name not in made_up})
    if missing := [name for name in made_up if name in tool.parameters.get("required", ())]:
        return replace(reject(call, say("value_missing", parameters=", ".join(missing))), held=True)
    return call


def _named_arguments(proposal: Proposal, tool: ChatTool) -> dict[str, object] | str | None:
    names = list(tool.parameters.get("properties", ()))
    if len(proposal.positional) > len(names):
        raise ToolError(f"Too many arguments. The parameters are {json.dumps(names)}.")
    return (
        dict(zip(names, proposal.positional, strict=False)) | proposal.arguments
        if proposal.positional
        else proposal.arguments
    )
