"""A function's type hints, resolved one by one and put into words."""

import dataclasses
import enum
import functools
import inspect
import json
import operator
import sys
import types
import typing
from collections.abc import Callable
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import typing_extensions


def innermost(function: Callable[..., Any]) -> Any:
    """The function that carries the name, docstring and globals, under any partials."""
    while isinstance(function, functools.partial):
        function = function.func
    return function


def resolve_hint(hint: Any, function: Callable[..., Any]) -> Any:
    """Evaluate a hint written as text. Singly, so that a name missing in one hint does not spoil the others."""
    target = inspect.unwrap(innermost(function))
    module = sys.modules.get(getattr(target, "__module__", ""))
    namespace = getattr(target, "__globals__", vars(module) if module else {})
    holder = types.SimpleNamespace(__annotations__={"hint": hint})
    return typing.get_type_hints(holder, namespace, include_extras=True)["hint"]


def for_pydantic(hint: Any, within: tuple[Any, ...] = ()) -> Any:
    """Before Python 3.12, pydantic takes only the TypedDict of typing_extensions."""
    if sys.version_info >= (3, 12):
        return hint
    if typing.is_typeddict(hint):
        if hint in within:
            return dict[str, Any]
        fields = {
            name: for_pydantic(field if name in hint.__required_keys__ else _not_required(field), (*within, hint))
            for name, field in typing.get_type_hints(hint, include_extras=True).items()
        }
        return typing.cast(Any, typing_extensions.TypedDict)(hint.__name__, fields)
    arguments = get_args(hint)
    replaced = tuple(for_pydantic(argument, within) for argument in arguments)
    if all(map(operator.is_, arguments, replaced)):
        return hint
    origin = get_origin(hint)
    generic: Any = Union if origin is types.UnionType else origin
    return generic[replaced if len(replaced) > 1 else replaced[0]]


def _not_required(hint: Any) -> Any:
    return typing.cast(Any, typing_extensions.NotRequired)[hint]


def return_type_text(function: Callable[..., Any], hint: Any) -> str:
    if hint is inspect.Signature.empty:
        return ""
    try:
        return _text(resolve_hint(hint, function))
    except (NameError, AttributeError, SyntaxError, TypeError):
        return hint if isinstance(hint, str) else ""


def _text(hint: Any) -> str:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Annotated:
        return _text(arguments[0])
    if origin in (Union, types.UnionType):
        return " | ".join(map(_text, arguments))
    if origin is Literal:
        return " | ".join(json.dumps(choice, default=str) for choice in arguments)
    if origin is not None:
        return f"{_text(origin)}[{', '.join(map(_text, arguments))}]" if arguments else _text(origin)
    if isinstance(hint, type) and issubclass(hint, enum.Enum):
        return " | ".join(json.dumps(member.value, default=str) for member in hint)
    if fields := _field_names(hint):
        return f"{{{', '.join(fields)}}}"
    if hint is type(None):
        return "None"
    return "..." if hint is Ellipsis else getattr(hint, "__name__", str(hint))


def _field_names(hint: Any) -> list[str]:
    if dataclasses.is_dataclass(hint):
        return [field.name for field in dataclasses.fields(hint)]
    if typing_extensions.is_typeddict(hint):
        return list(hint.__annotations__)
    return list(getattr(hint, "model_fields", None) or getattr(hint, "_fields", ()))
