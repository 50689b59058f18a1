"""Where the user's data lives, and writing a file without risk to what it held."""

import os
import shutil
from pathlib import Path

from platformdirs import user_data_path


def home() -> Path:
    moved = os.environ.get("CHAINRING_HOME")
    return Path(moved).expanduser().absolute() if moved else user_data_path("chainring", appauthor=False)


def write_whole(path: Path, content: bytes) -> None:
    """A kill, a full disk or a power cut leaves the old content or the new. The file keeps its permissions."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{os.urandom(6).hex()}.draft")
    try:
        with draft.open("wb") as file:
            if path.exists():
                shutil.copymode(path, draft)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
