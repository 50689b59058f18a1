"""Examples from the user's own chats: replies marked good, and corrected calls."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from engine.backends.base import ModelInfo
from engine.calling.prompt import GuidedPrompt
from engine.store.chats import ChatStore
from engine.tuning.data.output import Record, as_record
from engine.turn import Call, CallState, Step, Turn, TurnState

EARLIER_TURNS = 3  # kept as context


def marked_examples(store: ChatStore, info: ModelInfo, instructions_of: Callable[[str], str]) -> Iterator[Record]:
    """From every branch. `instructions_of` takes an assistant's name."""
    for chat in store.chats():
        turns = {turn.id: turn for turn in store.all_turns(chat.id)}
        for turn in turns.values():
            if turn.good or any(call.correction for call in turn.calls):
                prompt = GuidedPrompt(info, instructions_of(turn.assistant))
                yield from _examples(_before(turn, turns), turn, prompt)


def _before(turn: Turn, turns: dict[str, Turn]) -> list[Turn]:
    earlier: list[Turn] = []
    while turn.parent_id and len(earlier) < EARLIER_TURNS:
        earlier.insert(0, turn := turns[turn.parent_id])
    return earlier


def _examples(earlier: Sequence[Turn], turn: Turn, prompt: GuidedPrompt) -> Iterator[Record]:
    corrected = [index for index, step in enumerate(turn.steps) if any(call.correction for call in step.calls)]
    for index in corrected:
        step = _corrected(turn.steps[index])
        messages = prompt.messages([*earlier, replace(turn, steps=[*turn.steps[:index], step])])
        # A corrected call never ran, so the example ends before its result.
        yield as_record(messages[:-1] if step.calls else messages, learnt=[True])
    if turn.good and turn.state is TurnState.DONE:
        shown = (step for step in turn.steps if step.text or any(not call.held for call in step.calls))
        learnt = [not any(_was_wrong(call, turn) for call in step.calls) for step in shown]
        if any(learnt):
            yield as_record(prompt.messages([*earlier, turn]), learnt)


def _was_wrong(call: Call, turn: Turn) -> bool:
    if call.state is CallState.FAILED:  # and was put right with other arguments
        later = turn.calls[turn.calls.index(call) :]
        if any(
            one.name == call.name and one.state is CallState.DONE and one.arguments != call.arguments for one in later
        ):
            return True
    return bool(call.correction) or (not call.held and call.state in (CallState.REJECTED, CallState.DENIED))


def _corrected(step: Step) -> Step:
    calls, signatures, reply = [], dict(step.signatures), ""
    for call in step.calls:
        if (right := call.correction) and right.name:
            calls.append(Call(right.name, right.arguments))
            signatures.setdefault(right.name, right.signature)  # a model can call only what it is shown
        elif right:
            reply = right.reply
        elif call.state.has_run:
            calls.append(call)
    return replace(step, calls=calls, signatures=signatures, text="" if calls else reply)
