"""Finding a change that another run has made for the same row, as before its prompt was reworded."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache

from engine.runs.follow_up import split_prompt
from engine.runs.store import RunStore, StoredRun
from engine.runs.template import loose
from engine.runs.views import Row
from engine.turn import CallState

RUNS_HELD = 256
_MADE = (CallState.RUNNING, CallState.DONE, CallState.UNKNOWN)


class Repeats:
    """Two rows are the same if they agree in the other run's fields, so a file may move or gain a column."""

    def __init__(self, store: RunStore) -> None:
        self._store = store
        self._fields = lru_cache(RUNS_HELD)(self._read_fields)  # neither a run's prompt nor its cells ever change
        self._chats = lru_cache(RUNS_HELD)(self._read_chats)

    def run_that_made(self, tool: str, run: StoredRun, row: Row) -> StoredRun | None:
        cells = _by_field(row)
        for other in self._store.runs():
            fields = self._fields(other)
            if other.id == run.id or not fields or not all(field in cells for field in fields):
                continue
            # Of two calls that were approved together, the newer run's goes ahead.
            states = (*_MADE, CallState.APPROVED) if other.created > run.created else _MADE
            for chat_id in self._chats(other.id, fields).get(_key(cells, fields), ()):
                if tool in changes_made(self._store, chat_id, states) and not self._store.has_chat(run.id, chat_id):
                    return other
        return None

    @staticmethod
    def _read_fields(run: StoredRun) -> tuple[str, ...]:
        template, follow_ups = split_prompt(run.job.prompt, run.input_columns, run.job.columns)
        used = {*template.fields, *(field for follow_up in follow_ups for field in follow_up.template.fields)}
        return tuple(loose(name) for name in run.input_columns if name in used)

    def _read_chats(self, run_id: str, fields: Sequence[str]) -> dict[int, list[str]]:
        chats = defaultdict(list)
        for row, chat_id in self._store.rows_with_chats(run_id):
            chats[_key(_by_field(row), fields)].append(chat_id)
        return chats


def changes_made(store: RunStore, chat_id: str, states: Sequence[CallState] = _MADE) -> set[str]:
    """The tools with which a row's chat has changed something, or may have."""
    calls = (call for turn in store.chats.all_turns(chat_id) for call in turn.tool_calls)
    return {call.name for call in calls if call.effect.may_change and call.state in states}


def _by_field(row: Row) -> dict[str, str]:
    return {loose(name): text for name, text in row.cells.items()}


def _key(cells: Mapping[str, str], fields: Sequence[str]) -> int:
    return hash(tuple(cells.get(field, "") for field in fields))
