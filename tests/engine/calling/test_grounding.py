import time

import pytest

from engine.calling.grounding import Evidence
from engine.tools.toolkit import ChatToolKit
from engine.turn import Call, CallState, Step, Turn

TODAY = time.strftime("%Y-%m-%d")


def find_order(customer: str) -> dict:
    """Find a customer's order. Returns the order id."""


def act(
    order_id: str, to: str, text: str, amount: float, day: str, currency: str, hour: str, company: str = ""
) -> None:
    """Do something.

    :param hour: such as 07:30
    :param company: e.g. Oslo Marine
    """


def made_up(message, name, value, certainty, result=None):
    toolkit = ChatToolKit([find_order, act])
    calls = [Call("find_order", {}, state=CallState.DONE, result=result)] if result else []
    evidence = Evidence([Turn(message, steps=[Step(calls=calls)])], "", toolkit)
    return bool(evidence.made_up(toolkit.get("act"), {name: value}, {name: certainty}))


@pytest.mark.parametrize(
    ("message", "name", "value", "certainty"),
    [
        ("cancel a-1042", "order_id", "A-1042", 0.1),
        ("mail JO@fern.test.", "to", "jo@fern.test", 0.1),
        ("pay 1.250,50", "amount", 1250.5, 0.1),
        ("buy two", "amount", 2, 0.8),
        ("book it for today", "day", TODAY, 0.95),
        ("at 7.30", "hour", "07:30", 0.9),
        ("in oslo please", "company", "Oslo Marine", 0.9),
        ("the living room", "text", "living_room", 0.4),
        ("in euros", "currency", "EUR", 0.9),
        ("remind me on 21 October 2031", "day", "2031-10-21", 0.2),
        ("remind me tomorrow", "day", "2031-10-22", 0.6),
        ("say that I'm late", "text", "Sorry, I am running late", 0.05),
        ("mail Jo a few cheerful lines for her birthday", "text", "Roses are red, the cake is sweet, and so on", 0.0),
        ("给王伟发消息", "to", "王伟", 0.1),
    ],
)
def test_a_value_that_was_given_or_derived_passes(message, name, value, certainty):
    assert not made_up(message, name, value, certainty)


@pytest.mark.parametrize(
    ("message", "name", "value", "certainty"),
    [
        ("cancel my order", "order_id", "12345", 1.0),
        ("cancel the lamp", "order_id", "lamp", 1.0),
        ("cancel A-10425", "order_id", "A-1042", 1.0),
        ("mail Dana Reyes", "to", "dana.reyes@example.com", 1.0),
        ("move some money", "amount", 1000, 0.8),
        ("set a reminder", "day", "2023-01-01", 0.1),
        ("look up Pat Doe", "company", "Doe Inc.", 0.3),
        ("buy tickets", "amount", 1, 0.6),
        ("book it", "day", TODAY, 0.8),
        ("set an alarm", "hour", "07:30", 1.0),
        ("look someone up", "company", "Oslo Marine", 0.95),
        ("act for me", "text", "act", 0.2),
        ("when is the film on", "text", "The Third Man", 0.2),
        ("kale seeds", "order_id", "KALE", 0.2),
        ("convert it", "currency", "currency", 0.9),
    ],
)
def test_a_value_from_nowhere_is_made_up(message, name, value, certainty):
    assert made_up(message, name, value, certainty)


def test_a_sample_in_the_models_own_question_is_no_evidence():
    toolkit, question = ChatToolKit([act]), Step(text="When, such as 07:30?", awaits={"act": ["hour"]})
    evidence = Evidence([Turn("set an alarm", steps=[question]), Turn("never mind")], "", toolkit)
    assert evidence.made_up(toolkit.get("act"), {"hour": "07:30"}, {"hour": 1.0}) == ["hour"]


def test_an_id_from_a_result_passes():
    assert not made_up("cancel Jo's order", "order_id", "ord_x", 0.1, result={"order_id": "ord_x"})
