"""The practice tools of resources/tuning/practice/, as cards."""

import re
from typing import Any

from engine.tools.effect import Effect
from engine.tools.tool import ChatTool
from engine.tuning.data.cards import WHOLE, Card, Deck, Link, draws_in, written_card
from engine.tuning.data.values import Dice, resource
from resources import names_in, read_toml

TOPICS = 6  # in a deck, which then has about as many tools as a user has on
_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean", list: "array"}


def practice_topics() -> dict[str, Any]:
    return {topic: tools for file in names_in("tuning/practice") for topic, tools in read_toml(file).items()}


def practice_deck(dice: Dice, size: int = TOPICS) -> Deck:
    """Each deck names the tools a little differently, so that a model has to read the names, not recall them."""
    made = (
        (_card(topic, name, table | {"talk": tools["talk"]}, dice), table)
        for topic, tools in dice.sample(list(practice_topics().items()), size)
        for name, table in tools.items()
        if name != "talk"
    )
    tables = dict({card.tool.name: (card, table) for card, table in made}.values())  # two topics may share a name

    def links(card: Card) -> list[Link]:
        return [
            Link(other, name if name in other.gives else next(iter(other.gives)), name)
            for other, table in tables.items()
            if other.topic == card.topic and (name := table.get("feeds")) in card.takes and other is not card
        ]

    return Deck(list(tables), links)


def _card(topic: str, name: str, table: dict[str, Any], dice: Dice) -> Card:
    takes, gives = draws_in(table.get("takes", {})), draws_in(table.get("gives", {}))
    defaults, changes = table.get("defaults", {}), "fails" in table
    properties: dict[str, dict[str, Any]] = {}
    for parameter, draw in takes.items():
        schema = properties.setdefault(parameter, {"type": _TYPES[type(draw(dice).value)]})
        if schema["type"] == "array":
            schema["items"] = {"type": "string"}
        if parameter in table.get("enums", ()):
            schema["enum"] = list(dict.fromkeys(c.rpartition("=")[2] for c in table["takes"][parameter].split("|")))
        if defaults.get(parameter, "") != "":
            schema["default"] = defaults[parameter]
    parameters = {"type": "object", "properties": properties, "required": [p for p in takes if p not in defaults]}
    declared = Effect.CHANGES if changes else Effect.READS
    tool = ChatTool.from_schema(
        {"name": _renamed(name, dice), "description": table["about"], "parameters": parameters},
        dict,
        effect=dice.choice([declared, Effect.UNDECLARED]),
        return_type=_return_type(table, {field: draw(dice).value for field, draw in gives.items()}),
    )
    return written_card(tool, topic, changes, table)


def _renamed(name: str, dice: Dice) -> str:
    verb, _, rest = name.partition("_")
    if others := resource("phrases")["synonyms"].get(verb):
        name = f"{dice.choice([verb, *others])}_{rest}".lstrip("_")
    return re.sub("_(.)", lambda found: found[1].upper(), name) if dice.chance(0.08) else name


def _return_type(table: dict[str, Any], sample: dict[str, Any]) -> str:
    types = {"list[str]" if isinstance(value, list) else type(value).__name__ for value in sample.values()}
    if "receipt" in table or not types:
        return "str" if "receipt" in table else "None"
    inner = types.pop() if len(types) == 1 else "Any"
    return inner if WHOLE in sample else "list[dict]" if table.get("rows") else f"dict[str, {inner}]"
