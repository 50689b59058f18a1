"""Reading calls that a model wrote unconstrained, in any of the forms that models use. Nothing is evaluated."""

import ast
import json
import re
import warnings
from collections.abc import Collection
from contextlib import suppress
from typing import Any

from engine.backends.base import Proposal
from engine.tools.syntax import parse_expression

_FENCE = re.compile(r"```(?:json|tool\w*|python)?[ \t]*\n?", re.IGNORECASE)
_WRAPPING = re.compile(r"</?tool_call>|<\|python_tag\|>|\[TOOL_CALLS\]")
_ACTION = re.compile(r"Action:\s*([\w.\-]+)\s*Action Input:(.*)", re.DOTALL)
_FUNCTION_TAG = re.compile(r"<function=([\w.\-]+)>(.*)</function>", re.DOTALL)
_STRING_OR_BRACKET = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[\[\]{}'"]""", re.DOTALL)
_UNREADABLE = (SyntaxError, ValueError, TypeError, RecursionError, MemoryError)
_FIRST_KEYS = ("name", "type", "function", "tool", "arguments", "parameters")
_ARGUMENT_KEYS = ("arguments", "parameters", "args")


def may_become_call(text: str, names: Collection[str]) -> bool:
    """Whether a reply that begins so could turn out to be nothing but a call."""
    text = text.lstrip()
    if text.startswith("```"):
        if "\n" not in text:
            return len(text) < 20 or bool(_FENCE.match(text))
        text = _FENCE.sub("", text, count=1)
    elif "```".startswith(text):
        return True
    text = text.lstrip("[ \n\t")
    if text.startswith("{"):
        key = text[1:].lstrip().lstrip("\"'")
        return any(_agree(key, first) for first in _FIRST_KEYS)
    starts = ("Action:", "<function=", "<tool_call>", *(f"{name}(" for name in names))
    return any(_agree(text, start) for start in starts)


def parse_calls(text: str, names: Collection[str]) -> list[Proposal]:
    """The calls that make up the whole text. Empty if it is anything else, such as prose around an example."""
    text = text.strip()
    if (fence := _FENCE.match(text)) and text.endswith("```"):
        text = text[fence.end() : -3].strip()
    if named := _ACTION.fullmatch(text) or _FUNCTION_TAG.fullmatch(text):
        return _named_call(named[1], named[2].strip())
    while wrapping := _WRAPPING.match(text):
        text = text[wrapping.end() :].strip()
    text = text.removesuffix("</tool_call>").strip()
    return _python_calls(text, names) or _json_calls(text, names)


def calls_so_far(text: str) -> list[Proposal]:
    """Of JSON that is still being written. Empty unless its last brace closes a call."""
    closing = "]" if text.lstrip().startswith("[") else ""
    return parse_calls(text[: text.rfind("}") + 1] + closing, ())


def _agree(text: str, start: str) -> bool:
    return text.startswith(start) or start.startswith(text)


def _named_call(name: str, given: str) -> list[Proposal]:
    if len(values := _values(given)) == 1 and isinstance(values[0], dict):
        return [Proposal(name, values[0])]
    if "\n" in given or given.startswith("{"):  # an explanation follows, or the end is missing
        return []
    return [Proposal(name, {}, (values[0] if values else given.strip("\"'"),) if given else ())]


def _values(text: str) -> list[Any]:
    """The lists and objects that make up the text. Empty if there is prose between them, or an end is missing."""
    values, depth, start, end = [], 0, 0, 0
    for found in _STRING_OR_BRACKET.finditer(text):
        if found[0] in ("'", '"'):  # a string that never ends
            return []
        if found[0] in ("{", "["):
            start, depth = start if depth else found.start(), depth + 1
        elif found[0] in ("}", "]") and depth and (depth := depth - 1) == 0:
            if _WRAPPING.sub("", text[end:start]).strip(",; \t\r\n"):
                return []
            end = found.end()
            values.append(_value(text[start:end]))
    return [] if text[end:].strip(";") else values


def _value(text: str) -> Any:
    """Forgives Python's spelling, and slips in quotes and commas."""
    import json_repair

    with suppress(*_UNREADABLE):
        return json.loads(text, strict=False)
    with suppress(*_UNREADABLE):
        return ast.literal_eval(_expression(text))
    with suppress(*_UNREADABLE):
        return json_repair.loads(text)
    return None


def _expression(text: str) -> ast.expr:
    with warnings.catch_warnings(action="ignore"):  # about backslashes in the model's strings
        return parse_expression(text)


def _json_calls(text: str, names: Collection[str]) -> list[Proposal]:
    calls = []
    for item in (item for value in _values(text) for item in (value if isinstance(value, list) else [value])):
        if isinstance(item, dict) and isinstance(item.get("function"), dict):
            item = item["function"]
        if not isinstance(item, dict):
            return []
        name = item.get("name", item.get("tool"))
        key = next((key for key in _ARGUMENT_KEYS if key in item), None)
        # {"name": "Ada", "age": 36} is an answer in JSON.
        if not isinstance(name, str) or not (key or (name in names and len(item) == 1)):
            return []
        calls.append(Proposal(name, item[key] if key else None))
    return calls


def _python_calls(text: str, names: Collection[str]) -> list[Proposal]:
    if not text.lstrip("[ \n").startswith(tuple(names)):
        return []
    try:
        body = _expression(text)
        calls = []
        for node in body.elts if isinstance(body, ast.List) else [body]:
            if not isinstance(node, ast.Call) or ast.unparse(node.func) not in names:
                return []
            if any(keyword.arg is None for keyword in node.keywords):
                return []
            named = {str(keyword.arg): ast.literal_eval(keyword.value) for keyword in node.keywords}
            positional = tuple(map(ast.literal_eval, node.args))
            calls.append(Proposal(ast.unparse(node.func), named, positional))
        return calls
    except _UNREADABLE:
        return []
