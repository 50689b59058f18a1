"""Messages as the API takes them, and outputs from the chunks that it sends."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import count
from typing import Any

from engine.backends.base import Ending, GenerationError, Message, Output, Piece, Proposal, odds_of


def sent_messages(messages: Sequence[Message], opening: str = "") -> list[dict[str, Any]]:
    """A result names its call by id, so calls are numbered. Mistral's templates want nine characters."""
    sent: list[dict[str, Any]] = []
    calls, results = count(), count()
    for message in (*messages, *([Message("assistant", opening)] if opening else [])):
        sent.append({"role": message.role, "content": message.content})
        if message.calls:
            sent[-1]["tool_calls"] = [_sent_call(call, next(calls)) for call in message.calls]
        if message.tool_name:
            sent[-1]["tool_call_id"] = f"{next(results):09}"
    return sent


def outputs(chunks: Iterable[Mapping[str, Any]], hidden_tokens: Mapping[int, str]) -> Iterator[Output]:
    calls: dict[int, dict[str, str]] = defaultdict(lambda: {"name": "", "arguments": ""})
    finish_reason, used = None, 0
    for chunk in chunks:
        used = (chunk.get("usage") or {}).get("total_tokens", used)
        for choice in (chunk.get("choices") or ())[:1]:
            finish_reason = choice.get("finish_reason") or finish_reason
            delta = choice.get("delta") or {}
            for part in delta.get("tool_calls") or ():
                call = calls[part.get("index", len(calls))]
                for key in call:
                    call[key] += (part.get("function") or {}).get(key) or ""
            tokens = (choice.get("logprobs") or {}).get("content") or [{}]
            likeliest = tokens[0].get("top_logprobs") or () if len(tokens) == 1 else ()
            piece = Piece(
                text=delta.get("content") or choice.get("text") or "",
                thinking=delta.get("reasoning_content") or delta.get("reasoning") or "",
                odds=odds_of(
                    [each | {"token": hidden_tokens.get(each.get("id"), each["token"])} for each in likeliest]
                ),
                tokens=len(tokens),
            )
            if piece.text or piece.thinking or piece.odds:
                yield piece
    if finish_reason in (None, "abort", "error"):
        raise GenerationError("The model server ended the reply before it was complete. Try again.")
    if calls:
        yield Piece(calls=tuple(Proposal(call["name"], _decoded(call["arguments"])) for call in calls.values()))
    yield Ending(finish_reason == "length", used)


def _sent_call(call: Proposal, number: int) -> dict[str, Any]:
    arguments = json.dumps(call.arguments if isinstance(call.arguments, dict) else {}, ensure_ascii=False)
    return {"id": f"{number:09}", "type": "function", "function": {"name": call.name, "arguments": arguments}}


def _decoded(arguments: str) -> Any:
    with suppress(ValueError):  # vetting tells the model what is wrong with them
        return json.loads(arguments)
    return arguments
