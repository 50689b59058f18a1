"""The data file: a chat on each line, with no secret in it."""

import json
import os
import re
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from engine.backends.base import Message
from engine.errors import ChainringError

Record = dict[str, list[dict[str, Any]]]
HIDDEN = "[hidden]"
_OPENING = b'{"messages"'
SHORTEST_SECRET = 4  # characters; hiding less would garble the text

# Secrets that Chainring was never given: a field that is named as one, a password in an address, a private key.
_NAMED = r"(?:password|passwd|passphrase|secret|api[ _-]?key|(?:access|auth|api|refresh)[ _-]?token)"
_TYPE = r": (?:str|Any)(?: \| None)?"  # in a signature, before a default that may come from the environment
_LOOKS_SECRET = re.compile(
    rf'(?i){_NAMED}\\?"?(?:{_TYPE})? ?[:=] ?\\?"([^"\\]+)'
    rf'|(?:key|token|auth){_TYPE} = "(?=[^"]*\d)([^"\s]{{8,}})"'
    rf'|{_NAMED}(?:=|: | is )(?=[^\s,&"]*\d)([^\s,&"]{{5,}}[^\s,&".])'
    r"|://[^/:@\s]+:([^/@\s]+)@|\bBearer ([\w.~+/=-]{12,})"
    r"|-----BEGIN [A-Z ]*PRIVATE KEY-----[^-]*"
)


def as_record(messages: Sequence[Message], learnt: Sequence[bool] | None = None) -> Record:
    """`learnt` is for the last assistant messages. The others get `"weight": 0`, which keeps them out of the loss."""
    written: list[dict[str, Any]] = [{"role": message.role, "content": message.content} for message in messages]
    if learnt is not None:
        flags = list(learnt)
        for message in (message for message in reversed(written) if message["role"] == "assistant"):
            if not (flags and flags.pop()):
                message["weight"] = 0
    return {"messages": written}


def scrubbed(record: Record, secrets: Collection[str]) -> Record:
    """A value that one message shows to be a secret is hidden in all of them."""
    texts = [message["content"] for message in record["messages"]]
    found = [hit[hit.lastindex or 0] for text in texts for hit in _LOOKS_SECRET.finditer(text)]
    spellings = {
        spelling
        for secret in (*secrets, *found)
        if len(secret) >= SHORTEST_SECRET
        for spelling in (secret, json.dumps(secret, ensure_ascii=False)[1:-1], quote(secret, safe=""))
    }
    for secret in sorted(spellings, key=len, reverse=True):
        texts = [text.replace(secret, HIDDEN) for text in texts]
    return {"messages": [one | {"content": text} for one, text in zip(record["messages"], texts, strict=True)]}


def write_records(path: Path, records: Iterable[Record], secrets: Collection[str] = ()) -> None:
    """Replaces the file whole or not at all. Only its owner can read it, since it may hold their chats."""
    target = Path(os.path.realpath(os.path.expanduser(path)))
    draft = Path(f"{target}.part")
    try:
        _require_replaceable(target)
        try:
            draft.touch(0o600)
            with draft.open("w", encoding="utf-8", errors="replace", newline="\n") as file:
                file.writelines(json.dumps(scrubbed(one, secrets), ensure_ascii=False) + "\n" for one in records)
            os.replace(draft, target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise ChainringError(f"Could not write {path}: {error.strerror}. Choose another place.") from error


def _require_replaceable(path: Path) -> None:
    if path.is_dir():
        raise ChainringError(f"{path} is a folder. Name a file, such as {path / 'data.jsonl'}.")
    if path.is_file():
        with path.open("r+b") as file:  # which fails if it is read-only
            if file.read(len(_OPENING)) in (b"", _OPENING):
                return
    if path.exists():
        raise ChainringError(f"{path} exists and is not training data, so it was left as it is. Name another file.")
