"""Writes and moves that can be taken back, also after a restart."""

import errno
import hashlib
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from engine.errors import ChainringError
from engine.jsonfile import locked, read_json
from engine.paths import home, replacing, write_whole
from engine.turn import new_id

KEPT_CHANGES = 100

Change = dict[str, str]


def write(path: Path, content: bytes) -> None:
    change = {"path": str(path), "digest": hashlib.sha256(content).hexdigest()}
    with _changes() as changes, _explaining_failures(path):
        try:
            if path.exists():
                change["backup"] = f"{new_id()}-{path.name[-100:]}"
                with replacing(_folder() / change["backup"], private=True) as draft:
                    shutil.copyfile(path, draft)
            with _adding(change, changes):
                write_whole(path, content)
        except OSError:
            _drop_backup(change)
            raise


def move(source: Path, destination: Path) -> None:
    change = {"path": str(destination), "source": str(source)}
    with _changes() as changes, _explaining_failures(source), _adding(change, changes):
        _move(source, destination)


def undo_last() -> str:
    """A change that can no longer be undone is reported and dropped, so that it does not block earlier ones."""
    with _changes() as changes:
        if not changes:
            raise ChainringError("There is no change to undo.")
        change = changes[-1]
        path = Path(change["path"])
        backup = _folder() / change["backup"] if "backup" in change else None
        with _explaining_failures(path), _recording(changes[:-1], changes):
            if "source" in change:
                if path.exists() and not os.path.lexists(change["source"]):
                    _move(path, Path(change["source"]))
                    return f"Moved {path.name} back."
            elif path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() == change["digest"]:
                if backup is None:
                    path.unlink()
                    return f"Removed {path.name}."
                write_whole(path, backup.read_bytes())
                _drop_backup(change)
                return f"Restored {path.name}."
    earlier = f" Its earlier version is {backup}." if backup else ""
    raise ChainringError(f"{path.name} has been changed or moved since, so it was left as it is.{earlier}")


@contextmanager
def _changes() -> Iterator[list[Change]]:
    """No other process adds to them during the block."""
    with _explaining_failures(_record()), locked(_record()):
        yield read_json(_record()).get("changes", [])


@contextmanager
def _adding(change: Change, changes: list[Change]) -> Iterator[None]:
    longer = [*changes, change]
    with _recording(longer[-KEPT_CHANGES:], changes):
        yield
    for forgotten in longer[:-KEPT_CHANGES]:
        _drop_backup(forgotten)


@contextmanager
def _recording(after: list[Change], before: list[Change]) -> Iterator[None]:
    """The record comes first. On a full disk, a change could otherwise be made, yet called failed and have no undo."""
    write_whole(_record(), json.dumps({"changes": after}).encode())
    try:
        yield
    except OSError:
        with suppress(OSError):
            write_whole(_record(), json.dumps({"changes": before}).encode())
        raise


@contextmanager
def _explaining_failures(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ChainringError(f"Could not change {path}: {error.strerror or error}. Check it is writable.") from error


def _drop_backup(change: Change) -> None:
    if "backup" in change:
        with suppress(OSError):
            (_folder() / change["backup"]).unlink()


def _move(source: Path, destination: Path) -> None:
    destination.parent.mkdir(parents=True, exist_ok=True)
    try:
        source.rename(destination)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        _move_to_other_disk(source, destination)


def _move_to_other_disk(source: Path, destination: Path) -> None:
    """`shutil.move` would leave half a copy under the new name if the disk fills."""
    is_folder = source.is_dir() and not source.is_symlink()
    with TemporaryDirectory(prefix=".", dir=destination.parent) as folder:
        draft = Path(folder, destination.name)
        if is_folder:
            shutil.copytree(source, draft, symlinks=True)
        else:
            shutil.copy2(source, draft, follow_symlinks=False)
        draft.rename(destination)
    if is_folder:
        shutil.rmtree(source)
    else:
        source.unlink()


def _record() -> Path:
    return _folder() / "changes.json"


def _folder() -> Path:
    return home() / "file-history"
