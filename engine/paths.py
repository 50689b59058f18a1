"""Where the user's data lives, and writing a file without risk to what it held."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from stat import S_IMODE, S_ISREG

from platformdirs import user_data_path

from engine.errors import ChainringError


def home() -> Path:
    moved = os.environ.get("CHAINRING_HOME")
    return Path(moved).expanduser().absolute() if moved else user_data_path("chainring", appauthor=False)


@contextmanager
def replacing(path: Path, *, private: bool = False) -> Iterator[Path]:
    """Lends an empty draft, which takes the file's place unless the block fails.

    The file keeps its permissions, except that only its owner reads a private one.
    """
    mode = S_IMODE(path.stat().st_mode) if path.exists() and not private else None
    draft = path.with_name(f".{os.urandom(6).hex()}.draft")
    draft.touch(0o600 if private else 0o666 if mode is None else mode | 0o200, exist_ok=False)
    try:
        yield draft
        if mode is not None:
            with suppress(OSError):  # a memory stick or a network share may have no permissions
                draft.chmod(mode)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_whole(path: Path, content: bytes) -> None:
    """A kill, a full disk or a power cut leaves the old content or the new."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as draft, draft.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def write_export(path: Path, text: str) -> None:
    """To a place that the user named. An export that fails leaves the earlier one."""
    try:
        with suppress(FileNotFoundError):
            if not S_ISREG(path.stat().st_mode):  # such as /dev/stdout, which must not be replaced
                path.write_bytes(text.encode())
                return
            path.open("ab").close()  # which fails if it is read-only
        target = Path(os.path.realpath(path))
        target.parent.stat()  # a mistyped folder is not to be created
        write_whole(target, text.encode())
    except OSError as error:
        raise ChainringError(f"Could not write {path}: {error.strerror}. Choose another place.") from error
