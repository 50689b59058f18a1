"""Finding and reading files."""

import mimetypes
import time
from fnmatch import fnmatch
from pathlib import Path

from engine.errors import ToolError
from toolkits.builtin.files.folders import granted_folders
from toolkits.documents import DocumentError, read_document

MAX_LISTED = 1000
MAX_MATCHES = 20
MAX_SEARCHED_BYTES = 20_000_000
SEARCH_SECONDS = 20
SNIPPET_CHARACTERS = 200
DOCUMENT_SUFFIXES = (".pdf", ".docx", ".xlsx", ".xlsm")


def list_files(folder: str = "") -> list[str]:
    """List the user's files and folders.

    :param folder: Leave empty for the top folder.
    :returns: Paths; those of folders end in a slash.
    :effect: reads
    """
    with granted_folders() as folders:
        if folder.strip() in ("", ".", "/"):
            paths = [path for root in folders.roots for path in folders.children(root) or [root]]
        else:
            paths = folders.children(folders.existing(folder))
        names = [folders.shown(path) + "/" * path.is_dir() for path in paths[:MAX_LISTED] if [path] != folders.roots]
        return names + [f"({len(paths) - MAX_LISTED} more; use search_files)"] * (len(paths) > MAX_LISTED)


def read_file(path: str) -> str:
    """Read a text, PDF, Word, CSV or Excel file.

    :returns: The file's text.
    :effect: reads
    """
    with granted_folders() as folders:
        return read_document(folders.existing(path))


def search_files(query: str) -> list[dict[str, str]]:
    """Find the user's files by words in their name or text.

    :param query: Words, or a pattern such as *.pdf
    :returns: The matching files, each with path and matching text.
    :effect: reads
    """
    words = query.casefold().split()
    if not words:
        raise ToolError("Give some words to search for.")
    matches: list[dict[str, str]] = []
    notes: list[str] = []
    unread: list[str] = []
    deadline = time.monotonic() + SEARCH_SECONDS
    with granted_folders() as folders:
        for path in folders.walk():
            if len(matches) == MAX_MATCHES or time.monotonic() > deadline:
                notes.append("The search stopped early, so there may be more.")
                break
            name = folders.shown(path)
            wanted = [word for word in words if word not in name.casefold() and not fnmatch(name.casefold(), word)]
            if not wanted:
                matches.append({"path": name})
            elif not any("*" in word for word in wanted):
                try:
                    if text := _matching_text(path, wanted):
                        matches.append({"path": name, "text": text})
                except DocumentError:
                    unread += [name] if _may_hold_text(path) else []
    if unread:
        notes.append(f"Could not be searched: {', '.join(unread[:MAX_MATCHES])}")
    return matches + [{"note": note} for note in notes]


def _may_hold_text(unread: Path) -> bool:
    """A picture or a program has none, but a document's would be missed."""
    is_media = (mimetypes.guess_type(unread)[0] or "").startswith(("audio/", "image/", "video/"))
    return unread.suffix.lower() in DOCUMENT_SUFFIXES or (_is_too_large(unread) and not is_media)


def _is_too_large(path: Path) -> bool:
    return path.stat().st_size > MAX_SEARCHED_BYTES


def _matching_text(path: Path, words: list[str]) -> str:
    if _is_too_large(path):
        raise DocumentError(f"{path.name} is too large to search.")
    text = read_document(path)
    folded = text.casefold()
    if not all(word in folded for word in words):
        return ""
    start = max(folded.find(max(words, key=len)) - SNIPPET_CHARACTERS // 3, 0)
    return " ".join(text[start : start + SNIPPET_CHARACTERS].split())
