import json
from itertools import pairwise
from typing import Literal

import pytest

from engine.tuning.data.generate import generate


def add(a, b): ...


def is_prime(n: int) -> bool:
    """Check whether a number is prime."""


def celsius_to_fahrenheit(celsius: float) -> float: ...


def get_weather(city: str, units: str = "metric", style: str = "brief", api_key: str = "") -> dict:
    """Get the weather.

    Args:
        units: metric or imperial.
    """


def find_people(name: str) -> dict:
    """Find people. Returns the name and the city."""


def lessons(function):
    return [one.messages for one in generate([function], count=40, own_share=1) if one.tools]


def calls(messages):
    return [
        json.loads(m.content)["parameters"] for m in messages if m.content.startswith('{"name": "') and m.role != "tool"
    ]


@pytest.mark.parametrize("function", [add, is_prime, celsius_to_fahrenheit])
def test_a_result_that_must_be_worked_out_is_never_made_up(function):
    examples = lessons(function)
    assert examples
    for messages in examples:
        (arguments,) = calls(messages)
        assert calls(messages[-1:]) == [arguments]
        assert all(isinstance(value, int | float) for value in arguments.values())


def test_an_option_is_taught_only_with_values_that_it_is_known_to_take():
    made = [arguments for messages in lessons(get_weather) for arguments in calls(messages)]
    assert {name for arguments in made for name in arguments} == {"city", "units"}
    assert {arguments.get("units") for arguments in made} == {None, "metric", "imperial"}


def test_a_blank_choice_is_asked_for_in_quotes():
    def get_listing(separator: Literal["", " "]) -> str:
        """Get the listing."""

    examples = lessons(get_listing)
    assert examples
    for messages in examples:
        asked = [message.content.rpartition("</tools>")[2] for message in messages if message.role == "user"]
        assert all(json.dumps(arguments["separator"]) in "".join(asked) for arguments in calls(messages))


def test_a_search_finds_what_it_was_asked_for():
    pairs = [
        (json.loads(said.content)["parameters"]["name"], json.loads(result.content)["name_found"])
        for messages in lessons(find_people)
        for said, result in pairwise(messages)
        if result.role == "tool" and result.content.startswith("{")
    ]
    assert pairs
    assert all(asked == found for asked, found in pairs)
