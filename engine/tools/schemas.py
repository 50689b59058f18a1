"""JSON Schemas in the form that a model reads best: no titles, and no references that it must follow."""

from typing import Any

from engine.errors import ToolDefinitionError

Schema = dict[str, Any]

MAX_SCHEMA_NODES = 20_000
MAX_SCHEMA_DEPTH = 64

_DEFINITIONS = ("$defs", "definitions")
_HOLD_NAMED_SCHEMAS = {"properties", "patternProperties", "dependentSchemas", *_DEFINITIONS}
_HOLD_SCHEMAS = {
    *("items", "prefixItems", "contains", "additionalProperties", "propertyNames"),
    *("anyOf", "oneOf", "allOf", "not", "if", "then", "else"),
}


def resolve(reference: str, root: Schema) -> Any:
    """What a reference within the document points at, or None."""
    start, *steps = reference.split("/")
    node: Any = root if start == "#" else None
    for step in steps:
        if isinstance(node, list):
            node = {str(index): item for index, item in enumerate(node)}
        node = node.get(step.replace("~1", "/").replace("~0", "~")) if isinstance(node, dict) else None
    return node


def tidy_schema(root: Schema, tool_name: str) -> Schema:
    """A copy without titles, in which only recursive references remain."""
    nodes = 0
    recursive = False

    def tidy(node: Any, within: frozenset[str], depth: int) -> Any:
        nonlocal nodes, recursive
        nodes += 1
        if nodes > MAX_SCHEMA_NODES or depth > MAX_SCHEMA_DEPTH:
            raise ToolDefinitionError(
                f"The parameters of {tool_name} have over {MAX_SCHEMA_NODES:,} parts or {MAX_SCHEMA_DEPTH} levels. "
                "Give it simpler ones."
            )
        if isinstance(node, list):
            return [tidy(item, within, depth + 1) for item in node]
        if not isinstance(node, dict):
            return node
        result: Schema = {}
        for key, value in node.items():
            if key == "$ref" and isinstance(value, str):
                if value in within:
                    recursive = True
                    result[key] = value
                elif isinstance(target := resolve(value, root), dict):
                    result = tidy(target, within | {value}, depth + 1) | result
            elif key in ("title", "discriminator", "$id", "$schema", *_DEFINITIONS):
                continue
            elif key in _HOLD_NAMED_SCHEMAS and isinstance(value, dict):
                result[key] = {name: tidy(item, within, depth + 1) for name, item in value.items()}
            else:
                result[key] = tidy(value, within, depth + 1) if key in _HOLD_SCHEMAS else value
        return result

    tidied: Schema = tidy(root, frozenset("#"), 0)
    if recursive:
        for key in root.keys() & _DEFINITIONS:
            tidied[key] = {name: tidy(item, frozenset({"#", f"#/{key}/{name}"}), 0) for name, item in root[key].items()}
    return {"type": "object", "properties": {}} | tidied
