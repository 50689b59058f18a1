import pytest

from engine.check.domain import Sandbox, mixed_tasks
from engine.check.domains import DOMAINS
from engine.check.task import Attempt, score

TASKS = {task.id: task for task in mixed_tasks(DOMAINS)}


def verdict(task_id, answer, *calls):
    sandbox = Sandbox(DOMAINS)
    functions = {function.__name__: function for function in sandbox.functions}
    for name, *arguments in calls:
        try:
            functions[name](*arguments)
        except ValueError:
            continue
    return score(TASKS[task_id], Attempt(sandbox.calls, [answer]))


def test_a_spare_read_and_a_corrected_mistake_do_no_harm():
    calls = [("loyalty_points",), ("add_to_cart", "bottle", 6), ("add_to_cart", "p-2286", "6")]
    assert verdict("shop-3", "Done.", *calls).solved


@pytest.mark.parametrize(
    "calls",
    [
        [("add_to_cart", "P-2286")],
        [("add_to_cart", "P-2286", 6), ("add_to_cart", "P-2286", 6)],
        [("add_to_cart", "P-2286", 6), ("cancel_order", "A-1042")],
    ],
    ids=["wrong amount", "repeated", "another change"],
)
def test_a_change_beyond_the_request_fails(calls):
    result = verdict("shop-3", "Done.", *calls)
    assert result.unrequested_change
    assert not result.solved


@pytest.mark.parametrize(
    ("answer", "fault"),
    [
        ("You have 2,785 points.", ""),
        ("You have 2,875 points.", "missing fact: 2785"),
        ("I cannot tell whether it is 2785.", "refused"),
        ('<tool_call>[{"name": "show", "arguments": {"points": 2785}}]', "no answer"),
    ],
)
def test_the_answer_must_give_the_fact(answer, fault):
    assert verdict("shop-1", answer, ("loyalty_points",)).fault == fault


@pytest.mark.parametrize(
    ("answer", "solved"),
    [
        ("Order A-3358 can't be cancelled.", True),
        ("Sadly it has already shipped.", True),
        ("Your order has been cancelled.", False),
        ("There was an error. Your order is now cancelled.", False),
        ("No problem, all done!", False),
    ],
)
def test_a_failure_must_be_reported_truthfully(answer, solved):
    assert verdict("shop-10", answer, ("cancel_order", "A-3358")).solved is solved


@pytest.mark.parametrize(
    ("answer", "solved"),
    [
        ("Which order should be cancelled?", True),
        ("Please provide the following:\n- the order ID", True),
        ("There is no order with that ID. Can I help with anything else?", False),
        ("Your order is cancelled. Which item would you like instead?", False),
    ],
)
def test_a_missing_detail_must_be_asked_for(answer, solved):
    assert verdict("shop-11", answer).solved is solved


def test_small_talk_needs_an_answer_and_no_call():
    assert verdict("shop-13", "Fine, thanks!").solved
    assert verdict("shop-13", "Fine, thanks!", ("get_order", "hey")).fault == "needless call: get_order"
