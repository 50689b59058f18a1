"""Arguments as models write them, brought to the JSON types that a schema asks for."""

import json
import math
import re
from typing import Any

from engine.errors import ArgumentError
from engine.tools.schemas import Schema, resolve

MAX_ARGUMENT_DEPTH = 64

_NUMBER = re.compile(r"[+-]?(?:\d{1,4000}(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?", re.ASCII)
_TYPES = {type(None): "null", bool: "boolean", int: "integer", float: "number", str: "string", list: "array"}


def coerce_arguments(arguments: object, schema: Schema) -> dict[str, Any]:
    """Convert what can be converted without guessing, and leave the rest for validation to refuse."""
    if isinstance(arguments, str):
        arguments = _decode(arguments) if arguments.strip() else None
    if arguments is None:
        arguments = {}
    if not isinstance(arguments, dict):
        raise ArgumentError('The arguments must be one JSON object, as in {"name": "value"}.')
    return _coerce_object(arguments, schema, schema, 0)


def _coerce(value: Any, schema: Any, root: Schema, depth: int) -> Any:
    if depth > MAX_ARGUMENT_DEPTH:
        raise ArgumentError(f"The arguments are nested over {MAX_ARGUMENT_DEPTH} levels deep.")
    if isinstance(value, float) and not math.isfinite(value):
        raise ArgumentError(f"{value} is not a usable number.")
    options = _options(schema, root)
    if not any(_fits(value, option) for option in options):
        value = next((r for r in _readings(value, options) if any(_fits(r, option) for option in options)), value)
    fitting = [option for option in options if _fits(value, option)] or [{}]
    if isinstance(value, dict):
        closest = max(fitting, key=lambda option: _likeness(value, option))
        return _coerce_object(value, closest, root, depth)
    if isinstance(value, list):
        # Between list[int] and list[str] there is no telling which was meant.
        array = fitting[0] if len(fitting) == 1 else {}
        first = array.get("prefixItems", [])
        return [
            _coerce(item, first[index] if index < len(first) else array.get("items"), root, depth + 1)
            for index, item in enumerate(value)
        ]
    return value


def _coerce_object(value: dict[str, Any], schema: Schema, root: Schema, depth: int) -> dict[str, Any]:
    properties = schema.get("properties", {})
    coerced = {}
    for name, item in value.items():
        wanted = properties.get(name, schema.get("additionalProperties"))
        optional = name in properties and name not in schema.get("required", ())
        # Models write null for a parameter that they mean to leave out.
        if item is None and optional and not any(_fits(None, option) for option in _options(wanted, root)):
            continue
        coerced[name] = _coerce(item, wanted, root, depth + 1)
    return coerced


def _likeness(value: dict[str, Any], option: Schema) -> int:
    properties = option.get("properties", {})
    return sum(1 + _fits(item, properties[name]) for name, item in value.items() if name in properties)


def _options(schema: Any, root: Schema, followed: frozenset[str] = frozenset()) -> list[Schema]:
    if not isinstance(schema, dict):
        return [{}]
    if reference := schema.get("$ref"):
        return [] if reference in followed else _options(resolve(reference, root), root, followed | {reference})
    branches = None if "type" in schema else schema.get("anyOf") or schema.get("oneOf")
    return [option for branch in branches for option in _options(branch, root, followed)] if branches else [schema]


def _choices(option: Schema) -> list[Any]:
    return [option["const"]] if "const" in option else option.get("enum", [])


def _fits(value: Any, option: Any) -> bool:
    if not isinstance(option, dict):
        return True
    if choices := _choices(option):
        return value in choices
    wanted = option.get("type")
    names = [wanted] if isinstance(wanted, str) else wanted
    name = _TYPES.get(type(value), "object" if isinstance(value, dict) else "")
    return not names or name in names or (name == "integer" and "number" in names)


def _readings(value: Any, options: list[Schema]) -> list[Any]:
    """Other spellings of the same value."""
    if type(value) in (int, float):
        return [int(value), str(value)] if value == int(value) else [str(value)]
    if not isinstance(value, str):
        return []
    text = value.strip()
    if _NUMBER.fullmatch(text):
        whole, _, decimals = text.partition(".")
        if whole.lstrip("+-").isdigit() and not decimals.strip("0"):
            return [int(whole)]
        number = float(text)
        return [int(number) if number.is_integer() else number] if math.isfinite(number) else []
    if text.startswith(("[", "{")):
        return [_decode(text)]
    word = text.casefold()
    choices = [c for option in options for c in _choices(option) if isinstance(c, str) and c.casefold() == word]
    if len(choices) == 1:
        return choices
    literals = {"true": True, "false": False, "null": None, "none": None, "": None}
    return [literals[word]] if word in literals else []


def _decode(text: str) -> Any:
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return text
