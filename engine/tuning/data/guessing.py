"""Plausible values for a parameter or a result's field, from its name, schema and description."""

import json
import re
from collections.abc import Sequence
from functools import partial
from typing import Any

from engine.tools.search.text import spoken
from engine.tuning.data.values import Dice, Draw, Value, kind, number, resource, several, written

DEEPEST = 4  # levels of a nested argument
_EXAMPLE = re.compile(r"""(?:such as|e\.g\.,?|for example,?) ["'`]?([\w/@:+-]+(?:\.\w+)*)""")
_CHOICES = re.compile(r"""(?i)(?:(?:either|one of):? )?((?:["'`]?[\w-]+["'`]?,? )+or ["'`]?[\w-]+["'`]?)\.?""")
_FORMATS = {"date": "date", "time": "time", "date-time": "moment", "email": "email", "uri": "url", "uuid": "uuid"}
_CODED = {"phone", "currency", "language", "postcode"}
_SECRETS = {"key", "apikey", "token", "secret", "password"}
_VAGUE = {"name", "title", "query", "q", "kind", "type", "term", "keyword", "source", "destination", "target"}


def name_words(name: str) -> list[str]:
    return spoken(name).lower().split() or [name]


def completed(name: str, declared: Any) -> dict[str, Any]:
    """With the type that a bare name implies, and the choices that a description such as "asc or desc" lists."""
    schema = plain_schema(declared)
    if not schema.keys() & {"type", "enum", "const", "properties"}:
        is_number = re.fullmatch(r"([a-z]|num|number)\d?", name) or _lookup("numbers", name_words(name)[-1:])
        return schema | {"type": "integer"} if is_number and name_words(name)[-1] != "id" else schema
    if "enum" not in schema and (listing := _CHOICES.fullmatch(str(schema.get("description", "")))):
        choices = [choice.strip("\"'`") for choice in re.split(r",? or |, ", listing[1])]
        if schema.get("default") in choices:  # which shows that they are values, unlike "name or id"
            return schema | {"enum": choices}
    return schema


def can_be_guessed(name: str, schema: dict[str, Any], tool_name: str, about: str) -> bool:
    """Not a key or a password, nor a setting whose other values are anyone's guess."""
    description = str(schema.get("description", ""))
    if name_words(name)[-1] in _SECRETS:
        return False
    is_setting = isinstance(schema.get("default"), str) and schema["default"] != ""
    has_clue = schema.keys() & {"enum", "examples", "format"} or _EXAMPLE.search(description or about)
    return bool(not is_setting or has_clue or text_kind(name, description, tool_name) != "word")


def plain_schema(schema: Any) -> dict[str, Any]:
    """The first alternative that is not null."""
    if not isinstance(schema, dict):
        return {}
    for option in schema.get("anyOf") or schema.get("oneOf") or ():
        if "properties" not in schema and plain_schema(option).get("type") != "null":
            return {key: value for key, value in schema.items() if key not in ("anyOf", "oneOf")} | plain_schema(option)
    if isinstance(types := schema.get("type"), list):
        return schema | {"type": next((name for name in types if name != "null"), "null")}
    return schema


def text_kind(name: str, description: str = "", tool_name: str = "") -> str:
    """The name of the pool that fits best. What a vague name such as `name` means is up to the tool."""
    own, about = name_words(name), re.findall(r"\w+", description.lower())
    if "yyyy" in about:
        return "moment" if "hh" in description.lower() else "date"
    clues = own[::-1] if own[-1] not in _VAGUE else [*own[-2::-1], *name_words(tool_name)[::-1], *about, own[-1]]
    if own[-1] in ("address", "to", "recipient") and {"email", "mail"} & {*own, *about, *name_words(tool_name)}:
        return "email"
    if own[-1] in ("number", "code") and (stronger := _lookup("texts", own[:-1])) in _CODED:
        return stronger
    return _lookup("texts", [*clues, *about]) or "word"


def guess_argument(name: str, schema: Any, tool_name: str, about: str, depth: int = 0) -> Draw:
    schema = completed(name, schema)
    description, type_name = str(schema.get("description", "")), schema.get("type")
    if choices := schema.get("enum") or ([schema["const"]] if "const" in schema else schema.get("examples")):
        return partial(_one_of, [choice for choice in choices if choice is not None] or [None])
    if type_name == "boolean":
        return partial(_one_of, [not schema["default"]] if "default" in schema else [True, False])
    if type_name in ("integer", "number"):
        return _number(name, schema)
    if type_name in ("array", "object") and depth >= DEEPEST:
        return partial(_one_of, [[] if type_name == "array" else {}])
    inner = partial(guess_argument, tool_name=tool_name, about=about, depth=depth + 1)
    if type_name == "array":
        if parts := schema.get("prefixItems"):
            return partial(_tuple, [inner(name, part) for part in parts])
        return partial(several, inner(name.removesuffix("s") or name, schema.get("items")), least=1)
    if type_name == "object" or "properties" in schema:
        fields = schema.get("properties") or {"label": {}}
        wanted = [field for field in fields if field in schema.get("required", ())] or list(fields)[:2]
        return partial(_record, {field: inner(field, fields[field]) for field in wanted})
    pool = _FORMATS.get(str(schema.get("format"))) or text_kind(name, description, tool_name)
    if pool in ("word", "id") and (examples := _EXAMPLE.findall(description or about)):
        return kind("|".join(re.sub(r"[1-9]", "#", example) for example in examples) + "|{" + pool + "}")
    return kind(pool)


def guess_field(name: str, is_number: bool, tool_name: str) -> Draw:
    """Unless the return type says that it `is_number`, its name decides."""
    own = name_words(name)
    is_text = _lookup("texts", own[-1:]) and own[0] != "number"  # as in "number in stock"
    if is_number or (not is_text and _lookup("numbers", own)):
        return kind(_lookup("numbers", [*own[::-1], *name_words(tool_name)]) or "2..480")
    return kind(text_kind(name, tool_name="" if own[-1] == "title" else tool_name))


def _lookup(table: str, clues: Sequence[str]) -> str:
    rows = resource("values")[table]
    found = (key for clue in clues for key, names in rows.items() if {clue, clue.removesuffix("s")} & {*names.split()})
    return next(found, "")


def _number(name: str, schema: dict[str, Any]) -> Draw:
    usual = _lookup("numbers", [*name_words(name)[::-1], *re.findall(r"\w+", str(schema.get("description", "")))])
    low, high = map(float, (usual or "2..40").split(".."))
    bounds = {key: value for key, value in schema.items() if isinstance(value, int | float)}
    least = bounds.get("minimum", bounds.get("exclusiveMinimum", -1e18) + 0.1)
    most = bounds.get("maximum", bounds.get("exclusiveMaximum", 1e18) - 0.1)
    if not least <= low <= high <= most:
        low = least if least > -1e17 else min(low, most - 10)
        high = min(most, low + max(high, 10))
    is_whole = schema["type"] == "integer"
    return lambda dice: number(low, high, 0 if is_whole or (high - low > 3 and dice.chance(0.8)) else 1, dice)


def _one_of(choices: Sequence[Any], dice: Dice) -> Value:
    choice = dice.choice(choices)
    said = written(choice).replace("_", " ")
    return Value(choice, said if said.strip() else json.dumps(choice))


def _tuple(parts: Sequence[Draw], dice: Dice) -> Value:
    drawn = [draw(dice) for draw in parts]
    return Value([part.value for part in drawn], ", ".join(part.said for part in drawn))


def _record(fields: dict[str, Draw], dice: Dice) -> Value:
    drawn = {name: draw(dice) for name, draw in fields.items()}
    is_address = "street" in drawn  # whose parts people do not label
    said = ", ".join(part.said if is_address else f"{spoken(name)} {part.said}" for name, part in drawn.items())
    return Value({name: part.value for name, part in drawn.items()}, said)
