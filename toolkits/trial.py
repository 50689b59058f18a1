"""Running a tool by hand, with no model and no approval."""

import json
from queue import SimpleQueue

from engine.errors import ArgumentError
from engine.execution.running import start_call
from engine.stop import StopToken
from engine.tools.results import to_json_value
from engine.tools.tool import Arguments, ChatTool
from engine.turn import Call, CallState, Turn


def try_tool(tool: ChatTool, arguments: Arguments, stop: StopToken) -> Call:
    """The finished call. Its arguments count as typed by the user, so an intranet address among them opens."""
    try:
        checked = to_json_value(tool.validate(arguments))
    except ArgumentError as error:
        return Call(tool.name, {}, state=CallState.REJECTED, error=str(error))
    call = Call(tool.name, checked, state=CallState.RUNNING, effect=tool.effect, source=tool.source)
    finished: SimpleQueue[Call] = SimpleQueue()
    start_call(call, tool, [Turn(json.dumps(checked, ensure_ascii=False))], stop, finished.put)
    return finished.get()
