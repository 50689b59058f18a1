"""Reading calls that a model wrote unconstrained, in any of the forms that models use. Nothing is evaluated."""

import ast
import re
import warnings
from collections.abc import Collection
from typing import Any

from engine.backends.base import Proposal

_FENCE = re.compile(r"```(?:json|tool\w*|python)?[ \t]*\n?", re.IGNORECASE)
_WRAPPING = re.compile(r"</?tool_call>|<\|python_tag\|>|\[TOOL_CALLS\]")
_ACTION = re.compile(r"Action:\s*([\w.\-]+)\s*Action Input:(.*)", re.DOTALL)
_FUNCTION_TAG = re.compile(r"<function=([\w.\-]+)>(.*)</function>", re.DOTALL)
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
        return [Proposal(named[1], _json(named[2].strip()) or named[2].strip())]
    while wrapping := _WRAPPING.match(text):
        text = text[wrapping.end() :].strip()
    text = re.sub(r"\s*</tool_call>\s*<tool_call>\s*", ", ", text.removesuffix("</tool_call>").strip())
    return _python_calls(text, names) or _json_calls(text, names)


def _agree(text: str, start: str) -> bool:
    return text.startswith(start) or start.startswith(text)


def _json(text: str) -> Any:
    """Forgives quotes and commas, but not a missing end: that may be half of a value."""
    import json_repair

    if not (text.startswith(("{", "[")) and text.endswith(("}", "]"))):
        return None
    try:
        return json_repair.loads(text)
    except (ValueError, RecursionError):
        return None


def _json_calls(text: str, names: Collection[str]) -> list[Proposal]:
    value = _json(text)
    calls = []
    for item in value if isinstance(value, list) else [value]:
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
    try:
        with warnings.catch_warnings(action="ignore"):
            body = ast.parse(text, mode="eval").body
        calls = []
        for node in body.elts if isinstance(body, ast.List) else [body]:
            if not isinstance(node, ast.Call) or ast.unparse(node.func) not in names:
                return []
            named = {str(keyword.arg): ast.literal_eval(keyword.value) for keyword in node.keywords}
            positional = tuple(map(ast.literal_eval, node.args))
            calls.append(Proposal(ast.unparse(node.func), named, positional))
        return calls
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        return []
