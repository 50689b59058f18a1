"""Small JSON files that the window and the command line may change at the same time."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from engine.errors import ChainringError
from engine.paths import write_whole


def read_json(path: Path) -> dict[str, Any]:
    """The object in the file; an empty one if there is no file."""
    try:
        content = json.loads(path.read_bytes())
    except FileNotFoundError:
        return {}
    except (OSError, ValueError, RecursionError) as error:
        raise ChainringError(f"Could not read {path}: {error}. Correct the file or move it away.") from error
    if not isinstance(content, dict):
        raise ChainringError(f"{path} does not hold a JSON object. Correct the file or move it away.")
    return content


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """No other process that asks for the lock changes the file during the block."""
    from filelock import FileLock

    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{path}.lock", timeout=5):
        yield


@contextmanager
def editing_json(path: Path) -> Iterator[dict[str, Any]]:
    """Lend the file's object for changes, which replace the file whole or not at all."""
    try:
        with locked(path):
            content = read_json(path)
            yield content
            write_whole(path, json.dumps(content, indent=2).encode())
    except OSError as error:
        raise ChainringError(
            f"Could not save {path}: {error}. Check that the disk has room and the folder is writable."
        ) from error
