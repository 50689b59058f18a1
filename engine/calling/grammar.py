"""The JSON Schema that holds a call to the offered tools.

It keeps only keywords that every backend compiles. The rest, such as `pattern`, is validated after decoding,
so one odd tool cannot break the others.
"""

from collections.abc import Sequence
from typing import Any

from engine.backends.family import Family
from engine.tools.tool import ChatTool

NO_TOOL = "none"  # the way out, once a call has been opened
MAX_CALLS = 12  # in one step
_TYPES = ("string", "integer", "number", "boolean", "null", "array", "object")
_ANY: dict[str, Any] = {"anyOf": [{"type": kind} for kind in _TYPES]}


def call_schema(tools: Sequence[ChatTool], family: Family) -> dict[str, Any]:
    def call(name: str, arguments: dict[str, Any]) -> dict[str, Any]:
        return _closed({"name": {"const": name}, family.arguments_key: arguments}, ["name", family.arguments_key])

    calls = [call(tool.name, decodable(tool.parameters | {"type": "object"})) for tool in tools]
    one = {"anyOf": [*calls, call(NO_TOOL, _closed({}, []))]}
    return {"type": "array", "items": one, "minItems": 1, "maxItems": MAX_CALLS} if family.calls_in_list else one


def decodable(schema: Any) -> dict[str, Any]:
    if not isinstance(schema, dict):
        return _ANY
    if choices := schema.get("enum") or ([schema["const"]] if "const" in schema else None):
        return {"enum": choices}
    if "properties" not in schema and (options := schema.get("anyOf") or schema.get("oneOf")):
        return {"anyOf": [decodable(option) for option in options]}
    kind = schema.get("type", "object" if "properties" in schema else None)
    if isinstance(kind, list):
        return {"anyOf": [decodable(schema | {"type": option}) for option in kind]}
    if kind == "array":
        return {"type": "array", "items": decodable(schema.get("items"))}
    if kind == "object" and "properties" in schema and not schema.get("additionalProperties"):
        properties = {name: decodable(value) for name, value in schema["properties"].items()}
        return _closed(properties, [name for name in schema.get("required", ()) if name in properties])
    return {"type": kind} if kind in _TYPES else _ANY


def _closed(properties: dict[str, Any], required: list[str]) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}
