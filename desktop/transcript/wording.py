"""The short lines that describe a call, a reply and a wait."""

import json
import re
from contextlib import suppress
from itertools import islice

from engine.events import Working
from engine.turn import Attachment, Call, CallState, Turn, TurnState

PREVIEW_LENGTH = 24
LONGEST_PARSED = 200_000  # characters of a result that came as JSON text

_CALL_STATES = {
    CallState.WAITING: "Waiting for you",
    CallState.REJECTED: "Not run",
    CallState.DENIED: "Denied",
    CallState.UNKNOWN: "Outcome unknown",
}


def call_line(call: Call) -> str:
    arguments = (f"{name}={json.dumps(value, ensure_ascii=False)}" for name, value in call.arguments.items())
    return _one_line(f"{call.name}({', '.join(arguments)})", 200)


def call_summary(call: Call, idle: bool = False) -> str:
    """`idle` if its reply is not going on. No event tells when a call starts, so otherwise it counts as running."""
    return _joined("Corrected" if call.correction else "", _how_it_went(call, idle))


def _how_it_went(call: Call, idle: bool) -> str:
    if call.held:
        return "Missing a value"
    if idle and call.state in (CallState.PROPOSED, CallState.APPROVED):
        return "Not run yet"
    if call.state not in (CallState.DONE, CallState.FAILED):
        return _CALL_STATES.get(call.state, "Running…")
    shortened = "shortened" if call.shortened is not None else ""
    return _joined(_outcome(call), shortened, "reused" if call.reused else _duration(call.seconds))


def reply_summary(turn: Turn) -> str:
    ran = sum(call.state.has_run and not call.reused for call in turn.tool_calls)
    offered, timings = len(turn.offered), turn.timings
    enabled = max(turn.tools_enabled, offered)
    return _joined(
        "Stopped" if turn.state is TurnState.STOPPED else "",
        f"{offered} of {_count(enabled, 'tool')} offered" if enabled else "",
        f"{_count(ran, 'call')} ran" if ran else "no tool ran",
        f"first token {timings.first_token_seconds:.1f} s" if timings.first_token_seconds is not None else "",
        f"{timings.tokens_per_second:.{int(timings.tokens_per_second < 10)}f} tokens/s"
        if timings.tokens_written
        else "",
    )


def attachment_line(attachment: Attachment) -> str:
    read, whole = attachment.characters_read, len(attachment.text)
    if read >= whole:
        return f"Read all of {attachment.name}" + (", part by part" if attachment.was_read_in_parts else "")
    return f"Read {read * 100 // whole}% of {attachment.name} ({read:,} of {whole:,} characters)"


def working_line(event: Working) -> str:
    if event.detail:
        return event.detail.rstrip("…") + "…"
    if event.activity == "waiting":
        return "Waiting for the model to finish another reply…"
    doing = "Loading the model" if event.activity == "loading" else "Reading"
    return f"{doing} on the {event.device}…" if event.device else f"{doing}…"


def _outcome(call: Call) -> str:
    if call.error or call.result is None:
        return "Failed" if call.error else "Done"
    return _one_line(_in_words(_parsed(call.result)), PREVIEW_LENGTH) or "Empty"


def _parsed(result: object) -> object:
    if isinstance(result, str) and re.match(r"\s*[\[{]", result):
        if len(result) > LONGEST_PARSED:
            return _count(len(result), "character")
        with suppress(ValueError, RecursionError):
            return json.loads(result)
    return result


def _in_words(value: object) -> str:
    """The start of a result's JSON or Markdown would show more marks than meaning."""
    match value:
        case bool():
            return "Yes" if value else "No"
        case str():
            heading = re.match(r"\s*#{1,6} +(.+)", value)
            return heading[1] if heading else value.lstrip()
        case []:
            return "No results"
        case list() if all(isinstance(item, dict) for item in value):
            return _count(len(value), "record")
        case list():
            return _listed([("", item) for item in value[:PREVIEW_LENGTH]]) or _count(len(value), "item")
        case dict() if value:
            fields = [(f"{name}: ", item) for name, item in islice(value.items(), PREVIEW_LENGTH)]
            return _listed(fields) or _count(len(value), "field")
        case dict():
            return ""
    return str(value)


def _listed(items: list[tuple[str, object]]) -> str:
    """Labelled values, if they are plain and all fit."""
    if not all(isinstance(item, str | int | float) for _, item in items):
        return ""
    line = ", ".join(label + _in_words(item) for label, item in items)
    return line if len(line) <= PREVIEW_LENGTH else ""


def _duration(seconds: float) -> str:
    return f"{max(1, round(seconds * 1000))} ms" if seconds < 1 else f"{seconds:.1f} s"


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _one_line(text: str, length: int) -> str:
    line = " ".join(text[: length * 4].split())
    return line if len(line) <= length else line[: length - 1] + "…"


def _joined(*parts: str) -> str:
    return " · ".join(part for part in parts if part)
