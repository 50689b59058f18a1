"""Approving and running a step's calls."""

from collections.abc import Generator, Sequence
from dataclasses import replace
from itertools import takewhile
from queue import SimpleQueue

from engine.calling.vetting import reject
from engine.calling.wording import say
from engine.conversation import Conversation
from engine.errors import ChainringError
from engine.events import CallFinished, Event
from engine.execution.approval import reason_to_ask
from engine.execution.delegation import AssistantTool, delegate
from engine.execution.running import start_call
from engine.fitting.read_more import READ_MORE
from engine.stop import StopToken
from engine.tools.source import ToolSource
from engine.tools.tool import ChatTool
from engine.tools.toolkit import ChatToolKit
from engine.turn import Call, CallState, Turn, TurnState


class Executor:
    """Reads that stand together run at the same time. A change runs alone, in its place."""

    def __init__(self, conversation: Conversation, tools: ToolSource, stop: StopToken) -> None:
        self._conversation, self._tools, self._stop = conversation, tools, stop
        self._turn = conversation.last
        self._begun: set[str] = set()  # ids
        self._finished: SimpleQueue[Call] = SimpleQueue()

    def begin_read(self, call: Call) -> Call:
        """Start a read that needs no approval, while the model writes the next call. `settle` takes its result."""
        tool = self._tools.enabled().get(call.name)
        is_read = call.state.is_open and not call.effect.may_change and not isinstance(tool, AssistantTool)
        if tool and is_read and self._clear(call, tool).state is CallState.APPROVED:
            call = replace(call, state=CallState.RUNNING)
            self._start(call, tool)
        return call

    def settle(self) -> Generator[Event, None, Call | None]:
        """Run the open calls. Returns the one that waits for approval, if one does."""
        while open_calls := [call for call in self._turn.calls if call.state.is_open]:
            first, enabled = open_calls[0], self._tools.enabled()
            if isinstance(tool := enabled.get(first.name), AssistantTool) and not _just_made(first, self._turn):
                waiting = yield from delegate(first, tool, self._conversation, self._stop)
            else:
                together = list(takewhile(lambda call: not call.effect.may_change, open_calls)) or [first]
                waiting = yield from self._settle_together(together, enabled)
            if waiting:
                return waiting
        return None

    def _settle_together(self, calls: Sequence[Call], enabled: ChatToolKit) -> Generator[Event, None, Call | None]:
        new = [call for call in calls if call.id not in self._begun]
        cleared = [self._turn.update_call(self._clear(call, enabled.get(call.name))) for call in new]
        ready = [replace(call, state=CallState.RUNNING) for call in cleared if call.state is CallState.APPROVED]
        yield from (CallFinished(call) for call in cleared if not call.state.is_open)
        self._start_all([(call, tool) for call in ready if (tool := enabled.get(call.name))])
        while self._begun:
            done = self._turn.update_call(self._finished.get())
            self._begun.remove(done.id)
            self._conversation.save()
            yield CallFinished(done)
        self._stop.raise_if_stopped()
        return next((call for call in cleared if call.state is CallState.WAITING), None)

    def _clear(self, call: Call, tool: ChatTool | None) -> Call:
        if call.state is CallState.RUNNING and call.effect.may_change:  # the process was killed meanwhile
            return call.cut_off()
        if tool is None or tool.source != call.source:
            return reject(call, say("tool_is_off", name=call.name))
        turns = self._conversation.users_turns
        depends_on_chat = isinstance(tool, AssistantTool) or call.name == READ_MORE
        if earlier := _just_made(call, self._turn) if depends_on_chat else _same_call(call, turns):
            call = replace(call, state=earlier.state, result=earlier.result, error=earlier.error, inner=earlier.inner)
            return replace(call, reused=True, receipt=earlier.receipt)
        if call.state in (CallState.PROPOSED, CallState.WAITING):
            allowed = self._tools.always_allowed(call.name)
            if reason := reason_to_ask(tool, call.arguments, turns, allowed) or self._conversation.reason_to_hold(call):
                return replace(call, state=CallState.WAITING, reason=reason)
        if call.state is not CallState.APPROVED and self._tools.always_asks(call.name):
            return replace(call, state=CallState.WAITING, reason="You chose to be asked every time")
        return replace(call, state=CallState.APPROVED)

    def _start_all(self, ready: Sequence[tuple[Call, ChatTool]]) -> None:
        if not ready:
            return
        self._stop.raise_if_stopped()
        for call, _ in ready:
            self._turn.update_call(call)
        try:
            self._conversation.save()  # before a change starts, so that no resume can repeat it
        except ChainringError:
            for call, _ in ready:
                self._turn.update_call(replace(call, state=CallState.APPROVED))
            raise
        for call, tool in ready:
            self._start(call, tool)

    def _start(self, call: Call, tool: ChatTool) -> None:
        self._begun.add(call.id)
        start_call(call, tool, self._conversation.users_turns, self._stop, self._finished.put)


def _just_made(call: Call, turn: Turn) -> Call | None:
    """The call before this one, if it is the same and succeeded."""
    for other in list(takewhile(lambda other: other.id != call.id, turn.calls))[-1:]:
        if (other.name, other.arguments, other.state) == (call.name, call.arguments, CallState.DONE):
            return other
    return None


def _changes_before(turns: Sequence[Turn]) -> list[Call]:
    """Of the last turn's other versions, and of the request that it completes by answering a question."""
    start = len(turns) - 1
    while (asked := _question_before(turns, start)) is not None:
        start = asked
    made = [call for turn in turns[start:-1] for call in (*turn.earlier_changes, *turn.tool_calls)]
    return [call for call in made if call.state.has_run] + turns[-1].earlier_changes


def _question_before(turns: Sequence[Turn], at: int) -> int | None:
    """The turn whose question this one answers. After a stop or a failure, the user simply answers again."""
    for before in reversed(range(at)):
        turn = turns[before]
        if turn.steps and turn.steps[-1].awaits:
            was_judged = before == at - 1 and turn.state is TurnState.DONE
            return before if not was_judged or any(step.resumes for step in turns[at].steps) else None
        if turn.state is TurnState.DONE:
            break
    return None


def _same_call(call: Call, turns: Sequence[Turn]) -> Call | None:
    """The earlier call whose outcome stands for this one, whichever assistant made it."""
    before = list(takewhile(lambda other: other.id != call.id, turns[-1].tool_calls))
    if call.effect.may_change:
        before = _changes_before(turns) + before
    for other in reversed(before):
        same = other.name == call.name and call.arguments in (other.arguments, other.proposed)
        if same and (other.state.has_run or other.state is CallState.DENIED):
            return other if call.effect.may_change or other.state in (CallState.DONE, CallState.DENIED) else None
        if not call.effect.may_change and other.effect.may_change and other.state.has_run:
            return None  # a read repeated after a change may well give something new
    return None
