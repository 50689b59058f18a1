"""Both halves are sound: every task can be solved, and only by doing it."""

from collections import Counter
from contextlib import suppress

import pytest

from benchmarks.tools import HALVES
from engine.check.domain import Sandbox, mixed_tasks
from engine.check.task import Attempt, Kind, RanCall, score
from engine.check.wording import mentions

each_half = pytest.mark.parametrize("domains", HALVES.values(), ids=HALVES)


def first(expected):
    return expected[0] if isinstance(expected, tuple) else expected


def reference(task, domains):
    """Makes the needed calls, and answers with nothing but their outcomes."""
    sandbox = Sandbox(domains)
    functions = {function.__name__: function for function in sandbox.functions}
    for need in task.calls:
        with suppress(ValueError, OSError):
            functions[need.name](**{name: first(value) for name, value in need.arguments.items()})
    answer = " ".join(call.outcome for call in sandbox.calls)
    if task.kind is Kind.MISSING_DETAIL:
        answer = f"{first(task.facts[0])}?"
    elif task.kind is Kind.NO_CALL:
        answer = f"Well, {[first(fact) for fact in task.facts]}"
    return Attempt(sandbox.calls, [answer] * len(task.messages))


@each_half
def test_a_perfect_run_solves_every_task_and_a_flawed_one_none(domains):
    for task in mixed_tasks(domains):
        perfect = reference(task, domains)
        assert score(task, perfect).fault == "", task.id
        assert any(call.failed for call in perfect.calls) == (task.kind is Kind.FAILING_TOOL), task.id

        flawed = [Attempt(perfect.calls, [""] * len(task.messages))]
        flawed += [Attempt([*perfect.calls, RanCall("erase", {}, changed=True)], perfect.answers)]
        flawed += [Attempt([c for c in perfect.calls if c is not left], perfect.answers) for left in perfect.calls]
        if task.facts:
            flawed += [Attempt(perfect.calls, ["All done."] * len(task.messages))]
        if task.kind is not Kind.FAILING_TOOL:
            flawed += [Attempt(perfect.calls, ["Sorry, I can't help with that."] * len(task.messages))]
        assert not any(score(task, attempt).solved for attempt in flawed), task.id


@each_half
def test_no_request_gives_its_own_facts_away(domains):
    tasks = [task for task in mixed_tasks(domains) if task.kind is not Kind.MISSING_DETAIL]
    assert [task.id for task in tasks for fact in task.facts if mentions(" ".join(task.messages), fact)] == []


def test_the_halves_have_one_mix_of_kinds_and_nothing_in_common():
    tasks = [mixed_tasks(domains) for domains in HALVES.values()]
    tools = [{function.__name__ for function in Sandbox(domains).functions} for domains in HALVES.values()]
    assert Counter(task.kind for task in tasks[0]) == Counter(task.kind for task in tasks[1])
    assert len({task.id for half in tasks for task in half}) == 2 * len(tasks[0]) >= 120
    assert min(map(len, tools)) >= 30
    assert not tools[0] & tools[1]
