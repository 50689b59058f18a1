"""Contexts on disk: a folder for each chat, and one for the fixed prefixes. Any of it can be deleted at any time."""

import hashlib
import os
import shutil
import struct
import time
import zlib
from array import array
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from engine.paths import home, replacing

DISK_LIMIT = 4_000_000_000  # bytes, for all models together
SPARE_DISK = 2_000_000_000
PREFIXES = "prefixes"
_HEADER = struct.Struct("<II")  # a checksum, and the number of tokens; then come the tokens and the state
_DAY = 86_400


@dataclass(frozen=True, eq=False)
class Context:
    """What a model has read, and its cache of that."""

    tokens: list[int]
    state: bytearray


def short_hash(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:24]


def chat_folder(chat_id: str) -> Path:
    return _root() / short_hash(chat_id)  # an imported chat's id can be any text


def make_folder(folder: Path) -> None:
    """`write_context` makes none, so a write that comes after its chat was erased fails."""
    with suppress(OSError):
        folder.parent.mkdir(0o700, parents=True, exist_ok=True)
        folder.mkdir(0o700, exist_ok=True)
        os.utime(folder)


def erase_contexts(remaining_chats: Callable[[], Iterable[str]]) -> None:
    """Of all other chats, so that what an interrupted call has left goes too."""
    if folders := set(_root().glob("*")) - {_root() / PREFIXES}:
        for folder in folders - set(map(chat_folder, remaining_chats())):
            shutil.rmtree(folder, ignore_errors=True)


def tokens_in(path: Path) -> list[int]:
    """Without reading the state. None, if the file is missing or plainly damaged."""
    with suppress(OSError, ValueError, struct.error), path.open("rb") as file:
        _, count = _HEADER.unpack(file.read(_HEADER.size))
        if 4 * count < path.stat().st_size:
            return array("i", file.read(4 * count)).tolist()
    return []


def read_context(path: Path) -> Context | None:
    """A damaged file is removed: llama.cpp would take most damage for a sound cache, and write nonsense."""
    with suppress(OSError, struct.error):
        tokens = array("i", tokens_in(path))
        with path.open("rb") as file:
            checksum, _ = _HEADER.unpack(file.read(_HEADER.size))
            start = file.seek(4 * len(tokens), os.SEEK_CUR)
            file.readinto(state := bytearray(max(path.stat().st_size - start, 0)))
        if tokens and checksum == zlib.crc32(state, zlib.crc32(tokens)):
            os.utime(path)
            return Context(tokens.tolist(), state)
        path.unlink()
    return None


def write_context(path: Path, context: Context) -> None:
    tokens = array("i", context.tokens)
    header = _HEADER.pack(zlib.crc32(context.state, zlib.crc32(tokens)), len(tokens))
    size = len(header) + 4 * len(tokens) + len(context.state)
    with suppress(OSError):  # a context that is not kept is read again
        if size > min(DISK_LIMIT, shutil.disk_usage(path.parent).free - SPARE_DISK):
            return
        _prune(path.parent.parent, DISK_LIMIT - size, replaced=path)
        # "r+b" creates nothing, so a draft that was erased with its chat stays erased.
        with replacing(path, private=True) as draft, draft.open("r+b") as file:
            file.writelines((header, tokens, context.state))


def _prune(root: Path, room: int, replaced: Path) -> None:
    files = {path: path.stat() for path in root.glob("*/*") if path != replaced}
    for path in sorted(files, key=lambda path: -files[path].st_mtime):
        if (room := room - files[path].st_size) < 0:
            path.unlink(missing_ok=True)
    for folder in root.iterdir():
        with suppress(OSError):  # it is not empty
            if folder != replaced.parent and folder.stat().st_mtime < time.time() - _DAY:
                folder.rmdir()


def _root() -> Path:
    return home() / "contexts"
