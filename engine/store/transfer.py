"""Chats as files: Markdown to read, and JSON that holds every branch and can be imported."""

import json
import re
from collections.abc import Iterable
from dataclasses import astuple, dataclass, replace
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

from pydantic import Field, TypeAdapter, ValidationError

from engine.errors import ChainringError
from engine.store.chats import Chat, ChatStore
from engine.store.records import index_title, nested_calls, write_turn
from engine.turn import CallState, Turn, new_id

MAX_FILE_BYTES = 2**30
LAST_DATE = 32_503_680_000  # the year 3000, beyond which some systems have no local time


@dataclass
class _Tree:
    chat: Chat
    turns: Annotated[list[Turn], Field(min_length=1)]


@dataclass
class _Archive:
    format: Literal["chainring-chats-1"]
    chats: list[_Tree]


class Imported(NamedTuple):
    added: list[Chat]
    skipped: list[Chat]  # they were there already


_ARCHIVE = TypeAdapter(_Archive)


def export_json(store: ChatStore, chat_ids: Iterable[str]) -> str:
    trees = [_Tree(_existing(store, chat_id), store.all_turns(chat_id)) for chat_id in chat_ids]
    return _ARCHIVE.dump_json(_Archive("chainring-chats-1", trees), indent=1).decode() + "\n"


def export_markdown(store: ChatStore, chat_ids: Iterable[str]) -> str:
    """Only the branch on show."""
    blocks = []
    for chat_id in chat_ids:
        blocks.append(f"# {_existing(store, chat_id).title}")
        for turn in store.branch(chat_id):
            blocks += ["## You", turn.message, *(f"Attached: {attachment.name}" for attachment in turn.attachments)]
            blocks += [f"## {turn.assistant or 'Assistant'}", *_reply(turn)]
    return "\n\n".join(filter(None, blocks)) + "\n"


def import_json(store: ChatStore, path: Path) -> Imported:
    """Nothing is overwritten: a chat that differs comes in as a copy."""
    trees, imported = _read(path), Imported([], [])
    with store.database.writing() as connection:
        for tree in trees:
            stored = {turn.id: turn for turn in store.all_turns(tree.chat.id)}
            if all(stored.get(turn.id) == turn for turn in tree.turns):
                restored = connection.execute("UPDATE chats SET deleted = 0 WHERE id = ? AND deleted", (tree.chat.id,))
                (imported.added if restored.rowcount else imported.skipped).append(tree.chat)
                continue
            imported.added.append(chat := replace(tree.chat, id=new_id()) if stored else tree.chat)
            connection.execute(
                "INSERT INTO chats (id, title, updated, pinned, named_by_user, leaf_id) VALUES (?, ?, ?, ?, ?, ?)",
                astuple(chat),
            )
            index_title(connection, chat.id)
            for turn in tree.turns:
                write_turn(connection, chat.id, _without_approvals(turn))
    return imported


def _read(path: Path) -> list[_Tree]:
    advice = "Import a file that Chainring exported as JSON."
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise ChainringError(f"{path} is larger than 1 GB. Export and import fewer chats at a time.")
        trees = _ARCHIVE.validate_json(path.read_text("utf-8-sig")).chats
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"])) or "the file"
        raise ChainringError(f"{path} is not a chat export ({place}: {first['msg']}). {advice}") from error
    except (OSError, UnicodeError) as error:
        raise ChainringError(f"Could not read {path}: {error}. {advice}") from error
    if len({tree.chat.id for tree in trees}) < len(trees) or not all(map(_is_sound, trees)):
        raise ChainringError(f"{path} holds a chat whose ids or date make no sense. {advice}")
    return trees


def _is_sound(tree: _Tree) -> bool:
    seen: set[str | None] = {None}
    for turn in tree.turns:
        if turn.id in seen or turn.parent_id not in seen:
            return False
        seen.add(turn.id)
    chat = tree.chat
    return chat.leaf_id in seen and 0 <= chat.updated < LAST_DATE and bool(re.fullmatch(r"[\w-]{1,64}", chat.id))


def _without_approvals(turn: Turn) -> Turn:
    """A file must not be able to approve a call that has yet to run."""
    for maker, call in list(nested_calls(turn)):
        if call.state is CallState.APPROVED:
            maker.update_call(replace(call, state=CallState.PROPOSED))
    return turn


def _existing(store: ChatStore, chat_id: str) -> Chat:
    if chat := store.chat(chat_id):
        return chat
    raise ChainringError(f"No chat has the id {chat_id}. `chainring chats list` shows them all.")


def _reply(turn: Turn) -> list[str]:
    blocks = []
    for step in turn.steps:
        blocks.append(step.text.strip())
        for call in step.calls:
            outcome = "Not finished." if call.state.is_open else call.outcome
            text = f"{call.name}({json.dumps(call.arguments, ensure_ascii=False)})\n→ {outcome}"
            fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
            blocks.append("" if call.held else f"{fence}\n{text}\n{fence}")
    return blocks + [f"> {note}" for note in (*turn.notices, turn.error) if note]
