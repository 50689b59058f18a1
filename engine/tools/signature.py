"""A tool in one line of near-Python, at well under half the tokens of its JSON Schema."""

import json
from typing import Any

from engine.tools.tool import ChatTool

DESCRIPTION_LIMIT = 600  # characters; some MCP servers send pages
_TYPE_NAMES = {"string": "str", "integer": "int", "number": "float", "boolean": "bool", "null": "None"}


def signature(tool: ChatTool) -> str:
    result = f" -> {tool.return_type}" if tool.return_type else ""
    sentences = [_sentence(tool.description), *_parameter_notes(tool.parameters)]
    if tool.returns:
        sentences.append(_sentence(f"Returns: {tool.returns}"))
    about = " ".join(filter(None, sentences))
    return f"{tool.name}({_fields(tool.parameters)}){result}" + (f"  # {about}" if about else "")


def _fields(schema: dict[str, Any]) -> str:
    def field(name: str, kind: Any) -> str:
        if name in schema.get("required", ()):
            return f"{name}: {_type(kind)}"
        default = kind.get("default") if isinstance(kind, dict) else None
        return f"{name}: {_type(kind)} = {'None' if default is None else _literal(default)}"

    return ", ".join(field(name, kind) for name, kind in schema.get("properties", {}).items())


def _type(schema: Any) -> str:
    if not isinstance(schema, dict):
        return "Any"
    if choices := schema.get("enum") or ([schema["const"]] if "const" in schema else None):
        return " | ".join(map(_literal, choices))
    kind = schema.get("type")
    if options := schema.get("anyOf") or schema.get("oneOf"):
        return " | ".join(dict.fromkeys(map(_type, options)))
    if isinstance(kind, list):
        return " | ".join(_type(schema | {"type": option}) for option in kind)
    if kind == "array":
        items = ", ".join(map(_type, schema.get("prefixItems", ()))) or _type(schema.get("items"))
        return f"list[{items}]"
    if kind == "object":
        return f"{{{_fields(schema)}}}" if schema.get("properties") else "dict"
    if schema.get("format") in ("date", "time", "date-time"):
        return f"str (ISO {schema['format']})"
    return _TYPE_NAMES.get(str(kind), "Any")


def _parameter_notes(schema: Any) -> list[str]:
    if not isinstance(schema, dict):
        return []
    notes = []
    for name, kind in schema.get("properties", {}).items():
        if isinstance(kind, dict) and kind.get("description"):
            notes.append(_sentence(f"{name}: {kind['description']}"))
        notes += _parameter_notes(kind)
    for inner in (schema.get("items"), *schema.get("anyOf", ())):
        notes += _parameter_notes(inner)
    return notes


def _literal(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _sentence(text: str) -> str:
    line = " ".join(text.split())
    if len(line) > DESCRIPTION_LIMIT:
        return line[:DESCRIPTION_LIMIT] + "…"
    return line + "." if line[-1:].isalnum() else line
