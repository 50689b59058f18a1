"""Where the user's data lives."""

import os
from pathlib import Path

from platformdirs import user_data_path


def home() -> Path:
    moved = os.environ.get("CHAINRING_HOME")
    return Path(moved).expanduser().absolute() if moved else user_data_path("chainring", appauthor=False)
