"""Chainring, through its public API."""

import time
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from functools import partial
from types import SimpleNamespace

from benchmarks.bfcl_data import Case
from benchmarks.clients import Timed
from benchmarks.clients.typist import typing
from engine import ChainEngine, ChatTool, ChatToolKit
from engine.check import attempt as check
from engine.check.domain import Domain
from engine.check.task import RanCall, Task
from engine.events import CallProposed, Done, Event, Failed, ResponseStarted
from engine.stop import StopToken
from engine.turn import Turn


def attempt(
    model: str, task: Task, domains: Sequence[Domain], typed: bool = False, crowd: Sequence[ChatTool] = ()
) -> Timed:
    """`crowd` holds further tools."""
    turns: list[Turn] = []
    seconds = 0.0

    def new_engine(toolkit: ChatToolKit) -> SimpleNamespace:
        engine = _new_engine(model, ChatToolKit([*toolkit, *crowd]))
        engine.toolkit.prepare_search(StopToken())
        return SimpleNamespace(stream=partial(send, engine))

    def send(engine: ChainEngine, message: str) -> Iterator[Event]:
        nonlocal seconds
        with typing(engine, message) if typed else nullcontext():
            started = time.perf_counter()
            yield from engine.stream(message)
            seconds += time.perf_counter() - started
        turns.append(engine.conversation.last)

    made = check.attempt(new_engine, task, domains)
    first_tokens = [turn.timings.first_token_seconds or 0.0 for turn in turns]
    tokens_read = sum(turn.timings.tokens_read for turn in turns)
    return Timed(made.calls, made.answers, made.error, seconds, first_tokens, tokens_read)


def first_response(model: str, case: Case) -> Timed:
    """The first calls that the engine puts forward. BFCL has no results to go on from, so the turn stops there."""
    engine = _new_engine(model, ChatToolKit(ChatTool.from_schema(schema, lambda **_: "") for schema in case.functions))
    result = Timed()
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
