"""Running an assistant as a tool: a turn of its own, kept inside the call."""

from collections.abc import Callable, Generator
from contextlib import closing
from copy import deepcopy
from dataclasses import replace

from engine.calling.side_questions import phrase
from engine.conversation import Conversation
from engine.errors import ChainringError, ToolError
from engine.events import ApprovalNeeded, CallFinished, CallProgressed, Done, Event, Failed, TextDelta, ThinkingDelta
from engine.stop import StopToken
from engine.tools.tool import ChatTool
from engine.turn import Call, CallState, Turn, TurnState

SOURCE = "Assistant"
MAX_DELEGATIONS = 20  # for one message, at all depths together

Run = Callable[[Conversation, StopToken], Generator[Event, None, None]]


class AssistantTool(ChatTool):
    """It never asks for approval, since each call that the assistant makes does. With no declared effect, it runs
    alone and in order."""

    assistant: str
    run: Run

    @classmethod
    def of(cls, name: str, assistant: str, description: str, run: Run) -> "AssistantTool":
        request = {"type": "string", "minLength": 1, "description": phrase("assistant_request")}
        schema = {
            "name": name,
            "description": phrase("assistant", name=assistant, description=description).strip(),
            "parameters": {"type": "object", "properties": {"request": request}, "required": ["request"]},
        }
        tool = cls.from_schema(schema, _outside_a_chat, source=SOURCE, return_type="str")
        assert isinstance(tool, cls)
        tool.assistant, tool.run = assistant, run
        return tool


class _InnerConversation(Conversation):
    def __init__(self, caller: Conversation, turn: Turn) -> None:
        super().__init__()
        self.turns, self._caller = [turn], caller

    @property
    def users_turns(self) -> list[Turn]:
        return self._caller.users_turns

    def reason_to_hold(self, call: Call) -> str:
        return self._caller.reason_to_hold(call)

    def save(self) -> None:
        self._caller.save()


def delegate(
    call: Call, tool: AssistantTool, caller: Conversation, stop: StopToken
) -> Generator[Event, None, Call | None]:
    """Take the assistant's turn as far as it goes. Returns the call in it that waits for approval, if one does."""
    stop.raise_if_stopped()
    if call.inner is None and _delegations(caller.users_turns[-1]) >= MAX_DELEGATIONS:
        refused = replace(call, state=CallState.REJECTED, error=phrase("too_many_assistants"))
        yield CallFinished(caller.last.update_call(refused))
        return None
    inner = call.inner or Turn(call.arguments["request"], assistant=tool.assistant)
    call = caller.last.update_call(replace(call, state=CallState.RUNNING, inner=inner))
    try:
        with closing(tool.run(_InnerConversation(caller, inner), stop)) as events:
            for event in events:
                if isinstance(event, ApprovalNeeded):
                    return event.call
                if not isinstance(event, TextDelta | ThinkingDelta | Done | Failed):
                    yield CallProgressed(deepcopy(call), event)
    except ChainringError as error:  # before its turn began
        inner.state, inner.error = TurnState.FAILED, str(error)
    call = replace(call, seconds=inner.timings.total_seconds)
    if inner.state is TurnState.DONE:
        call = replace(call, state=CallState.DONE, result=inner.answer)
    elif inner.state is TurnState.FAILED:
        call = replace(call.cut_off(), state=CallState.FAILED, error=inner.error)
        inner.state = TurnState.FAILED
    else:
        call = call.cut_off()
    caller.last.update_call(call)
    caller.save()
    yield CallFinished(call)
    stop.raise_if_stopped()
    return None


def _delegations(turn: Turn) -> int:
    return sum(1 + _delegations(call.inner) for call in turn.calls if call.inner)


def _outside_a_chat(request: str) -> str:
    raise ToolError("An assistant can be asked only in a chat.")
