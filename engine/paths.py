"""Where the user's data lives, and writing a file without risk to what it held."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from platformdirs import user_data_path


def home() -> Path:
    moved = os.environ.get("CHAINRING_HOME")
    return Path(moved).expanduser().absolute() if moved else user_data_path("chainring", appauthor=False)


@contextmanager
def replacing(path: Path, *, private: bool = False) -> Iterator[Path]:
    """Lends an empty draft, which takes the file's place unless the block fails. Only its owner reads a private one."""
    draft = path.with_name(f".{os.urandom(6).hex()}.draft")
    draft.touch(0o600 if private else 0o666, exist_ok=False)
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_whole(path: Path, content: bytes) -> None:
    """A kill, a full disk or a power cut leaves the old content or the new. The file keeps its permissions."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as draft, draft.open("wb") as file:
        if path.exists():
            shutil.copymode(path, draft)
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
