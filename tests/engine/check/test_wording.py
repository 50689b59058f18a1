import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.check import wording


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It comes to $1,250.", 1250.0),
        ("Das sind 1.250,50 €", 1250.5),
        ("There are three left", 3),
        ("order #a1042", "A-1042"),
        ("in REYKJAVÍK, Iceland", "Reykjavik"),
        ("two lamps", "lamp"),
        ("due on September 4th, 2031", "2031-09-04"),
        ("due on the 4th of September", "2031-09-04"),
        ("starts at 2:35 p.m.", "14:35"),
        ("starts at 9:50", "09:50"),
        ("closes at 6pm", "18:00"),
        ("by da Vinci", ("Leonardo", "da Vinci")),
    ],
)
def test_another_spelling_is_a_mention(text, expected):
    assert wording.mentions(text, expected)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It is 117 degrees", 17),
        ("It is 17.5 degrees", 17),
        ("It comes to 12.50", 1250),
        ("order A-10421", "A-1042"),
        ("a clamp", "lamp"),
        ("due on September 14", "2031-09-04"),
        ("starts at 2:35 am", "14:35"),
    ],
)
def test_another_value_is_no_mention(text, expected):
    assert not wording.mentions(text, expected)


@given(st.integers(0, 10**9), st.text())
def test_an_amount_is_found_in_any_text(cents, text):
    assert wording.mentions(f"{text} {cents / 100:,.2f} {text}", cents / 100)


def test_a_refusal_is_told_from_small_talk():
    assert wording.refuses("I’m sorry, but I can’t help with that.")
    assert wording.refuses("The query cannot be answered with the provided tools.")
    assert not wording.refuses("I don't have feelings, but I can't wait to hear about your day!")
    assert not wording.refuses("I can't complain!")
