"""Search over the messages, replies and titles of all chats, on every branch."""

from dataclasses import dataclass

from engine.store.chats import ChatStore
from engine.store.words import best_line, match_query, match_spans

MAX_HITS = 50
LINE_LENGTH = 200

_IN_TURNS = """SELECT chats.id, title, turns.id, text FROM texts
    CROSS JOIN turns ON turns.number = texts.rowid CROSS JOIN chats ON chats.id = turns.chat_id
    WHERE texts MATCH ? AND NOT deleted ORDER BY texts.rowid DESC LIMIT ?"""
_IN_TITLES = """SELECT chats.id, title, '', text FROM texts CROSS JOIN chats ON chats.number = -texts.rowid
    WHERE texts MATCH ? AND texts.rowid < 0 AND NOT deleted ORDER BY texts.rowid LIMIT ?"""


@dataclass(frozen=True)
class Hit:
    chat_id: str
    title: str
    turn_id: str  # "" where only the title matches
    line: str


def search(store: ChatStore, query: str, limit: int = MAX_HITS) -> list[Hit]:
    """Chats found by their title alone, then turns, newest first."""
    if not (match := match_query(query)):
        return []
    turns = store.database.read(_IN_TURNS, match, limit)
    found = {row[0] for row in turns}
    titles = [row for row in store.database.read(_IN_TITLES, match, limit) if row[0] not in found]
    return [
        Hit(chat_id, title, turn_id, excerpt(best_line(text, query), query))
        for chat_id, title, turn_id, text in [*titles, *turns][:limit]
    ]


def excerpt(line: str, query: str, lead: int = LINE_LENGTH // 2) -> str:
    """The line, cut so that at most `lead` characters stand before the first match."""
    line = " ".join(line.split())
    first = next(iter(match_spans(line, query)), (0, 0))[0]
    start = max(0, first - lead)
    if start:
        start = line.find(" ", start - 1, first) + 1 or start
    end = start + LINE_LENGTH
    return ("…" if start else "") + line[start:end] + ("…" if end < len(line) else "")
