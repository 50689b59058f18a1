"""A function's parameters as a JSON Schema, and JSON arguments as the values that it expects."""

import functools
import inspect
from collections.abc import Callable
from inspect import Parameter
from typing import Annotated, Any, get_args, get_origin

from pydantic import BaseModel, ConfigDict, Field, PydanticUserError, TypeAdapter, ValidationError, create_model
from pydantic.fields import FieldInfo
from pydantic.json_schema import GenerateJsonSchema
from pydantic_core import ErrorDetails

from engine.errors import ToolDefinitionError
from engine.secrets import looks_secret
from engine.tools.arguments import Bound, refusal, shown
from engine.tools.docstrings import Docstring
from engine.tools.hints import for_pydantic, resolve_hint
from engine.tools.schemas import tidy_schema

_CONFIG = ConfigDict(allow_inf_nan=False, regex_engine="python-re")
_DOCUMENTED_TYPES = {kind.__name__: kind for kind in (str, int, float, bool, list, dict)}
_UNUSABLE_HINT = (PydanticUserError, NameError, AttributeError, SyntaxError, TypeError)


class _QuietSchema(GenerateJsonSchema):
    ignored_warning_kinds = {"skipped-choice", "non-serializable-default", "skipped-discriminator"}  # noqa: RUF012


class FunctionParameters:
    def __init__(self, function: Callable[..., Any], signature: inspect.Signature, doc: Docstring, name: str) -> None:
        # What a partial has bound is its maker's business. A default would be shown to the model.
        fixed = set(function.keywords if isinstance(function, functools.partial) else ())
        fixed |= {name for name, parameter in signature.parameters.items() if looks_secret(name, parameter.default)}
        self._reserved = set(signature.parameters) | fixed
        self._signature = signature
        self._parameters = [
            parameter
            for parameter in signature.parameters.values()
            if parameter.name not in fixed and parameter.kind not in (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)
        ]
        try:
            self._model, schema = self._build(function, doc)
        except _UNUSABLE_HINT:
            self._parameters = [p for p in self._parameters if _can_be_offered(p, function, doc, name)]
            self._model, schema = self._build(function, doc)
        self.schema = tidy_schema(schema, name)
        if any(parameter.kind is Parameter.VAR_KEYWORD for parameter in signature.parameters.values()):
            self.schema["additionalProperties"] = True

    def _build(self, function: Callable[..., Any], doc: Docstring) -> tuple[type[BaseModel], dict[str, Any]]:
        # Fields go by number, since pydantic keeps names such as `schema` and `_id` for itself.
        fields: dict[str, Any] = {f"p{n}": _field(p, function, doc) for n, p in enumerate(self._parameters)}
        model = create_model("Arguments", __config__=_CONFIG, **fields)
        return model, model.model_json_schema(schema_generator=_QuietSchema)

    def bind(self, arguments: dict[str, Any]) -> Bound:
        try:
            converted = self._model.model_validate(arguments)
        except ValidationError as error:
            raise refusal(map(_reason, error.errors())) from None
        values = {name: value for name, value in arguments.items() if name not in self._reserved}
        for number, parameter in enumerate(self._parameters):
            if parameter.name in arguments or parameter.default is Parameter.empty or _is_field(parameter.default):
                values[parameter.name] = getattr(converted, f"p{number}")
        positional = [p for p in self._signature.parameters.values() if p.kind is Parameter.POSITIONAL_ONLY]
        return [values.pop(p.name, p.default) for p in positional], values


def _is_field(default: object) -> bool:
    return isinstance(default, FieldInfo)


def _field(parameter: Parameter, function: Callable[..., Any], doc: Docstring) -> Any:
    hint = _hint(parameter, function, doc)
    notes = [note for note in get_args(hint)[1:] if isinstance(note, str)] if get_origin(hint) is Annotated else []
    description = notes[0] if notes else doc.parameters.get(parameter.name)
    settings: dict[str, Any] = {"validation_alias": parameter.name} | (
        {"description": description} if description else {}
    )
    if _is_field(parameter.default):
        return Annotated[hint, parameter.default, Field(**settings)]
    return Annotated[hint, Field(**settings)], ... if parameter.default is Parameter.empty else parameter.default


def _hint(parameter: Parameter, function: Callable[..., Any], doc: Docstring) -> Any:
    if parameter.annotation is not Parameter.empty:
        return for_pydantic(resolve_hint(parameter.annotation, function))
    if documented := _DOCUMENTED_TYPES.get(doc.parameter_types.get(parameter.name, "")):
        return documented
    by_default: dict[type, Any] = {bool: bool, str: str, int: int | float, float: float}
    return by_default.get(type(parameter.default), Any)


def _can_be_offered(parameter: Parameter, function: Callable[..., Any], doc: Docstring, tool_name: str) -> bool:
    """A parameter that JSON cannot fill is left at its default, if it has one."""
    try:
        TypeAdapter(_hint(parameter, function, doc)).json_schema(schema_generator=_QuietSchema)
    except _UNUSABLE_HINT as error:
        if parameter.default is not Parameter.empty:
            return False
        cause = error if isinstance(error, NameError) else "a model can write only JSON values"
        raise ToolDefinitionError(
            f"{tool_name} cannot take {parameter}: {cause}. Give it a default, or a type such as str, int, "
            "a list or a dataclass, defined at the top level of the file."
        ) from error
    return True


def _reason(error: ErrorDetails) -> tuple[tuple[object, ...], str]:
    if error["type"] == "missing":
        return error["loc"], "is missing"
    message = error["msg"].removeprefix("Input ").removeprefix("Value error, ").partition(", unable to parse")[0]
    return error["loc"], f"{message} (got {shown(error['input'])})"
