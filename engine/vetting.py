"""Turning what the model proposed into a call that may run, or a reason why it may not."""

import json
from collections.abc import Sequence
from dataclasses import replace

from engine.backends.base import Proposal
from engine.calling.wording import say
from engine.errors import ArgumentError
from engine.tools.results import to_json_value
from engine.tools.toolkit import ChatToolKit
from engine.turn import Call, CallState, Turn


def vet(proposal: Proposal, turns: Sequence[Turn], enabled: ChatToolKit) -> Call:
    written = to_json_value(proposal.arguments) if isinstance(proposal.arguments, dict) else {}
    tool = enabled.get(proposal.name)
    if tool is None:
        names = ", ".join(turns[-1].steps[-1].offered) or "none"
        return reject(Call(proposal.name, written), say("no_such_tool", name=proposal.name, names=names))
    call = Call(tool.name, written, effect=tool.effect, source=tool.source)
    arguments = proposal.arguments
    if proposal.positional:
        names_in_order = list(tool.parameters.get("properties", ()))
        if len(proposal.positional) > len(names_in_order):
            return reject(call, f"Too many arguments. The parameters are {json.dumps(names_in_order)}.")
        arguments = dict(zip(names_in_order, proposal.positional, strict=False)) | arguments
    try:
        return replace(call, arguments=to_json_value(tool.validate(arguments)))
    except ArgumentError as error:
        return reject(call, str(error))


def reject(call: Call, reason: str) -> Call:
    return replace(call, state=CallState.REJECTED, error=reason)
