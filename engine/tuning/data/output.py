"""The data file: a chat on each line, with no secret in it."""

import json
import os
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import Any

from engine.backends.base import Message
from engine.errors import ChainringError
from engine.paths import replacing
from engine.tuning.data.scrubbing import scrubbed

Record = dict[str, list[dict[str, Any]]]
_OPENING = b'{"messages"'


def as_record(messages: Sequence[Message], learnt: Sequence[bool] | None = None) -> Record:
    """`learnt` is for the last assistant messages. The others get `"weight": 0`, which keeps them out of the loss."""
    written: list[dict[str, Any]] = [{"role": message.role, "content": message.content} for message in messages]
    if learnt is not None:
        flags = list(learnt)
        for message in (message for message in reversed(written) if message["role"] == "assistant"):
            if not (flags and flags.pop()):
                message["weight"] = 0
    return {"messages": written}


def write_records(path: Path, records: Iterable[Record], secrets: Collection[str] = ()) -> None:
    """Replaces the file whole or not at all. Only its owner can read it, since it may hold their chats."""
    target = Path(os.path.realpath(os.path.expanduser(path)))
    try:
        _require_replaceable(target)
        with (
            replacing(target, private=True) as draft,
            draft.open("w", encoding="utf-8", errors="replace", newline="\n") as file,
        ):
            file.writelines(_line(record, secrets) for record in records)
    except OSError as error:
        raise ChainringError(f"Could not write {path}: {error.strerror}. Choose another place.") from error


def _line(record: Record, secrets: Collection[str]) -> str:
    texts = scrubbed([message["content"] for message in record["messages"]], secrets)
    messages = [message | {"content": text} for message, text in zip(record["messages"], texts, strict=True)]
    return json.dumps({"messages": messages}, ensure_ascii=False) + "\n"


def _require_replaceable(path: Path) -> None:
    if path.is_dir():
        raise ChainringError(f"{path} is a folder. Name a file, such as {path / 'data.jsonl'}.")
    if path.is_file():
        with path.open("r+b") as file:  # which fails if it is read-only
            if file.read(len(_OPENING)) in (b"", _OPENING):
                return
    if path.exists():
        raise ChainringError(f"{path} exists and is not training data, so it was left as it is. Name another file.")
