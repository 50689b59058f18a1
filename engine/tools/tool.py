"""A function that a model can call."""

import contextvars
import inspect
import re
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from typing import Any

from engine.errors import Stopped, ToolDefinitionError
from engine.stop import current_stop
from engine.tools.arguments import Parameters, SchemaParameters, check_names
from engine.tools.coercion import coerce_arguments
from engine.tools.docstrings import parse_docstring, parse_effect
from engine.tools.effect import Effect
from engine.tools.literals import literals
from engine.tools.schemas import Schema

Arguments = Mapping[str, Any] | str | None

_NAME = re.compile(r"[\w.\-]{1,128}")


class ChatTool:
    """Any function, described by its signature and docstring. The keywords override what those say."""

    name: str
    description: str
    return_type: str  # short text, such as "list[str]"; empty if unknown
    returns: str  # what the docstring says of the result
    effect: Effect
    timeout: float | None  # seconds
    source: str  # the title of its toolkit; empty for a caller's own function
    literals: str  # the text in its code, which a receipt may be made of

    def __init__(
        self,
        function: Callable[..., Any],
        *,
        name: str | None = None,
        description: str | None = None,
        effect: Effect | str | None = None,
        source: str = "",
    ) -> None:
        from engine.tools.functions import FunctionParameters
        from engine.tools.hints import innermost, return_type_text

        try:
            signature = inspect.signature(function)
        except (TypeError, ValueError) as error:
            raise ToolDefinitionError(f"{function!r} cannot be a tool: {error}. Pass a Python function.") from error
        target = innermost(function)
        is_callable_object = not hasattr(target, "__name__")
        self.name = _checked_name(name or (type(target) if is_callable_object else target).__name__)
        documented = target.__call__ if is_callable_object and inspect.isfunction(type(target).__call__) else target
        doc = parse_docstring(documented.__doc__ or inspect.getdoc(target), self.name)
        self.function = function
        self.description = doc.description if description is None else description
        self.return_type = return_type_text(function, signature.return_annotation)
        self.returns = doc.returns
        self.effect = doc.effect if effect is None else parse_effect(effect, self.name)
        self.timeout = doc.timeout
        self.source = source
        self.literals = literals(documented)
        self._parameters: Parameters = FunctionParameters(function, signature, doc, self.name)

    @classmethod
    def from_schema(
        cls,
        schema: Mapping[str, Any],
        function: Callable[..., Any],
        *,
        effect: Effect | str = Effect.UNDECLARED,
        source: str = "",
        return_type: str = "",
        returns: str = "",
        timeout: float | None = None,
        literals: str = "",
    ) -> "ChatTool":
        """From `{"name", "description", "parameters"}`. The function gets the arguments as keywords."""
        schema = schema.get("function", schema)  # OpenAI's wrapping
        tool = cls.__new__(cls)
        tool.name = _checked_name(schema.get("name"))
        tool.function = function
        tool.description = str(schema.get("description") or "").strip()
        tool.return_type, tool.returns, tool.timeout, tool.source = return_type, returns, timeout, source
        tool.effect, tool.literals = parse_effect(effect, tool.name), literals
        tool._parameters = SchemaParameters(schema.get("parameters") or {}, tool.name)
        return tool

    @property
    def parameters(self) -> Schema:
        return self._parameters.schema

    def validate(self, arguments: Arguments = None) -> dict[str, Any]:
        """The arguments as JSON values of the declared types. Raises ArgumentError with the reason."""
        normalised = self._normalise(arguments)
        self._parameters.bind(normalised)
        return normalised

    def call(self, arguments: Arguments = None) -> Any:
        """Validate, convert and call. Returns the function's own value, and lets its exceptions through."""
        result = self.start(arguments)
        return _wait_for(result) if inspect.isawaitable(result) else result

    def start(self, arguments: Arguments = None) -> Any:
        """Like `call`, but leaves the coroutine of an `async def` for the caller to await."""
        positional, named = self._parameters.bind(self._normalise(arguments))
        return self.function(*positional, **named)

    def _normalise(self, arguments: Arguments) -> dict[str, Any]:
        normalised = coerce_arguments(dict(arguments) if isinstance(arguments, Mapping) else arguments, self.parameters)
        check_names(normalised, self.parameters)
        return normalised

    def __repr__(self) -> str:
        return f"ChatTool({self.name})"


def _checked_name(name: object) -> str:
    if not isinstance(name, str) or not _NAME.fullmatch(name):
        raise ToolDefinitionError(
            f"A tool cannot be named {name!r}. Give it a name of up to 128 letters, digits, dots, hyphens "
            "and underscores, as in ChatTool(function, name='add')."
        )
    return name


def _wait_for(awaitable: Awaitable[Any]) -> Any:
    import asyncio
    from concurrent.futures import ThreadPoolExecutor

    stop = current_stop()

    async def finish() -> Any:
        task = asyncio.ensure_future(awaitable)
        loop = task.get_loop()
        with suppress(asyncio.CancelledError), stop.interrupting(lambda: loop.call_soon_threadsafe(task.cancel)):
            return await task
        raise Stopped

    # On a thread of its own, since the caller's may have an event loop running, as a notebook's has.
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(contextvars.copy_context().run, asyncio.run, finish()).result()
