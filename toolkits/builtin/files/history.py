"""Writes and moves that can be taken back, also after a restart."""

import hashlib
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from engine.errors import ChainringError
from engine.jsonfile import editing_json
from engine.paths import home, write_whole
from engine.turn import new_id

KEPT_CHANGES = 100


def write(path: Path, content: bytes) -> None:
    with _changes() as changes:
        change = {"path": str(path), "digest": hashlib.sha256(content).hexdigest()}
        if path.exists():
            change["backup"] = f"{new_id()}-{path.name[-100:]}"
            shutil.copyfile(path, _folder() / change["backup"])
        write_whole(path, content)
        changes.append(change)


def move(source: Path, destination: Path) -> None:
    with _changes() as changes:
        _move(source, destination)
        changes.append({"path": str(destination), "source": str(source)})


def undo_last() -> str:
    """A change that can no longer be undone is reported and dropped, so that it does not block earlier ones."""
    with _changes() as changes:
        if not changes:
            raise ChainringError("There is no change to undo.")
        change = changes.pop()
        path = Path(change["path"])
        backup = _folder() / change["backup"] if "backup" in change else None
        if "source" in change:
            if path.exists() and not os.path.lexists(change["source"]):
                _move(path, Path(change["source"]))
                return f"Moved {path.name} back."
        elif path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() == change["digest"]:
            if backup is None:
                path.unlink()
                return f"Removed {path.name}."
            write_whole(path, backup.read_bytes())
            backup.unlink()
            return f"Restored {path.name}."
    earlier = f" Its earlier version is {backup}." if backup else ""
    raise ChainringError(f"{path.name} has been changed or moved since, so it was left as it is.{earlier}")


@contextmanager
def _changes() -> Iterator[list[dict[str, str]]]:
    with editing_json(_folder() / "changes.json") as stored:
        changes = stored.setdefault("changes", [])
        try:
            yield changes
        except OSError as error:
            raise ChainringError(
                f"Could not change {error.filename}: {error.strerror}. Check it is writable."
            ) from error
        while len(changes) > KEPT_CHANGES:
            if backup := changes.pop(0).get("backup"):
                (_folder() / backup).unlink(missing_ok=True)


def _move(source: Path, destination: Path) -> None:
    destination.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(source, destination)


def _folder() -> Path:
    return home() / "file-history"
