"""Chainring, through its public API."""

from collections.abc import Sequence
from functools import partial

from benchmarks.bfcl_data import Case
from engine import ChainEngine, ChatTool, ChatToolKit
from engine.check import attempt as check
from engine.check.domain import Domain
from engine.check.task import Attempt, RanCall, Task
from engine.events import CallProposed, Done, Failed, ResponseStarted


def attempt(model: str, task: Task, domains: Sequence[Domain]) -> Attempt:
    return check.attempt(partial(_new_engine, model), task, domains)


def first_response(model: str, case: Case) -> Attempt:
    """The first calls that the engine puts forward. BFCL has no results to go on from, so the turn stops there."""
    engine = _new_engine(model, ChatToolKit(ChatTool.from_schema(schema, lambda **_: "") for schema in case.functions))
    result = Attempt()
    stopped = False
    for event in engine.stream(case.question):
        match event:
            case CallProposed(call) if not stopped:
                result.calls.append(RanCall(call.name, call.arguments))
            case ResponseStarted() if result.calls:
                stopped = True
                engine.stop()
            case Done(turn):
                result.answers.append(turn.answer)
            case Failed(message):
                result.error = message
    return result


def _new_engine(model: str, toolkit: ChatToolKit) -> ChainEngine:
    engine = ChainEngine(model, toolkit, temperature=0)
    engine.default_printing = False
    return engine
