"""Opens a toolkit's file in the user's editor."""

import os
import re
import shutil
import sys
from pathlib import Path

from PySide6.QtCore import QProcess

from engine.errors import ChainringError

# Editors with a window of their own, and how each is told the line.
_EDITORS = {
    **dict.fromkeys(("code", "codium", "cursor"), ("--goto", "{file}:{line}")),
    **dict.fromkeys(("zed", "subl"), ("{file}:{line}",)),
    **dict.fromkeys(("pycharm", "kate"), ("--line", "{line}", "{file}")),
    **dict.fromkeys(("gnome-text-editor", "gedit", "xed", "geany", "gvim", "mvim", "emacs"), ("+{line}", "{file}")),
}
# Not the file's default program: on Windows and macOS that may be Python, which would run it.
_PLAIN = {"win32": ["notepad"], "darwin": ["open", "-t"]}


def open_in_editor(file: Path, line: int | None = None) -> None:
    program, *arguments = editor_command(file, line or 1)
    started, _ = QProcess.startDetached(program, arguments)
    if not started:
        raise ChainringError(f"No editor could be started. Open {file} in your editor yourself.")


def editor_command(file: Path, line: int) -> list[str]:
    named = (os.environ.get(name, "").partition(" -")[0].strip("\"'") for name in ("VISUAL", "EDITOR"))
    for editor in (*named, *_EDITORS):
        pattern, program = _EDITORS.get(Path(editor).stem), shutil.which(editor)
        if pattern and program and not _read_as_commands(program, file):
            return [program, *(part.format(file=file, line=line) for part in pattern)]
    return [*_PLAIN.get(sys.platform, ["xdg-open"]), str(file)]


def _read_as_commands(program: str, file: Path) -> bool:
    """A batch file passes its arguments through cmd.exe."""
    return program.lower().endswith((".cmd", ".bat")) and bool(re.search(r"[&^%!()]", str(file)))
