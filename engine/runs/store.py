"""Runs and their rows in the chat database, so that a row and its turn change in one transaction.

That a row is running is never stored: after a kill it is simply still queued, and its turn says how far it came.
"""

import hashlib
import json
import sqlite3
import time
from collections import defaultdict, deque
from collections.abc import Collection, Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from enum import StrEnum
from pathlib import Path

from engine.errors import ChainringError
from engine.runs.columns import Value
from engine.runs.follow_up import split_prompt
from engine.runs.job import Job, Sheet
from engine.runs.views import Row, RowState, Waiting
from engine.store.chats import FOLLOW_UP, TITLE_LENGTH, ChatStore, one_line
from engine.store.records import codec, storable, turn_codec, write_turn
from engine.turn import Call, Turn, new_id

PARKED = (RowState.NEEDS_APPROVAL, RowState.UNKNOWN)
UNFINISHED = (RowState.QUEUED, *PARKED)
EVERY_ROW = 2**62
PAGE = 1000  # rows

_ROWS = "SELECT run_rows.*, EXISTS (SELECT 1 FROM chats WHERE id = chat_id AND NOT deleted) AS has_chat FROM run_rows"
_PAGE_OF_ROWS = f"{_ROWS} WHERE run_id = ? AND place >= ? ORDER BY place LIMIT ?"


class Wish(StrEnum):
    """What the user last asked of a run."""

    GO = "go"
    PAUSE = "pause"
    CANCEL = "cancel"


@dataclass(frozen=True)
class StoredRun:
    id: str
    job_key: str
    rows_key: str
    title: str
    created: float
    job: Job
    path: str
    input_columns: tuple[str, ...]
    wish: Wish
    row_limit: int
    reason: str

    @property
    def shared_text(self) -> str:
        """What joins the assistant's instructions."""
        template, _ = split_prompt(self.job.prompt, self.input_columns, self.job.columns)
        return "\n\n".join([*(file.as_shown for file in self.job.files), template.shared]).strip()


@dataclass(frozen=True)
class Outcome:
    state: RowState
    values: Mapping[str, Value]
    error: str = ""
    call: Call | None = None  # that it is parked on


class RunStore:
    def __init__(self, chats: ChatStore) -> None:
        self.chats, self._database = chats, chats.database

    def latest(self, job_key: str) -> StoredRun | None:
        query = "SELECT * FROM runs WHERE job_key = ? ORDER BY rowid DESC LIMIT 1"
        return next(map(_run, self._database.read(query, job_key)), None)

    def create(self, job: Job, sheet: Sheet, job_key: str, rows_key: str, inherit: bool) -> str:
        """With `inherit`, a row that the job's last run also had takes over its chat and its result."""
        run_id, title = new_id(), one_line(Path(sheet.path).name or job.prompt, TITLE_LENGTH)
        with self._database.writing() as connection:
            earlier = _hand_over(connection, job_key) if inherit else {}
            described = (json.dumps(asdict(job)), sheet.path, json.dumps(list(sheet.columns)), Wish.PAUSE, EVERY_ROW)
            connection.execute(
                "INSERT INTO runs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, '')",
                (run_id, job_key, rows_key, title, time.time(), *described),
            )
            connection.executemany("INSERT INTO run_counts VALUES (?, ?, 0)", [(run_id, state) for state in RowState])
            connection.executemany(
                "INSERT INTO run_rows VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", _new_rows(run_id, sheet, earlier)
            )
        return run_id

    def delete(self, run_id: str) -> None:
        """A row's chat goes too, unless it was continued or another run has it."""
        with self._database.writing() as connection:
            connection.execute(
                """DELETE FROM chats WHERE NOT listed AND id IN (SELECT chat_id FROM run_rows WHERE run_id = :run)
                AND NOT EXISTS (SELECT 1 FROM run_rows WHERE chat_id = chats.id AND run_id != :run)""",
                {"run": run_id},
            )
            connection.execute("DELETE FROM runs WHERE id = ?", (run_id,))
        self._database.empty_journal()

    def runs(self) -> list[StoredRun]:
        return list(map(_run, self._database.read("SELECT * FROM runs ORDER BY rowid DESC")))

    def run(self, run_id: str) -> StoredRun:
        for found in self._database.read("SELECT * FROM runs WHERE id = ?", storable(run_id)):
            return _run(found)
        raise ChainringError(f"There is no run {run_id}. `chainring runs list` shows them all.")

    def run_of_chat(self, chat_id: str) -> StoredRun | None:
        query = "SELECT runs.* FROM run_rows JOIN runs ON id = run_id WHERE chat_id = ? LIMIT 1"
        return next(map(_run, self._database.read(query, chat_id)), None)

    def counts(self, run_id: str) -> dict[RowState, int]:
        found = self._database.read("SELECT state, count FROM run_counts WHERE run_id = ?", run_id)
        return dict.fromkeys(RowState, 0) | {RowState(state): count for state, count in found}

    def is_wanted(self, run_id: str) -> bool:
        return bool(self._database.read("SELECT 1 FROM runs WHERE id = ? AND wish = ?", run_id, Wish.GO))

    def wish(self, run_id: str, wish: Wish, row_limit: int | None = None, reason: str = "") -> None:
        with self._database.writing() as connection:
            query = "UPDATE runs SET wish = ?, row_limit = coalesce(?, row_limit), reason = ? WHERE id = ?"
            connection.execute(query, (wish, row_limit, storable(reason), run_id))

    def rows(self, run_id: str, start: int, count: int) -> list[Row]:
        return list(map(_row, self._database.read(_PAGE_OF_ROWS, run_id, start, count)))

    def rows_with_chats(self, run_id: str) -> Iterator[tuple[Row, str]]:
        """Each row with the id that its chat has, or will have."""
        start = 0
        while found := self._database.read(_PAGE_OF_ROWS, run_id, start, PAGE):
            yield from ((_row(row), row["chat_id"]) for row in found)
            start += PAGE

    def has_chat(self, run_id: str, chat_id: str) -> bool:
        query = "SELECT 1 FROM run_rows INDEXED BY run_rows_by_chat WHERE chat_id = ? AND run_id = ?"
        return bool(self._database.read(query, chat_id, run_id))

    def places(self, run_id: str, state: RowState) -> list[int]:
        query = "SELECT json_group_array(place) FROM run_rows WHERE run_id = ? AND state = ?"
        return sorted(json.loads(self._database.read(query, run_id, state)[0][0]))

    def next_queued(self, run_id: str, taken: Collection[int]) -> tuple[Row, str] | None:
        """The first row that is due, and the id of its chat."""
        found = self._database.read(
            f"""{_ROWS} INDEXED BY run_rows_by_state WHERE run_id = ? AND state = ?
            AND place < (SELECT row_limit FROM runs WHERE id = ? AND wish = ?)
            AND place NOT IN (SELECT value FROM json_each(?)) ORDER BY place LIMIT 1""",
            *(run_id, RowState.QUEUED, run_id, Wish.GO, json.dumps(list(taken))),
        )
        return next(((_row(row), row["chat_id"]) for row in found), None)

    def inbox(self, run_id: str | None, limit: int) -> list[Waiting]:
        found = self._database.read(
            """SELECT id, place, number, chat_id, call FROM runs CROSS JOIN run_rows INDEXED BY run_rows_parked
            ON run_id = id AND call IS NOT NULL WHERE id = coalesce(?, id) ORDER BY runs.rowid, place LIMIT ?""",
            run_id,
            limit,
        )
        return [
            Waiting(run, place, number, chat_id, codec(Call).validate_json(call))
            for run, place, number, chat_id, call in found
        ]

    def move(self, run_id: str, states: Collection[RowState], to: RowState) -> int:
        """Rows that the input spoilt stay failed."""
        with self._database.writing() as connection:
            return connection.execute(
                """UPDATE run_rows SET state = ?, error = '', call = NULL
                WHERE run_id = ? AND state IN (SELECT value FROM json_each(?)) AND problem = ''""",
                (to, run_id, json.dumps(list(states))),
            ).rowcount

    def save(self, run_id: str, row: Row, turn: Turn, title: str, outcome: Outcome | None = None) -> None:
        """A row that was cancelled meanwhile stays so, unless it is done or the user must settle a change."""
        chat_id = turn.id.removesuffix(FOLLOW_UP)
        with self._database.writing() as connection:
            connection.execute(
                """INSERT INTO chats (id, leaf_id, title, updated, listed) VALUES (?, ?, ?, ?, 0)
                ON CONFLICT DO UPDATE SET leaf_id = excluded.leaf_id WHERE NOT listed""",
                (chat_id, turn.id, title, time.time()),
            )
            write_turn(connection, chat_id, turn, searchable=False)
            if outcome:
                call = outcome.call and codec(Call).dump_json(outcome.call).decode()
                changed = (outcome.state, json.dumps(outcome.values), storable(outcome.error), call)
                connection.execute(
                    """UPDATE run_rows SET state = ?, result = ?, error = ?, call = ?
                    WHERE run_id = ? AND place = ? AND (state = ? OR ?)""",
                    (*changed, run_id, row.index, RowState.QUEUED, outcome.state in (RowState.DONE, RowState.UNKNOWN)),
                )

    def unpark(self, decided: Collection[tuple[Waiting, Call]]) -> int:
        """Queue the rows with their calls as decided. One that no longer waits on that very call is passed over."""
        count = 0
        with self._database.writing() as connection:
            for waiting, call in decided:
                if connection.execute(
                    """UPDATE run_rows SET state = ?, call = NULL WHERE run_id = ? AND place = ?
                    AND json_extract(call, '$.id') = ? AND json_extract(call, '$.state') = ?""",
                    (RowState.QUEUED, waiting.run_id, waiting.index, call.id, waiting.call.state),
                ).rowcount:
                    query = "SELECT record FROM turns WHERE chat_id = ? AND rtrim(id, ?) = chat_id ORDER BY number DESC"
                    turn = turn_codec().validate_json(
                        connection.execute(query, (waiting.chat_id, FOLLOW_UP)).fetchone()[0]
                    )
                    turn.update_call(call)
                    write_turn(connection, waiting.chat_id, turn, searchable=False)
                    count += 1
        return count


def keys_of(job: Job, instructions: str, sheet: Sheet) -> tuple[str, str]:
    """What tells that the job, and that the rows, are the same as before."""
    rows = hashlib.sha256()
    for row in sheet.rows:
        rows.update(json.dumps([row.record, row.problem]).encode())
    same_job = json.dumps([asdict(replace(job, began_with=())), instructions, sheet.path or new_id(), sheet.worksheet])
    return hashlib.sha256(same_job.encode()).hexdigest()[:32], rows.hexdigest()


_Earlier = dict[str, deque[tuple[str | None, ...]]]  # by a row's record


def _hand_over(connection: sqlite3.Connection, job_key: str) -> _Earlier:
    last = "(SELECT id FROM runs WHERE job_key = ? ORDER BY rowid DESC LIMIT 1)"
    earlier: _Earlier = defaultdict(deque)
    query = f"""SELECT record, chat_id, state, result, error, call FROM run_rows
        WHERE run_id = {last} AND problem = '' ORDER BY place"""
    for record, chat_id, state, result, error, call in connection.execute(query, (job_key,)):
        if state not in (RowState.DONE, *PARKED):
            state, error = RowState.QUEUED, ""
        earlier[record].append((chat_id, state, result, error, call))
    connection.execute(
        f"UPDATE run_rows SET state = ?, call = NULL WHERE run_id = {last} AND state IN (?, ?, ?)",
        (RowState.CANCELLED, job_key, *UNFINISHED),
    )
    return earlier


def _new_rows(run_id: str, sheet: Sheet, earlier: _Earlier) -> Iterator[tuple[object, ...]]:
    for place, row in enumerate(sheet.rows):
        record, problem = json.dumps(row.record), storable(row.problem)
        fresh = (f"{run_id}{place:06x}", RowState.FAILED if problem else RowState.QUEUED, "{}", problem, None)
        same = None if problem else earlier.get(record)
        yield run_id, place, row.number, record, problem, *(same.popleft() if same else fresh)


def _run(found: sqlite3.Row) -> StoredRun:
    run_id, job_key, rows_key, title, created, job, path, columns, wish, row_limit, reason = found
    job, columns = codec(Job).validate_python(json.loads(job)), tuple(json.loads(columns))
    return StoredRun(run_id, job_key, rows_key, title, created, job, path, columns, Wish(wish), row_limit, reason)


def _row(found: sqlite3.Row) -> Row:
    return Row(
        found["number"],
        json.loads(found["record"]),
        found["problem"],
        index=found["place"],
        state=RowState(found["state"]),
        values=json.loads(found["result"]),
        error=found["error"],
        chat_id=found["chat_id"] if found["has_chat"] else "",
    )
