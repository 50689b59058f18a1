"""An entry in the applications menu, for desktops that follow freedesktop.org."""

import re
import shutil
import sys
from pathlib import Path

from platformdirs import user_data_path

from desktop.theme.icons import APP_ICON
from engine.errors import ChainringError

HAS_DESKTOP_ENTRIES = sys.platform not in ("win32", "darwin")


def install_launcher() -> Path:
    entry, icon = user_data_path("applications") / "chainring.desktop", user_data_path("icons") / "chainring.svg"
    lines = [
        "[Desktop Entry]",
        "Type=Application",
        "Name=Chainring",
        "Comment=Chat with a local model that calls your Python functions",
        f"Exec={_quoted(sys.executable)} -P -m desktop",
        f"Icon={icon}",
        "Categories=Utility;",
        "StartupWMClass=Chainring",
    ]
    try:
        for path in (entry, icon):
            path.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(APP_ICON, icon)
        entry.write_text("\n".join(lines) + "\n", encoding="utf-8")
    except OSError as error:
        raise ChainringError(f"Could not write {entry}: {error}. Check that the folder is writable.") from error
    return entry


def _quoted(argument: str) -> str:
    escaped = re.sub(r'["`$\\]', r"\\\g<0>", argument)
    return '"' + escaped.replace("\\", "\\\\").replace("%", "%%") + '"'
