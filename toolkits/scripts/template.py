"""Starts a new toolkit for the user to edit."""

import re
from importlib.resources import files
from pathlib import Path

from engine.errors import ChainringError
from engine.paths import home


def create_toolkit(title: str, folder: Path | None = None) -> Path:
    """Write the template to a new file named after `title`. Pass the result to `ToolRegistry.add_path`."""
    words = re.findall(r"[^\W_]+", title)
    if not words:
        raise ChainringError("A toolkit needs a name with a letter or digit in it, such as “My tools”.")
    stem = "_".join(words).lower()
    path = (folder or home() / "toolkits") / f"{stem}.py"
    text = files("resources").joinpath("toolkit_template.py.txt").read_text(encoding="utf-8")
    heading = " ".join(re.sub(r'["\\]', " ", title).split())
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8") as file:
            # The example is named after the toolkit, so that two new toolkits do not clash.
            file.write(text.replace("$title", heading).replace("$stem", stem))
    except OSError as error:
        raise ChainringError(f"Could not create {path}: {error.strerror}. Choose another name or folder.") from error
    return path
