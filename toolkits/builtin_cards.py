"""How to teach the built-in tools, whose requests and results need no guessing."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from engine.tools.tool import ChatTool
from engine.tuning.data.cards import Card, written_card
from engine.tuning.data.values import Dice, resource
from toolkits.builtin import calculator
from toolkits.bundled import PACKAGE


def builtin_cards(tools: Iterable[ChatTool]) -> Iterator[Card]:
    """Only the calculator is run, which changes and reaches nothing. A user's tool of the same name gets no card."""
    tables = resource("builtin")
    for tool in tools:
        if (table := tables.get(tool.name)) and getattr(tool.function, "__module__", "").startswith(f"{PACKAGE}."):
            card = written_card(tool, table.get("topic", tool.source), tool.effect.may_change, table)
            if tool.function is getattr(calculator, tool.name, None):
                card.work_out = partial(_calculated, tool)
            yield card


def _calculated(tool: ChatTool, arguments: dict[str, Any], dice: Dice) -> Any:
    if tool.function is calculator.current_time:  # on the example's day, not by the clock
        clock = Dice(dice.today.toordinal())  # the same for all of its calls
        time = f"{clock.randint(6, 14):02}:{clock.randrange(60):02}"  # it is that day from Chicago to Tokyo
        return calculator.convert_time(f"{dice.today} {time}", "UTC", arguments.get("timezone", "UTC"))
    return tool.call(arguments)
