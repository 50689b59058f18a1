"""Functions in the style of OpenAI Assistants code, which return their own schema when called with nothing."""

import ast
import inspect
import textwrap
from collections.abc import Callable, Iterator
from typing import Any

from engine.errors import ToolDefinitionError
from engine.tools.syntax import parse_module

Definition = ast.FunctionDef | ast.AsyncFunctionDef


def written_description(node: Definition) -> dict[str, str] | None:
    """If the source shows this style, the name and description as far as they are spelt out there."""
    parameters = [*node.args.posonlyargs, *node.args.args]
    defaults = [ast.unparse(default) for default in node.args.defaults]
    if len(parameters) != 1 or defaults != ["None"]:
        return None
    for part in (part for statement in _when_called_bare(node.body, parameters[0].arg) for part in ast.walk(statement)):
        fields = _fields(part)
        if {"name", "description", "parameters"} <= fields.keys():
            constants = {key: value.value for key, value in fields.items() if isinstance(value, ast.Constant)}
            return {key: text for key, text in constants.items() if isinstance(text, str)}
    return None


def _when_called_bare(body: list[ast.stmt], name: str) -> Iterator[ast.stmt]:
    """The statements that run when the parameter is None. None of them, unless the function tests for that."""
    for index, statement in enumerate(body):
        if isinstance(statement, ast.If):
            test = ast.unparse(statement.test)
            absent = test.partition(" or ")[0] in (f"{name} is None", f"{name} == None", f"not {name}")
            if absent or test in (f"{name} is not None", f"{name} != None", name):
                branch = statement.body if absent else statement.orelse or body[index + 1 :]
                if any(isinstance(step, ast.Return) for step in branch):
                    yield from (*body[:index], *branch)
                return


def _fields(node: ast.AST) -> dict[str, ast.expr]:
    if isinstance(node, ast.Dict):
        pairs = zip(node.keys, node.values, strict=True)
        return {str(key.value): value for key, value in pairs if isinstance(key, ast.Constant)}
    if isinstance(node, ast.Call) and ast.unparse(node.func) == "dict":
        return {keyword.arg: keyword.value for keyword in node.keywords if keyword.arg}
    return {}


def is_self_describing(function: Callable[..., Any]) -> bool:
    """Judged from the source, since calling an ordinary function to find out could change something."""
    if getattr(inspect.unwrap(function), "__defaults__", None) != (None,):
        return False
    try:
        node = parse_module(textwrap.dedent(inspect.getsource(function))).body[0]
    except (OSError, TypeError, SyntaxError):
        return False
    return isinstance(node, Definition) and written_description(node) is not None


def own_schema(described: object, name: str) -> dict[str, Any]:
    """The schema that such a function returned, in standard form."""
    schema = described.get("function", described) if isinstance(described, dict) else None
    if not isinstance(schema, dict) or not isinstance(schema.get("parameters") or {}, dict):
        raise ToolDefinitionError(f"{name}() must return a dict with its name, description and parameters.")
    parameters = dict(schema.get("parameters") or {})
    if "properties" not in parameters and all(isinstance(value, dict) for value in parameters.values()):
        parameters = {"properties": parameters}
    description = str(schema.get("description") or "").strip()
    # Beside `parameters`, OpenAI ignores it, so it was never checked and is often wrong.
    if isinstance(advised := schema.get("required"), list) and advised:
        description = f"{description.rstrip('.')}. Give {', '.join(map(str, advised))} if known.".lstrip(". ")
    return {"name": schema.get("name") or name, "description": description, "parameters": parameters}
