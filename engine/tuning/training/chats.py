"""Reads chat JSONL, and refuses what would teach the model something other than was meant."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from engine.backends.family import Family
from engine.errors import ChainringError
from engine.models.progress import format_size

LARGEST_FILE = 200_000_000  # bytes
_NAMED_LINES = 5
_ANY_CALL = re.compile(r'\{\s*"name"\s*:\s*"[^"]*"\s*,\s*"(arguments|parameters)"\s*:')


class ChatMessage(BaseModel):
    role: Literal["system", "user", "assistant", "tool"]
    content: str
    weight: Literal[0, 1] = 1  # 0 for a reply that is context only, such as a call that goes wrong
    tool_calls: list[object] | None = None

    @property
    def is_taught(self) -> bool:
        return self.role == "assistant" and self.weight == 1


class _Line(BaseModel):
    messages: list[ChatMessage]


@dataclass(frozen=True)
class Chat:
    line: int
    messages: list[ChatMessage]


def read_chats(path: Path) -> list[Chat]:
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise ChainringError(f"{path} is larger than {format_size(LARGEST_FILE)}. Train on a part of it.")
        lines = path.read_text("utf-8-sig").split("\n")
    except OSError as error:
        raise ChainringError(f"Could not read {path}: {error.strerror}. `chainring tune data` writes one.") from error
    except UnicodeError as error:
        raise ChainringError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    chats, faults = [], {}
    for number, line in enumerate(lines, 1):
        if line.strip():
            try:
                chats.append(Chat(number, _messages(line)))
            except ValueError as error:
                faults[number] = str(error)
    refuse_lines(path, faults, 'Each line must be one object: {"messages": [{"role": ..., "content": ...}, ...]}.')
    if not chats:
        raise ChainringError(f"{path} holds no examples. `chainring tune data` writes some.")
    return chats


def require_format(path: Path, chats: list[Chat], family: Family, model: str) -> None:
    """The engine would hold the tuned model to its family's format, whatever it had learnt."""
    faults = {chat.line: fault for chat in chats for message in chat.messages if (fault := _foreign(message, family))}
    refuse_lines(path, faults, f"Write the data in this model's format, with `chainring tune data --model {model}`.")


def refuse_lines(path: Path, faults: dict[int, str], advice: str) -> None:
    if faults:
        named = [f"  line {number}: {fault}" for number, fault in list(faults.items())[:_NAMED_LINES]]
        more = [f"  and {len(faults) - len(named):,} more"] if len(faults) > len(named) else []
        raise ChainringError("\n".join([f"Some lines of {path} cannot be trained on:", *named, *more, advice]))


def _messages(line: str) -> list[ChatMessage]:
    try:
        messages = _Line.model_validate_json(line).messages
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        raise ValueError(f"{place}: {first['msg']}" if place else first["msg"]) from error
    if any(message.tool_calls for message in messages):
        raise ValueError("calls must be written out in `content`, as the model writes them, not in `tool_calls`")
    if not any(message.is_taught for message in messages):
        raise ValueError("there is no assistant message to learn from")
    if messages[0].role == "assistant":
        raise ValueError("the assistant speaks first")
    return messages


def _foreign(message: ChatMessage, family: Family) -> str:
    if message.role == "tool" and family.result_role != "tool":
        return f"a result has the role `tool`, which {family.name} models do not know"
    if message.role == "assistant" and (call := _ANY_CALL.search(message.content)):
        opening = family.call_opening.strip() + "[" * family.calls_in_list
        before = "".join(message.content[: call.start()].split())
        if call[1] != family.arguments_key or not before.endswith(opening):
            return f"a call is not written as {family.name} models write it"
    return ""
