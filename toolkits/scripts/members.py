"""The tools in an imported module."""

import asyncio
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from types import ModuleType
from typing import Any

from engine.tools.docstrings import parse_docstring
from engine.tools.hints import innermost
from engine.tools.literals import literals
from engine.tools.tool import ChatTool
from toolkits.scripts.self_describing import is_self_describing, own_schema


@dataclass(frozen=True)
class Member:
    tool: ChatTool
    start: Callable[[dict[str, Any]], Any]  # takes the arguments; may return a coroutine


def public_functions(module: ModuleType, package: str) -> dict[str, Callable[..., Any]]:
    """Those in `__all__`; failing that, the public ones that were defined in `package` and not in a library."""
    members = vars(module)
    exported = members.get("__all__")
    functions = {}
    for name in [name for name in members if not name.startswith("_")] if exported is None else exported:
        function = defining_function(members.get(name))
        if function and (exported or f"{function.__module__}.".startswith(f"{package}.")):
            functions[name] = members[name]
    return functions


def defining_function(value: Any) -> Any:
    """The `def` behind decorators and partials; None for anything else."""
    if not callable(value) or isinstance(value, type):
        return None
    function = innermost(value)
    if inspect.getattr_static(function, "__wrapped__", None):
        function = inspect.unwrap(function)
    return function if inspect.isfunction(function) or inspect.ismethod(function) else None


def describe(name: str, function: Callable[..., Any], source: str = "") -> Member:
    if not is_self_describing(function):
        tool = ChatTool(function, name=name, source=source)
        return Member(tool, tool.start)
    doc = parse_docstring(function.__doc__, name)
    described = function()
    tool = ChatTool.from_schema(
        own_schema(asyncio.run(described) if inspect.iscoroutine(described) else described, name),
        lambda **arguments: function(arguments or _NoArguments()),
        effect=doc.effect,
        timeout=doc.timeout,
        returns=doc.returns,
        source=source,
        literals=literals(innermost(function)),
    )
    return Member(tool, lambda arguments: tool.function(**arguments))


class _NoArguments(dict[str, Any]):
    """Empty yet true, or `if not info:` would answer a call without arguments with the schema."""

    def __bool__(self) -> bool:
        return True
