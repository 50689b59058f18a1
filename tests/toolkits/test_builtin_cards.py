import json
from importlib import import_module
from itertools import pairwise

import pytest

from engine.tools.tool import ChatTool
from engine.tuning.data.cards import Use
from engine.tuning.data.generate import generate
from engine.tuning.data.values import Dice, slots_in
from toolkits.builtin import calculator
from toolkits.builtin_cards import builtin_cards
from toolkits.bundled import PACKAGE, builtin_names
from toolkits.scripts.members import public_functions


def tools_of(name):
    module = import_module(f"{PACKAGE}.{name}")
    return [ChatTool(function) for function in public_functions(module, module.__name__).values()]


@pytest.mark.parametrize("name", builtin_names())
def test_every_built_in_tool_has_a_card_that_fits_its_signature(name):
    tools = tools_of(name)
    cards = list(builtin_cards(tools))
    assert [card.tool for card in cards] == tools
    for card in cards:
        for ask in card.whole_asks:
            use = Use.draw(card, Dice(0), ask)
            assert card.tool.validate(use.arguments) == use.arguments
            assert not slots_in(use.request() + use.answer())
            assert use.answer() or card.call_only


def test_the_calculators_results_are_true():
    tools, checked = tools_of("calculator"), set()
    for example in generate(tools, count=40, own_share=1, known=builtin_cards(tools)):
        for said, result in pairwise(example.messages):
            if result.role == "tool" and not result.content.startswith("Error"):
                name, arguments = json.loads(said.content).values()
                if name in example.tools and name != "current_time":
                    assert result.content == str(getattr(calculator, name)(**arguments))
                    checked.add(name)
    assert len(checked) == 4


def test_a_tool_of_the_users_is_not_taken_for_the_calculators():
    def calculate(expression: str) -> float:
        raise AssertionError("a tool ran")

    assert list(builtin_cards([ChatTool(calculate)])) == []
