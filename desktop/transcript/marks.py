"""Highlights matches in the text of a turn."""

from collections.abc import Callable, Iterable

from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QTextEdit

from desktop.theme import theme
from engine.store.words import Span

Finder = Callable[[str], list[Span]]


def mark_matches(boxes: Iterable[QTextEdit], find: Finder | None, current: int | None) -> tuple[QTextEdit, int] | None:
    """Returns where the match numbered `current` is: its box, and its distance from the box's top."""
    found = [(box, _cursors(box, find) if find else []) for box in boxes]
    matches = [(box, cursor) for box, cursors in found for cursor in cursors]
    chosen = matches[min(current, len(matches) - 1)] if matches and current is not None else None
    for box, cursors in found:
        box.setExtraSelections([_selection(cursor, bool(chosen and cursor is chosen[1])) for cursor in cursors])
    return (chosen[0], chosen[0].cursorRect(chosen[1]).top()) if chosen else None


def _cursors(box: QTextEdit, find: Finder) -> list[QTextCursor]:
    text, cursors = box.toPlainText(), []
    for start, end in find(text):
        cursors.append(cursor := QTextCursor(box.document()))
        cursor.setPosition(_utf16_length(text[:start]))
        cursor.setPosition(_utf16_length(text[:end]), QTextCursor.MoveMode.KeepAnchor)
    return cursors


def _utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def _selection(cursor: QTextCursor, current: bool) -> QTextEdit.ExtraSelection:
    selection = QTextEdit.ExtraSelection()
    selection.cursor = cursor
    selection.format.setBackground(theme.color("current_match" if current else "match"))
    return selection
