import random
from itertools import islice

from hypothesis import given
from hypothesis import strategies as st

from engine.tuning.training.packing import Reply, pack
from engine.tuning.training.steps import endless_steps

SYSTEM = [1] * 10


def example(tools, request, length=5):
    prompt = [*SYSTEM, *[tools] * 30, request]
    return [Reply([*prompt, *[request] * length], len(prompt))]


def first_pass(examples, budget):
    steps, coming = [], endless_steps(examples, budget)
    while sum(map(len, steps)) < len(examples):
        steps.append(next(coming))
    return steps


def test_examples_with_the_same_tools_share_a_step_whatever_their_order():
    examples = [example(tools, request) for tools in (2, 3, 4) for request in range(10, 15)]
    steps = first_pass(random.Random(0).sample(examples, len(examples)), budget=80)
    assert sorted([one[0].tokens[len(SYSTEM)] for one in step] for step in steps) == [[2] * 5, [3] * 5, [4] * 5]


@given(st.lists(st.tuples(st.integers(2, 5), st.integers(1, 90)), min_size=1, max_size=30), st.integers(1, 300))
def test_a_pass_has_each_example_once_and_no_step_over_the_budget(shapes, budget):
    examples = [example(tools, 10 + number, length) for number, (tools, length) in enumerate(shapes)]
    steps = first_pass(examples, budget)
    assert sorted(id(one) for step in steps for one in step) == sorted(map(id, examples))
    assert all(len(step) == 1 or len(pack(step).tokens) <= budget for step in steps)


def test_each_pass_has_another_order():
    steps = list(islice(endless_steps([example(tools, 10) for tools in range(2, 10)], budget=1), 16))
    assert steps[:8] != steps[8:]
