"""The text that a function's author wrote into it, as against text that it may have fetched."""

import inspect
from collections.abc import Iterator
from types import CodeType
from typing import Any


def literals(function: Any) -> str:
    """Its string constants, a line each. The docstring is left out, since no result is made from it."""
    function = inspect.unwrap(function)
    texts = _strings(getattr(function, "__code__", None))
    return "\n".join(text for text in texts if text != function.__doc__)


def _strings(constant: object) -> Iterator[str]:
    if isinstance(constant, str):
        yield constant
    elif isinstance(constant, CodeType | tuple | frozenset):
        for part in constant.co_consts if isinstance(constant, CodeType) else constant:
            yield from _strings(part)
