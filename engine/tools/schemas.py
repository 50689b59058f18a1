"""JSON Schemas in the form that a model reads best: no titles, and no references that it must follow."""

from typing import Any

from engine.errors import ToolDefinitionError

Schema = dict[str, Any]

MAX_SCHEMA_NODES = 20_000
MAX_SCHEMA_DEPTH = 64

_DEFINITIONS = ("$defs", "definitions")
_HOLD_NAMED_SCHEMAS = {"properties", "patternProperties", "dependentSchemas", *_DEFINITIONS}
_HOLD_ONE_SCHEMA = {"contains", "additionalProperties", "propertyNames", "not", "if", "then", "else"}
_HOLD_SCHEMA_LISTS = {"prefixItems", "anyOf", "oneOf", "allOf"}
_HOLD_SCHEMAS = {"items", *_HOLD_ONE_SCHEMA, *_HOLD_SCHEMA_LISTS}
_BOUNDS = (
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
    *(end + what for end in ("min", "max") for what in ("Length", "Items", "Properties", "Contains")),
)
_JSON_TYPES: dict[str, tuple[type, ...]] = {
    **dict.fromkeys((*_HOLD_NAMED_SCHEMAS, "dependentRequired"), (dict,)),
    **dict.fromkeys((*_HOLD_ONE_SCHEMA, "unevaluatedItems", "unevaluatedProperties"), (dict, bool)),
    **dict.fromkeys((*_HOLD_SCHEMA_LISTS, "required", "enum", "examples"), (list, tuple)),
    **dict.fromkeys(("$ref", "description", "format", "pattern"), (str,)),
    **dict.fromkeys(_BOUNDS, (int, float)),
    "items": (dict, bool, list),
    "type": (str, list),
    "uniqueItems": (bool,),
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
    """A copy without titles or malformed keywords, in which only recursive references remain."""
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
        if not isinstance(node, dict):
            return node if isinstance(node, bool) else {}
        result: Schema = {}
        for key, value in node.items():
            if not _is_well_formed(key, value):
                continue
            if key == "$ref":
                if value in within:
                    recursive = True
                    result[key] = value
                elif isinstance(target := resolve(value, root), dict):
                    result = tidy(target, within | {value}, depth + 1) | result
            elif key in ("title", "discriminator", "$id", "$schema", *_DEFINITIONS):
                continue
            elif key in _HOLD_NAMED_SCHEMAS:
                result[key] = {name: tidy(item, within, depth + 1) for name, item in value.items()}
            elif key in _HOLD_SCHEMAS and isinstance(value, list | tuple):
                result[key] = [tidy(item, within, depth + 2) for item in value]
            else:
                result[key] = tidy(value, within, depth + 1) if key in _HOLD_SCHEMAS else value
        return result

    tidied: Schema = tidy(root, frozenset("#"), 0)
    if recursive:
        for key in (key for key in _DEFINITIONS if isinstance(root.get(key), dict)):
            tidied[key] = {name: tidy(item, frozenset({"#", f"#/{key}/{name}"}), 0) for name, item in root[key].items()}
    return {"type": "object", "properties": {}} | tidied


def _is_well_formed(key: str, value: object) -> bool:
    """Servers send such slips as `"required": null`. The tool is then left to check that for itself."""
    if key in ("required", "type") and isinstance(value, list):
        return all(isinstance(name, str) for name in value)
    kinds = _JSON_TYPES.get(key)
    return kinds is None or (bool in kinds if isinstance(value, bool) else isinstance(value, kinds))
