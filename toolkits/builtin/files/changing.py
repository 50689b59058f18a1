"""Writing and moving files."""

import os
import re

from engine.errors import ToolError
from engine.paths import home
from toolkits.builtin.files import history
from toolkits.builtin.files.folders import granted_folders
from toolkits.documents.content import SAVE_AS, decode, read_bytes
from toolkits.documents.grids import EXCEL_SUFFIXES

NOT_TEXT = (".pdf", ".docx", *EXCEL_SUFFIXES, *SAVE_AS)

_FORMULA = re.compile(r"""((?:^|[,;\t])"?)(?==|[+@-][^,;\t\n]{0,200}?\w[(|])""", re.MULTILINE)


def write_file(path: str, text: str, append: bool = False) -> str:
    """Save text to a file, new or existing.

    :param append: True adds to the end; false replaces the file's text.
    :returns: A confirmation.
    :effect: changes
    """
    with granted_folders() as folders:
        target = folders.locate(path)
        existed = target.exists()
        if target.suffix.lower() in NOT_TEXT or (existed and not target.is_file()):
            raise ToolError(f"{path} is not a text file. Use a name that ends in .txt, .md or .csv.")
        if existed and not os.access(target, os.W_OK):
            raise ToolError(f"{path} is read-only. Use another name.")
        if target.suffix.lower() in (".csv", ".tsv"):
            text = _FORMULA.sub(r"\1'", text)  # or a spreadsheet would run it
        if append and existed:
            text = _appended(read_bytes(target), text, target.name)
        history.write(target, text.encode())
        return f"{'Added to' if append and existed else 'Replaced' if existed else 'Created'} {path}."


def move_file(source: str, destination: str) -> str:
    """Move or rename a file or folder.

    :param destination: The new path, or a folder to move it into.
    :returns: A confirmation.
    :effect: changes
    """
    with granted_folders() as folders:
        old, new = folders.existing(source), folders.locate(destination)
        if new.is_dir() or destination.endswith(("/", os.sep)):
            new = folders.locate(str(new / old.name))
        if any(kept.is_relative_to(old) for kept in (*folders.roots, home().resolve(), new)):
            raise ToolError(f"{source} cannot be moved there.")
        if os.path.lexists(new):
            raise ToolError(f"{folders.shown(new)} exists already. Choose another name.")
        history.move(old, new)
        return f"Moved to {destination}."


def undo_file_change() -> str:
    """Undo the last write or move of a file.

    :returns: What was undone.
    :effect: changes
    """
    with granted_folders():
        return history.undo_last()


def _appended(content: bytes, text: str, name: str) -> str:
    earlier = decode(content, name)
    whole = earlier + "\n" * (earlier[-1:] not in ("", "\n") and not text.startswith("\n")) + text
    # A byte-order mark is how Excel knows UTF-8, so a file that had one, or was not UTF-8, gets one.
    mark = "" if earlier.encode() == content.replace(b"\r\n", b"\n") else "\ufeff"
    return mark + (whole.replace("\n", "\r\n") if b"\r\n" in content else whole)
