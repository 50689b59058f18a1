"""Turns and titles as rows, with the indexes that are kept beside them."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from sqlite3 import Connection
from typing import TYPE_CHECKING, Any

from engine.store.words import words
from engine.turn import Call, Turn, TurnState

if TYPE_CHECKING:
    from pydantic import TypeAdapter


@cache
def codec(kind: type) -> TypeAdapter[Any]:
    from pydantic import TypeAdapter

    return TypeAdapter(kind)


def turn_codec() -> TypeAdapter[Turn]:
    return codec(Turn)


def storable(text: str) -> str:
    """SQLite refuses half of a surrogate pair."""
    return text.encode(errors="replace").decode()


def searched_text(turn: Turn) -> str:
    return "\n".join([turn.message, *(attachment.name for attachment in turn.attachments), turn.answer])


def nested_calls(turn: Turn) -> Iterator[tuple[Turn, Call]]:
    """Each call with the turn that made it, those of sub-assistants included."""
    for call in turn.calls:
        yield turn, call
        if call.inner:
            yield from nested_calls(call.inner)


def write_turn(connection: Connection, chat_id: str, turn: Turn, searchable: bool = True) -> None:
    (number,) = connection.execute(
        """INSERT INTO turns (chat_id, id, parent_id, waiting, record) VALUES (?, ?, ?, ?, ?)
        ON CONFLICT DO UPDATE SET waiting = excluded.waiting, record = excluded.record RETURNING number""",
        (chat_id, turn.id, turn.parent_id, turn.state is TurnState.WAITING, turn_codec().dump_json(turn).decode()),
    ).fetchone()
    uses = {(number, call.name) for _, call in nested_calls(turn)}
    connection.executemany("INSERT OR IGNORE INTO tool_uses VALUES (?, ?)", uses)
    if searchable:
        _index(connection, number, searched_text(turn))


def index_title(connection: Connection, chat_id: str) -> None:
    for number, title in connection.execute("SELECT number, title FROM chats WHERE id = ?", (chat_id,)).fetchall():
        _index(connection, -number, title)


def _index(connection: Connection, row: int, text: str) -> None:
    if not connection.execute("SELECT 1 FROM texts WHERE rowid = ? AND text = ?", (row, text)).fetchall():
        connection.execute(
            "REPLACE INTO texts (rowid, words, text) VALUES (?, ?, ?)", (row, " ".join(words(text)), text)
        )
