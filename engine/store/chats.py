"""Saving and loading chats."""

from __future__ import annotations

import time
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from engine.paths import home
from engine.store.database import DamagedStoreError, Database
from engine.turn import Turn

if TYPE_CHECKING:
    from pydantic import TypeAdapter

TITLE_LENGTH = 60


def chats_path() -> Path:
    return home() / "chats.db"


@dataclass(frozen=True)
class Chat:
    id: str
    title: str
    updated: float


class ChatStore:
    def __init__(self, path: Path | None = None) -> None:
        self._database = Database(path or chats_path())

    def chats(self, limit: int = -1) -> list[Chat]:
        """Newest first."""
        rows = self._database.read("SELECT id, title, updated FROM chats ORDER BY updated DESC LIMIT ?", limit)
        return [Chat(*row) for row in rows]

    def branch(self, chat_id: str, limit: int = -1, until: str | None = None) -> list[Turn]:
        """The last `limit` turns of the branch on show, oldest first.

        With `until`, those that end at that turn: the `parent_id` of a page's first turn gives the page before it.
        """
        rows = self._database.read(
            """WITH RECURSIVE branch (parent_id, record) AS (
                SELECT parent_id, record FROM turns WHERE id = (SELECT coalesce(?, leaf_id) FROM chats WHERE id = ?)
                UNION ALL
                SELECT turns.parent_id, turns.record FROM turns JOIN branch ON turns.id = branch.parent_id
                LIMIT ?
            ) SELECT record FROM branch""",
            until,
            chat_id,
            limit,
        )
        try:
            return [_turn_codec().validate_json(row["record"]) for row in reversed(rows)]
        except ValueError as error:
            raise DamagedStoreError(
                f"This chat's record in {self._database.path} is damaged. Restore a backup, or start a new chat."
            ) from error

    def save_turn(self, chat_id: str, turn: Turn) -> None:
        """Store the turn as the end of the branch on show. The first turn creates its chat."""
        with self._database.writing() as connection:
            connection.execute(
                """INSERT INTO chats (id, title, updated, leaf_id) VALUES (?, ?, ?, ?)
                ON CONFLICT DO UPDATE SET updated = excluded.updated, leaf_id = excluded.leaf_id""",
                (chat_id, _title(turn.message), time.time(), turn.id),
            )
            connection.execute(
                "INSERT INTO turns VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET record = excluded.record",
                (turn.id, chat_id, turn.parent_id, _turn_codec().dump_json(turn).decode()),
            )

    def close(self) -> None:
        self._database.close()


def _title(message: str) -> str:
    # Cut by characters, not words: Chinese and addresses have no spaces.
    line = " ".join(message.split(maxsplit=TITLE_LENGTH)[:TITLE_LENGTH])
    return line if len(line) <= TITLE_LENGTH else line[: TITLE_LENGTH - 1].rstrip() + "…"


@cache
def _turn_codec() -> TypeAdapter[Turn]:
    from pydantic import TypeAdapter

    return TypeAdapter(Turn)
