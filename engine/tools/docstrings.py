"""What a docstring says about a tool, in reST, Google or NumPy style."""

import inspect
import re
from dataclasses import dataclass

from engine.errors import ToolDefinitionError
from engine.tools.effect import Effect

_DECLARATION = re.compile(r"(?:^|(?<=\s)):(effect|timeout):[ \t]*(.*?)(?=\s:(?:effect|timeout):|$)", re.I | re.M)
_DURATION = re.compile(r"(\d+(?:\.\d+)?) *(?:s|secs?|seconds?|(m|mins?|minutes?))?", re.I)
MAX_TIMEOUT = 86_400


@dataclass(frozen=True)
class Docstring:
    description: str
    parameters: dict[str, str]
    parameter_types: dict[str, str]
    returns: str
    effect: Effect
    timeout: float | None


def parse_docstring(text: str | None, tool_name: str) -> Docstring:
    import docstring_parser

    text = inspect.cleandoc(text or "")
    declared = {key.lower(): value.strip().rstrip(".") for key, value in _DECLARATION.findall(text)}
    text = _DECLARATION.sub("", text)
    try:
        # The leading newline keeps the indentation under a first line such as "Args:".
        parsed = docstring_parser.parse("\n" + text)
    except (docstring_parser.ParseError, IndexError):  # its reST parser trips over a line such as ": :"
        parsed = docstring_parser.Docstring()
        parsed.short_description = text
    return Docstring(
        description=(parsed.description or "").strip(),
        parameters={_bare(p.arg_name): _one_line(p.description) for p in parsed.params if p.description},
        parameter_types={_bare(p.arg_name): p.type_name for p in parsed.params if p.type_name},
        returns=_one_line(parsed.returns.description if parsed.returns else None),
        effect=parse_effect(declared.get("effect", Effect.UNDECLARED), tool_name),
        timeout=_timeout(declared["timeout"], tool_name) if "timeout" in declared else None,
    )


def parse_effect(text: str, tool_name: str) -> Effect:
    try:
        return Effect(text.lower())
    except ValueError:
        raise ToolDefinitionError(
            f"{tool_name} declares the effect {text!r}. Write :effect: reads, network or changes."
        ) from None


def _timeout(text: str, tool_name: str) -> float:
    duration = _DURATION.fullmatch(text)
    seconds = float(duration[1]) * (60 if duration[2] else 1) if duration else 0
    if not 0 < seconds <= MAX_TIMEOUT:
        raise ToolDefinitionError(
            f"{tool_name} declares the timeout {text!r}. Write seconds, up to {MAX_TIMEOUT}, as in :timeout: 30."
        )
    return seconds


def _bare(name: str) -> str:
    """Without a type that the parser left on, as it does in `start (str) : ...`."""
    return name.partition("(")[0].strip()


def _one_line(text: str | None) -> str:
    return " ".join((text or "").split())
