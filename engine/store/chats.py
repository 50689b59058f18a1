"""Saving and loading chats. A chat is a tree of turns, of which one branch is on show."""

import json
import time
from dataclasses import dataclass
from pathlib import Path
from sqlite3 import Connection, Row

from engine.paths import home
from engine.store.database import DamagedStoreError, Database, StoreError
from engine.store.records import index_title, nested_calls, storable, turn_codec, write_turn
from engine.turn import Call, Turn, TurnState

TITLE_LENGTH = 60
LONGEST_GIVEN_TITLE = 200
FOLLOW_UP = "+"  # in the chat of a run's row, the first turn has the chat's id, and its follow-up that id with this

_LISTED = "SELECT id, title, updated, pinned, named_by_user, leaf_id FROM chats WHERE deleted = 0"


def chats_path() -> Path:
    return home() / "chats.db"


@dataclass(frozen=True)
class Chat:
    id: str
    title: str
    updated: float
    pinned: bool
    named_by_user: bool
    leaf_id: str


@dataclass(frozen=True)
class Draft:
    text: str = ""
    files: tuple[str, ...] = ()  # the paths of its attachments


class ChatStore:
    def __init__(self, path: Path | None = None) -> None:
        self.database = Database(path or chats_path())

    def chats(self, limit: int = -1) -> list[Chat]:
        """The pinned ones first, then the newest."""
        query = f"{_LISTED} AND listed = 1 ORDER BY pinned DESC, updated DESC LIMIT ?"
        return list(map(_chat, self.database.read(query, limit)))

    def chat(self, chat_id: str) -> Chat | None:
        return next(map(_chat, self.database.read(f"{_LISTED} AND id = ?", storable(chat_id))), None)

    def waiting_chats(self) -> set[str]:
        """The ids of the listed chats whose branch on show ends in a call that waits for approval."""
        query = """SELECT chat_id FROM turns INDEXED BY turns_waiting
            CROSS JOIN chats ON chats.id = chat_id AND leaf_id = turns.id WHERE waiting AND listed AND NOT deleted"""
        return {row["chat_id"] for row in self.database.read(query)}

    def branch(self, chat_id: str, limit: int = -1, until: str | None = None) -> list[Turn]:
        """The last `limit` turns of the branch on show, oldest first.

        With `until`, those that end at that turn: the `parent_id` of a page's first turn gives the page before it.
        """
        rows = self.database.read(
            """WITH RECURSIVE branch (chat_id, parent_id, record) AS (
                SELECT chat_id, parent_id, record FROM turns
                WHERE (chat_id, id) = (SELECT id, coalesce(?, leaf_id) FROM chats WHERE id = ?)
                UNION ALL
                SELECT turns.chat_id, turns.parent_id, turns.record FROM branch
                JOIN turns ON turns.chat_id = branch.chat_id AND turns.id = branch.parent_id
                LIMIT ?
            ) SELECT record FROM branch""",
            until,
            chat_id,
            limit,
        )
        return self._decoded(rows[::-1])

    def all_turns(self, chat_id: str) -> list[Turn]:
        """Of every branch, each after its parent."""
        return self._decoded(self.database.read("SELECT record FROM turns WHERE chat_id = ? ORDER BY number", chat_id))

    def versions(self, chat_id: str, parent_id: str | None) -> list[str]:
        """The ids of the turns that answer the same parent, oldest first."""
        query = "SELECT id FROM turns WHERE chat_id = ? AND parent_id IS ? ORDER BY number"
        return [row["id"] for row in self.database.read(query, chat_id, parent_id)]

    def switch_branch(self, chat_id: str, turn_id: str) -> None:
        """Unless the branch on show passes through the turn, show the newest one that does."""
        with self.database.writing() as connection:
            connection.execute(
                """WITH RECURSIVE below (number, id) AS (
                    SELECT number, id FROM turns WHERE chat_id = :chat AND id = :turn
                    UNION ALL
                    SELECT turns.number, turns.id FROM below
                    CROSS JOIN turns ON turns.chat_id = :chat AND turns.parent_id = below.id
                ) UPDATE chats SET leaf_id = coalesce((SELECT id FROM below ORDER BY number DESC LIMIT 1), leaf_id)
                WHERE id = :chat AND leaf_id NOT IN (SELECT id FROM below)""",
                {"chat": chat_id, "turn": turn_id},
            )

    def save_turn(self, chat_id: str, turn: Turn) -> None:
        """Store the turn as the end of the branch on show. The first turn creates its chat."""
        with self.database.writing() as connection:
            if _left_to_its_run(connection, chat_id, turn):
                return
            values = (time.time(), turn.id, chat_id)
            query = "UPDATE chats SET updated = ?, leaf_id = ?, listed = 1 WHERE id = ?"
            if not connection.execute(query, values).rowcount:
                if turn.parent_id:
                    raise StoreError("This chat has been deleted. Start a new one.")
                title = turn.message.strip() or ", ".join(attachment.name for attachment in turn.attachments)
                query = "INSERT INTO chats (updated, leaf_id, id, title) VALUES (?, ?, ?, ?)"
                connection.execute(query, (*values, one_line(title, TITLE_LENGTH)))
            write_turn(connection, chat_id, turn)

    def revise_turn(self, chat_id: str, turn: Turn) -> None:
        """Store a change to a turn that has ended. The branch on show and the chat's place in the list stay."""
        with self.database.writing() as connection:
            query = "UPDATE turns SET record = ? WHERE chat_id = ? AND id = ?"
            connection.execute(query, (turn_codec().dump_json(turn).decode(), chat_id, turn.id))

    def recent_calls(self, tool_name: str, limit: int) -> list[Call]:
        """The tool's calls in any chat, newest first."""
        rows = self.database.read(
            """SELECT record FROM tool_uses CROSS JOIN turns ON turns.number = turn
            CROSS JOIN chats ON chats.id = chat_id WHERE tool = ? AND NOT deleted ORDER BY turn DESC LIMIT ?""",
            tool_name,
            limit,
        )
        calls = (call for turn in self._decoded(rows) for _, call in reversed(list(nested_calls(turn))))
        return [call for call in calls if call.name == tool_name][:limit]

    def rename(self, chat_id: str, title: str, *, automatic: bool = False) -> None:
        """An automatic title never replaces the user's. A blank one changes nothing."""
        if title := one_line(title, TITLE_LENGTH if automatic else LONGEST_GIVEN_TITLE):
            with self.database.writing() as connection:
                query = "UPDATE chats SET title = ?, named_by_user = ? WHERE id = ? AND NOT (? AND named_by_user)"
                connection.execute(query, (title, not automatic, chat_id, automatic))
                index_title(connection, chat_id)

    def set_pinned(self, chat_id: str, pinned: bool) -> None:
        with self.database.writing() as connection:
            connection.execute("UPDATE chats SET pinned = ? WHERE id = ?", (pinned, chat_id))

    def set_deleted(self, chat_id: str, deleted: bool) -> None:
        """Hide the chat until `erase_deleted`, or bring it back."""
        with self.database.writing() as connection:
            connection.execute("UPDATE chats SET deleted = ? WHERE id = ?", (deleted, chat_id))

    def erase_deleted(self) -> list[str]:
        """Remove every trace of the deleted chats from the disk, and return their ids."""
        if not self.database.read("SELECT 1 FROM chats WHERE deleted = 1 LIMIT 1"):
            return []
        with self.database.writing() as connection:
            erased = [row["id"] for row in connection.execute("DELETE FROM chats WHERE deleted = 1 RETURNING id")]
            connection.execute("INSERT INTO texts (texts) VALUES ('optimize')")  # till then, the index keeps the words
        self.database.empty_journal()
        return erased

    def draft(self, chat_id: str) -> Draft:
        rows = self.database.read("SELECT text, files FROM drafts WHERE chat_id = ?", chat_id)
        return next((Draft(text, tuple(json.loads(files))) for text, files in rows), Draft())

    def save_draft(self, chat_id: str, draft: Draft) -> bool:
        """The id "" stands for the chat that has yet to begin. False if there is no such chat to keep it in."""
        with self.database.writing() as connection:
            connection.execute("DELETE FROM drafts WHERE chat_id = ?", (chat_id,))
            if draft == Draft():
                return True
            return bool(
                connection.execute(
                    """INSERT INTO drafts SELECT :chat, :text, :files
                    WHERE :chat = '' OR EXISTS (SELECT 1 FROM chats WHERE id = :chat)""",
                    {"chat": chat_id, "text": storable(draft.text), "files": json.dumps(draft.files)},
                ).rowcount
            )

    def close(self) -> None:
        self.database.close()

    def _decoded(self, rows: list[Row]) -> list[Turn]:
        try:
            return [turn_codec().validate_json(row["record"]) for row in rows]
        except ValueError as error:
            raise DamagedStoreError(
                f"This chat's record in {self.database.path} is damaged. Restore a backup, or start a new chat."
            ) from error


def _left_to_its_run(connection: Connection, chat_id: str, turn: Turn) -> bool:
    """A copy of a row's own turn in the window may be stale, and saving it could repeat a change."""
    states = {state for (state,) in connection.execute("SELECT state FROM run_rows WHERE chat_id = ?", (chat_id,))}
    is_own = bool(states) and turn.id.removesuffix(FOLLOW_UP) == chat_id
    if states - {"done", "failed", "cancelled"} or (is_own and turn.state is not TurnState.STOPPED):
        raise StoreError("This row is in the hands of its run. Approve, settle or retry it under Runs.")
    if is_own:  # the user goes on from a row that was cut off
        (record,) = connection.execute(
            "SELECT record FROM turns WHERE chat_id = ? AND id = ?", (chat_id, turn.id)
        ).fetchone()
        if (stored := turn_codec().validate_json(record)).state is not TurnState.DONE:
            stored.abandon()
            write_turn(connection, chat_id, stored, searchable=False)
    return is_own


def _chat(row: Row) -> Chat:
    chat_id, title, updated, pinned, named_by_user, leaf_id = row
    return Chat(chat_id, title, updated, bool(pinned), bool(named_by_user), leaf_id)


def one_line(text: str, length: int) -> str:
    # Cut by characters, not words: Chinese and addresses have no spaces.
    line = storable(" ".join(text.split(maxsplit=length)[:length]))
    return line if len(line) <= length else line[: length - 1].rstrip() + "…"
