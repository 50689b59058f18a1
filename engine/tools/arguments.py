"""Checking a call's arguments, against a function's signature or a JSON Schema."""

import json
import re
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from typing import Any, Protocol

from engine.errors import ArgumentError, ToolDefinitionError
from engine.tools.schemas import Schema, tidy_schema

Bound = tuple[list[Any], dict[str, Any]]
MAX_REASONS = 3


class Parameters(Protocol):
    schema: Schema

    def bind(self, arguments: dict[str, Any]) -> Bound:
        """What to call the function with. Raises ArgumentError."""


def check_names(arguments: dict[str, Any], schema: Schema) -> None:
    """Name unknown and missing arguments together, since one is often a misspelling of the other."""
    names = schema["properties"]
    open_ended = schema.get("additionalProperties") not in (None, False) or any(
        key in schema for key in ("patternProperties", "anyOf", "oneOf", "allOf", "if")
    )
    unknown = [] if open_ended else [name for name in arguments if name not in names]
    reasons = [f"there is no parameter {shown(name)}" for name in unknown[:MAX_REASONS]]
    reasons += [f"{name} is missing" for name in schema.get("required", ()) if name not in arguments]
    if reasons:
        expected = f"The parameters are: {', '.join(names)}." if names else "It takes no arguments."
        raise ArgumentError(f"{'; '.join(reasons)}. {expected}" if unknown else f"{'; '.join(reasons)}.")


def refusal(reasons: Iterable[tuple[Iterable[object], str]]) -> ArgumentError:
    """From pairs of a place in the arguments and what is wrong there."""
    lines = dict.fromkeys(f"{'.'.join(map(str, place)) or 'arguments'}: {reason}" for place, reason in reasons)
    return ArgumentError("; ".join(list(lines)[:MAX_REASONS]) + ".")


def shown(value: object) -> str:
    text = json.dumps(value, ensure_ascii=False, default=str)
    return text if len(text) <= 60 else text[:59] + "…"


class SchemaParameters:
    """Parameters known only by their JSON Schema."""

    def __init__(self, schema: object, tool_name: str) -> None:
        if not isinstance(schema, dict) or not isinstance(schema.get("properties", {}), dict):
            raise ToolDefinitionError(
                f'The parameters of {tool_name} must be a JSON Schema, as in {{"type": "object", "properties": {{}}}}.'
            )
        self._tool_name = tool_name
        self.schema = tidy_schema(schema, tool_name)

    @cached_property
    def _validator(self) -> Any:
        from referencing import Registry

        # With its own registry, jsonschema fetches no schema from the network.
        return _validator_class()(self.schema, registry=Registry())

    def bind(self, arguments: dict[str, Any]) -> Bound:
        from jsonschema.exceptions import UnknownType, best_match
        from referencing.exceptions import Unresolvable

        try:
            errors = [best_match([error]) for error in self._validator.iter_errors(arguments)]
        except (UnknownType, Unresolvable, TypeError, AttributeError, RecursionError, re.error) as error:
            reason = str(error).partition("\n")[0]
            raise ArgumentError(f"{self._tool_name} cannot be called: its schema is invalid ({reason}).") from error
        if errors:
            raise refusal(
                (error.absolute_path, error.message.replace(repr(error.instance), shown(error.instance), 1))
                for error in errors
            )
        return [], arguments


@cache
def _validator_class() -> Any:
    from jsonschema import Draft7Validator, Draft202012Validator, validators

    standard = Draft202012Validator.VALIDATORS

    def pattern(*context: Any) -> Iterator[Any]:
        try:
            yield from standard["pattern"](*context)
        except re.error:
            return  # JavaScript's syntax, such as \p{L}: the tool must check for itself

    def items(validator: Any, wanted: Any, *context: Any) -> Iterator[Any]:
        keywords = Draft7Validator.VALIDATORS if isinstance(wanted, list) else standard  # a list is the older tuple
        yield from keywords["items"](validator, wanted, *context)

    return validators.extend(Draft202012Validator, {"pattern": pattern, "items": items})  # type: ignore[no-untyped-call]
