"""Runs one task through the product's loop."""

from collections.abc import Callable, Iterator, Sequence
from typing import Protocol

from engine.check.domain import Domain, Sandbox
from engine.check.task import Attempt, Task
from engine.events import Done, Event, Failed
from engine.tools.toolkit import ChatToolKit


class Streaming(Protocol):
    def stream(self, message: str, /) -> Iterator[Event]: ...


def attempt(new_engine: Callable[[ChatToolKit], Streaming], task: Task, domains: Sequence[Domain]) -> Attempt:
    """In a new conversation, with the tools of all the domains enabled and their data fresh."""
    sandbox = Sandbox(domains)
    engine = new_engine(ChatToolKit(sandbox.functions))
    result = Attempt(sandbox.calls)
    for message in task.messages:
        for event in engine.stream(message):
            if isinstance(event, Done):
                result.answers.append(event.turn.answer)
            elif isinstance(event, Failed):
                result.error = event.message
        if result.error:
            break
    return result
