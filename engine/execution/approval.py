"""Which calls run unasked. docs/safety.md explains the rules."""

from __future__ import annotations

import re
import string
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any

from engine.execution.addresses import count_addresses, host_of, is_address, is_private, mentions
from engine.tools.effect import Effect
from engine.turn import Call, CallState, Turn

if TYPE_CHECKING:
    from engine.tools.tool import ChatTool

RECEIPT_LETTERS = 40  # "Added to your list" is a receipt; much more could be an instruction
LONGEST_RECEIPT = 4000  # characters, with numbers and the arguments that it repeats
CALCULATOR = "Calculator"  # its weekdays and errors are our own words
CALCULATOR_CHARACTERS = 300  # a bound, since another toolkit could take the title
FEW_LINKS = 5  # a choice among these tells next to nothing
SMALL_NUMBER = 1000  # below this a number is a count or a level, not a PIN or a balance

# With the enclosed letters and the invisible tags, which are no letters to Unicode, but which a model can read.
_WORD = re.compile(r"[^\W\d_]+|[\u249c-\u24e9\U0001f100-\U0001f1ff\U000e0000-\U000e01ef]+")
_ID_OR_TIME = re.compile(r"\b(?=[a-f]*\d)[\da-f]+\b|\b\d\dt\d\d:[\d:.]+z?")
_DESTINATION = re.compile(r"://|\w@\w|\w\.[a-z]{2,}\b|\+\d{7}")
_ADDRESS_PARAMETER = re.compile(r"(?:^|_)(?:url|uri|link)s?$", re.IGNORECASE)
_running_in: ContextVar[Sequence[Turn]] = ContextVar("running_in", default=())


def reason_to_ask(tool: ChatTool, arguments: dict[str, Any], turns: Sequence[Turn], always_allowed: bool) -> str:
    """A short phrase for the approval card; empty if the call may run unasked."""
    if tool.effect is Effect.READS:
        return ""
    if tool.effect.may_change and not always_allowed:
        return "Changes something" if tool.effect is Effect.CHANGES else "May change something"
    exposed = holds_outside_text(turns)
    if always_allowed and not exposed:
        return ""

    addresses, others = _split_addresses(arguments) if tool.effect is Effect.NETWORK else ([], list(_values(arguments)))
    untyped = [address for address in addresses if not _typed(address, turns)]
    if any(is_private(host_of(address)) for address in untyped):
        return "Opens a private address that you did not type"
    if not all(_found_in_result(address, turns) for address in untyped):
        return "Opens an address that neither you nor a result gave"
    if not exposed:
        return ""
    if any(_is_one_of_many(address, turns) for address in untyped):
        return "Follows one of many links, and the choice could reveal other text in this chat"

    data = [str(value) for value in others if not _is_setting(value, tool.parameters)]
    data += _keys(arguments) - _keys(tool.parameters)  # the keys of a free-form object are text too
    # At an address that outside text chose, even the user's own words would be a leak.
    if data and (untyped or not all(_is_requested(text, turns[-1]) or _is_handle(text, tool, turns) for text in data)):
        return "Could send out private data, and outside text is in this chat"
    return ""


def holds_outside_text(turns: Sequence[Turn]) -> bool:
    """Whether the model has seen words that neither the user nor the model wrote."""
    return any(turn.outside_texts for turn in turns) or any(map(_brought_outside_text, _calls_run(turns)))


def is_receipt(call: Call, tool: ChatTool) -> bool:
    """Whether the outcome has only words of the arguments and of the function's own code. Others came from outside."""
    said = [call.error, *_texts(call.result), *_keys(call.result)]
    if sum(map(len, said)) > LONGEST_RECEIPT:
        return False
    return _words(said) <= _words([tool.literals, *_values(call.arguments), *_keys(call.arguments)])


@contextmanager
def running_in(turns: Sequence[Turn]) -> Iterator[None]:
    """Around a tool's call, so that the tool can ask `user_typed`."""
    token = _running_in.set(turns)
    try:
        yield
    finally:
        _running_in.reset(token)


def user_typed(address: str) -> bool:
    """Inside a tool, whether the user typed this address in the chat that called it."""
    return _typed(address, _running_in.get())


def _calls_run(turns: Sequence[Turn]) -> Iterator[Call]:
    """Those of called assistants too. Their requests and answers are a model's words, and vouch for nothing."""
    return (call for turn in turns for call in turn.tool_calls if call.state.has_run)


def _brought_outside_text(call: Call) -> bool:
    if call.effect is Effect.NETWORK or call.foreign or (call.effect.may_change and not call.receipt):
        return True
    if (call.source, call.effect) == (CALCULATOR, Effect.READS) and len(call.outcome) < CALCULATOR_CHARACTERS:
        return False
    given = [str(value).casefold() for value in _values(call.arguments)]
    known = set(_WORD.findall(" ".join(given)))

    def new_letters(text: str) -> Iterator[int]:
        return (len(word[0]) for word in _WORD.finditer(text) if word[0].casefold() not in known)

    if call.effect is Effect.READS and any(any(new_letters(text)) for text in _texts(call.result)):
        return True
    outcome = call.outcome
    if len(outcome) > LONGEST_RECEIPT or sum(new_letters(outcome)) > RECEIPT_LETTERS:
        return True
    return any(_DESTINATION.search(word) and word not in given for word in _tokens(outcome))


def _split_addresses(arguments: dict[str, Any]) -> tuple[list[str], list[Any]]:
    addresses: list[str] = []
    others: list[Any] = []
    for name, argument in arguments.items():
        for value in _values(argument):
            is_link = isinstance(value, str) and value and (_ADDRESS_PARAMETER.search(name) or _is_link(value))
            (addresses if is_link else others).append(value)
    return addresses, others


def _is_link(text: str) -> bool:
    return is_address(text) and ("/" in text or is_private(host_of(text)))  # a bare "node.js" is a search


def _typed(address: str, turns: Sequence[Turn]) -> bool:
    edits = [
        text
        for turn in turns
        for call in turn.tool_calls
        if call.proposed is not None
        for text in set(_texts(call.arguments)) - set(_texts(call.proposed))
    ]
    return any(mentions(text, address) for text in [*(turn.typed for turn in turns), *edits])


def _found_in_result(address: str, turns: Sequence[Turn]) -> bool:
    """An address that the model wrote first does not count, or any tool that echoes would vouch for it."""
    bare = address.strip().split("://")[-1].removesuffix("/").removeprefix("www.")
    if any(mentions(text, address) for turn in turns for text in turn.outside_texts):
        return True
    for call in _calls_run(turns):
        if any(bare in text for text in _texts(call.arguments)):
            return False
        if any(mentions(text, address) for text in _texts(call.result)):
            return True
    return False


def _is_one_of_many(address: str, turns: Sequence[Turn]) -> bool:
    """A page with a link for each possible PIN learns the PIN in a file from the link that is followed."""
    origins: dict[object, list[str]] = {text: [text] for turn in turns for text in turn.outside_texts}
    for call in filter(_brought_outside_text, _calls_run(turns)):
        # A site can spread its links over many pages.
        origins.setdefault(call.source if call.effect is Effect.NETWORK else call.id, []).extend(_texts(call.result))
    givers = [texts for texts in origins.values() if any(mentions(text, address) for text in texts)]
    return len(origins) > 1 and all(count_addresses(texts) > FEW_LINKS for texts in givers)


def _is_setting(value: Any, schema: Any) -> bool:
    """A switch, a small number, or a choice that the tool itself offers."""
    if value in (None, "") or (
        isinstance(value, int | float) and abs(value) < SMALL_NUMBER and round(value, 1) == value
    ):
        return True
    return value in _choices(schema)


def _choices(schema: Any) -> Iterator[Any]:
    if isinstance(schema, dict):
        for keyword, content in schema.items():
            is_choice = keyword in ("enum", "const", "default") and not isinstance(content, dict)
            yield from _values(content) if is_choice else _choices(content)
    elif isinstance(schema, list):
        for item in schema:
            yield from _choices(item)


def _is_requested(text: str, turn: Turn) -> bool:
    """Made only of words from the message being answered."""
    words = {form for word in _tokens(turn.typed) for form in (word, re.sub(r"['’]s$", "", word))}
    return all(word in words or (not word.isascii() and word in turn.typed) for word in _tokens(text))


def _is_handle(text: str, tool: ChatTool, turns: Sequence[Turn]) -> bool:
    """A whole field, such as a record's id, going back to the service that it came from."""
    return tool.effect is Effect.NETWORK and any(
        text in map(str, _values(call.result))
        for call in _calls_run(turns)
        if call.state is CallState.DONE
        and (call.effect, call.source) == (Effect.NETWORK, tool.source)
        and tool.source
        and isinstance(call.result, dict | list)
    )


def _words(values: Sequence[Any]) -> set[str]:
    return {word for value in values for word in _WORD.findall(_ID_OR_TIME.sub(" ", str(value).casefold()))}


def _tokens(text: str) -> list[str]:
    return [word.strip(string.punctuation + "“”‘’") or word for word in text.casefold().split()]


def _texts(value: Any) -> Iterator[str]:
    return (item for item in _values(value) if isinstance(item, str))


def _keys(value: Any) -> set[str]:
    if isinstance(value, dict):
        return set(value).union(*map(_keys, value.values()))
    return set().union(*map(_keys, value)) if isinstance(value, list) else set()


def _values(value: Any) -> Iterator[Any]:
    if isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _values(item)
    else:
        yield value
