"""Telling an argument that the model found or derived from one that it made up.

A value is made up if the conversation does not hold it and the model was unsure as it wrote it.
Ids and mail addresses cannot be derived, so they must be there letter for letter.
"""

import json
import re
import time
from collections.abc import Mapping, Sequence
from typing import Any

from engine.calling.style import in_context
from engine.calling.wording import shown_outcome
from engine.tools.search.text import length, telling_words, words
from engine.tools.signature import signature
from engine.tools.tool import ChatTool
from engine.tools.toolkit import ChatToolKit
from engine.turn import Call, CallState, Turn

SURE_TEXT = 0.7  # the chance that the model gave to the whole value
SURE_NUMBER = 0.9
LIKELY = 0.4  # enough for a count, which may be spelt out, and for a date
UNSURE = 0.25
PLAUSIBLE_WORD = 0.35  # the mean chance of the words in a text that the model composed
SHORT_PHRASE, LONG_TEXT = 3, 8  # words
LARGEST_COUNT = 20
RELEVANT_TOOLS = 6
# How programmers name a value that identifies something. "number" and the like may as well be a quantity.
HANDLES = {"id", "ids", "uuid", "sku", "isbn"}
TEXT_HANDLES = {"number", "code", "key", "ref", "reference", "email", "phone", "address", "url"}

_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_LINK = re.compile(r"\w+://(?:www\.)?(\S+?)/?")
_MAIL_ADDRESS = re.compile(r"[^\s@]+@[^\s@]+")


class Evidence:
    def __init__(self, turns: Sequence[Turn], instructions: str, enabled: ChatToolKit) -> None:
        turns = in_context(turns)
        calls = [call for turn in turns for call in turn.calls if call.state is CallState.DONE]
        # A question for a missing value may quote the very guess that was held back.
        earlier = [turn.answer for turn in turns[:-1] if not any(step.awaits for step in turn.steps)]
        earlier += [json.dumps(call.arguments, ensure_ascii=False) for call in calls]
        self._results = "\n".join(map(shown_outcome, calls)).casefold()
        said = [instructions, turns[0].recap or "", *(turn.request for turn in turns), *earlier, self._results]
        self._text = "\n".join(said).casefold()
        self._message, self._enabled = turns[-1].message, enabled
        self._today = time.strftime("%Y-%m-%d", time.localtime(turns[-1].created))

    def made_up(self, tool: ChatTool, arguments: Mapping[str, Any], certainty: Mapping[str, float]) -> list[str]:
        """`certainty` lacks an argument where the backend gives no odds."""
        properties = tool.parameters.get("properties", {})
        return [
            name
            for name, value in arguments.items()
            if isinstance(schema := properties.get(name), dict)
            and "enum" not in schema
            and value != schema.get("default")
            and self._is_made_up(tool, name, value, certainty.get(name, 1.0))
        ]

    def suppliers(self, tool: ChatTool, parameter: str) -> list[ChatTool]:
        """Where to look a value up. Never for an amount, which would be guessing what the user meant."""
        if found := self._handle_suppliers(tool, parameter):
            return found
        schema = _schema(tool, parameter)
        if schema.get("type") != "string" or "enum" in schema:
            return []
        # Any tool may return "a name", so this one must also bear on the message.
        found = [other for other in self._enabled.suppliers(tool, parameter) if not _takes(other, parameter)]
        relevant = self._enabled.search(self._message, RELEVANT_TOOLS) if found else []
        return [other for other in found if other in relevant]

    def is_from_result(self, value: object) -> bool:
        return _holds(self._results, str(value).strip().casefold())

    def _handle_suppliers(self, tool: ChatTool, parameter: str) -> list[ChatTool]:
        schema = _schema(tool, parameter)
        said = {*words(parameter)[-1:], *words(str(schema.get("description", "")))}
        named = {*words(parameter)[-1:], *(said & {"address"})}
        is_handle = said & HANDLES or (schema.get("type") == "string" and named & TEXT_HANDLES)
        return self._enabled.suppliers(tool, parameter) if is_handle else []

    def _is_made_up(self, tool: ChatTool, name: str, value: Any, certainty: float) -> bool:
        if isinstance(value, list):
            return bool(value) and all(self._is_made_up(tool, name, item, certainty) for item in value)
        if isinstance(value, bool) or not isinstance(value, str | int | float):
            return False
        text = str(value).strip().casefold()
        if link := _LINK.fullmatch(text):  # one that the model knows by heart is left to the approval rules
            return link[1] not in self._text and certainty < SURE_TEXT
        if _MAIL_ADDRESS.fullmatch(text):
            return text not in self._text
        if self._handle_suppliers(tool, name):  # "the desk lamp" is a name to look up, not a product's id
            looks_like_one = any(map(str.isdigit, text)) or (str(value).isupper() and certainty >= LIKELY)
            return not (self.is_from_result(text) or (looks_like_one and _holds(self._text, text)))
        if not isinstance(value, str):
            is_needed_for_change = tool.effect.may_change and name in tool.parameters.get("required", ())
            return self._is_made_up_number(value, certainty, SURE_TEXT if is_needed_for_change else LIKELY)
        if _echoes(tool, text) and certainty < UNSURE:
            return True
        if _holds(self._text, text):
            return False
        if text == self._today and tool.effect.may_change:  # what a model takes for any day that it was not told
            return certainty < SURE_NUMBER
        return self._is_example(tool, name, value) or self._is_made_up_text(tool, name, text, certainty)

    def _is_example(self, tool: ChatTool, name: str, value: str) -> bool:
        """A model is sure of the sample in "A time, such as 07:30". Words in one case are choices or codes instead."""
        if not _holds(f"{tool.description} {_schema(tool, name).get('description', '')}".casefold(), value.casefold()):
            return False
        known = {word.lstrip("0") for word in words(self._text)}
        if figures := {word.lstrip("0") for word in words(value) if word.isdecimal()}:
            return not figures - {""} <= known
        return value.istitle() and known.isdisjoint(words(value))

    def _is_made_up_text(self, tool: ChatTool, name: str, text: str, certainty: float) -> bool:
        if words(text) == words(name):  # a placeholder
            return True
        known = set(words(self._text))
        found = [word in known for word in words(text)]
        if found and all(found) and ("_" not in text or _holds(self._text, text.replace("_", " "))):
            return False
        if len(found) >= LONG_TEXT and length(self._message) >= LONG_TEXT:  # written to a brief, as a mail's body is
            return False
        is_figures = not any(map(str.isalpha, text))  # a sum or a date
        # An optional filter that is half right, such as a guessed company, would hide what was asked for.
        is_sentence = " " in text and (len(found) > SHORT_PHRASE or name in tool.parameters.get("required", ()))
        is_reworded = any(found) and sum(found) >= len(found) / 4 and certainty ** (1 / len(found)) >= PLAUSIBLE_WORD
        if is_reworded and (is_figures or (is_sentence and telling_words(text) & known)):
            return False
        return certainty < (LIKELY if is_figures or _holds(signature(tool).casefold(), text) else SURE_TEXT)

    def _is_made_up_number(self, value: float, certainty: float, sure_count: float) -> bool:
        written = _NUMBER.findall(self._text)
        digits = {re.sub(r"\D", "", number).strip("0") for number in written}  # 1.250,50 and 5% and 2k too
        if re.sub(r"\D", "", str(value)).strip("0") in digits:
            return False
        is_count = value == int(value) and abs(value) <= LARGEST_COUNT
        return certainty < (sure_count if is_count else SURE_NUMBER)


def argument_words(call: Call) -> set[str]:
    return {word for value in call.arguments.values() for word in words(str(value).removesuffix(".0"))}


def _echoes(tool: ChatTool, text: str) -> bool:
    """As "New Playlist" does for `create_playlist`. The message holds such words too, so that proves nothing."""
    return len(words(text)) <= SHORT_PHRASE and not set(words(tool.name)).isdisjoint(words(text))


def _schema(tool: ChatTool, parameter: str) -> dict[str, Any]:
    schema = tool.parameters.get("properties", {}).get(parameter)
    return schema if isinstance(schema, dict) else {}  # `true` is a schema too


def _takes(tool: ChatTool, parameter: str) -> bool:
    return parameter in tool.parameters.get("properties", ())


def _holds(text: str, value: str) -> bool:
    return bool(value) and re.search(rf"(?<![a-z\d]){re.escape(value)}(?![a-z\d])", text) is not None
