"""Parts of the user's message that no call has served yet."""

from collections.abc import Iterator, Sequence
from itertools import takewhile

from engine.calling.grounding import HANDLES, argument_words
from engine.calling.thresholds import EVEN_ODDS
from engine.calling.wording import restated, say
from engine.tools.effect import Effect
from engine.tools.search.text import LINK, words
from engine.tools.tool import ChatTool
from engine.tools.toolkit import ChatToolKit
from engine.turn import Turn

SUGGESTED_CALL_ODDS = 0.6  # a model is quick to agree, so a call that was not its idea needs more
BETTER_TOOLS = 3
USED_UP = 0.6  # the share of a part's words that have gone into arguments once it is served

Suggestion = tuple[str, ChatTool, float]
"""A note for the model, the tool that it has in mind, and the odds that a call then needs."""


def loose_ends(turn: Turn, enabled: ChatToolKit) -> Iterator[Suggestion]:
    for find in (_links, _choices, _keys, _parts, _changes):
        yield from find(turn, enabled)


def _keys(turn: Turn, enabled: ChatToolKit) -> Iterator[Suggestion]:
    """A lookup that gave only a key answers nothing, if a tool that takes the key fits the message better."""
    called = {call.name for call in turn.calls}
    for call in turn.steps[-1].calls:
        if isinstance(call.result, dict) and len(call.result) == 1 and call.name in enabled:
            (key,) = call.result
            if not (isinstance(call.result[key], str) or HANDLES.intersection(words(key))):
                continue  # a count or an amount is an answer
            for tool in takewhile(lambda tool: tool.name not in called, enabled.search(turn.message, BETTER_TOOLS)):
                if key in tool.parameters.get("required", ()) and tool.effect is not Effect.CHANGES:
                    yield say("open_part", name=tool.name, message=restated(turn.message)), tool, EVEN_ODDS
                    return


def _choices(turn: Turn, enabled: ChatToolKit) -> Iterator[Suggestion]:
    """As in "A4 and A3": other choices of a read's only parameter that the message names."""
    said = f" {' '.join(words(turn.message))} "
    for tool in enabled.select(call.name for call in turn.calls if call.name in enabled):
        required = tool.parameters.get("required", ())
        if len(required) == 1 and not tool.effect.may_change:
            schema = tool.parameters.get("properties", {}).get(required[0])
            asked = [call.arguments.get(required[0]) for call in turn.calls if call.name == tool.name]
            for choice in schema.get("enum", ()) if isinstance(schema, dict) else ():
                if choice not in asked and f" {' '.join(words(str(choice)))} " in said:
                    yield say("open_value", name=tool.name, value=choice), tool, EVEN_ODDS


def _links(turn: Turn, enabled: ChatToolKit) -> Iterator[Suggestion]:
    """Web addresses in the message that no tool has opened yet."""
    for tool in enabled.select(name for name in turn.offered if name in enabled):
        if tool.parameters.get("required") == ["url"] and tool.effect is not Effect.CHANGES:
            opened = [str(call.arguments.get("url")).rstrip("/") for call in turn.calls if call.name == tool.name]
            was_chosen = opened or any(call.error for call in turn.calls)
            links = [link for link in LINK.findall(turn.message) if link.rstrip("/") not in opened]
            if was_chosen or not tool.effect.may_change:
                yield from ((say("open_value", name=tool.name, value=link), tool, EVEN_ODDS) for link in links)
            return


def _parts(turn: Turn, enabled: ChatToolKit) -> Iterator[Suggestion]:
    used = {word for call in turn.calls for word in argument_words(call)}
    for part, tool in enabled.open_parts(turn.message, [call.name for call in turn.calls]):
        if tool.effect is not Effect.CHANGES and not _used_up(words(part), used):
            yield (say("open_part", name=tool.name, message=restated(turn.message)), tool, SUGGESTED_CALL_ODDS)


def _changes(turn: Turn, enabled: ChatToolKit) -> Iterator[Suggestion]:
    """A change is never named to the model. Where the message spells one out, it is only shown the message again."""
    said, called = set(words(turn.message)), {call.name for call in turn.calls}
    for tool in enabled.select(name for name in turn.offered if name in enabled and name not in called):
        if tool.effect is Effect.CHANGES and set(words(tool.name)) <= said:
            yield (say("unfinished", message=restated(turn.message)), tool, SUGGESTED_CALL_ODDS)


def _used_up(part: Sequence[str], used: set[str]) -> bool:
    return sum(word in used for word in part) >= USED_UP * len(part)
