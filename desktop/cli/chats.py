"""`chainring chats`: list, search, export and import the saved chats."""

from contextlib import closing
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from desktop.cli.terminal import AsJson, print_json, print_result, print_row, tell
from engine.errors import ChainringError

if TYPE_CHECKING:
    from engine.store.chats import ChatStore

app = typer.Typer(help="List, search, export or import chats.", no_args_is_help=True)


@app.command("list")
def list_chats(as_json: AsJson = False) -> None:
    """List the chats: the pinned ones, then the newest."""
    with _store() as store:
        chats = [(chat, datetime.fromtimestamp(chat.updated).astimezone()) for chat in store.chats()]
    if as_json:
        records = [
            {"id": chat.id, "title": chat.title, "updated": time.isoformat(timespec="seconds"), "pinned": chat.pinned}
            for chat, time in chats
        ]
        print_json(records)
        return
    for chat, time in chats:
        print_row(chat.id, f"{time:%Y-%m-%d %H:%M}", chat.title + " (pinned)" * chat.pinned)


@app.command("search", context_settings={"ignore_unknown_options": True})
def search_chats(
    text: Annotated[list[str], typer.Argument(help="Words, or their beginnings, that must all occur.")],
    limit: Annotated[int, typer.Option(min=1, max=1_000_000, help="The most hits to print.")] = 50,
    as_json: AsJson = False,
) -> None:
    """Print the chat's id, its title and the matching line of each hit."""
    from engine.store.search import search

    with _store() as store:
        hits = search(store, " ".join(text), limit + 1)
    if len(hits) > limit:
        tell(f"These are the first {limit} hits. Raise --limit for more.")
    if as_json:
        print_json([asdict(hit) for hit in hits[:limit]])
        return
    for hit in hits[:limit]:
        print_row(hit.chat_id, hit.title, hit.line)
    if not hits:
        tell("No chat matches.")


@app.command("export")
def export_chats(
    ids: Annotated[list[str] | None, typer.Argument(metavar="[ID]...", help="As `chats list` prints them.")] = None,
    everything: Annotated[bool, typer.Option("--all", help="Export every chat.")] = False,
    kind: Annotated[
        Literal["markdown", "json"] | None,
        typer.Option("--format", help="Markdown, unless --out ends in .json. Only JSON can be imported."),
    ] = None,
    as_json: AsJson = False,
    out: Annotated[Path | None, typer.Option(help="Write to this file instead of printing.")] = None,
) -> None:
    """Export chats as Markdown, or as JSON with every branch."""
    from engine.paths import write_export
    from engine.store.transfer import export_json, export_markdown

    if bool(ids) == everything:
        raise ChainringError("Give either the id of a chat, from `chainring chats list`, or --all.")
    as_json = as_json or kind == "json" or (not kind and out is not None and out.suffix.lower() == ".json")
    with _store() as store:
        chosen = dict.fromkeys(ids or (chat.id for chat in store.chats()))
        text = (export_json if as_json else export_markdown)(store, chosen)
    if out:
        write_export(out, text)
    else:
        print_result(text, end="")


@app.command("import")
def import_chats(file: Annotated[Path, typer.Argument(help="Written by `chats export --json`.")]) -> None:
    """Add the chats in an exported file, and print their ids and titles."""
    from engine.store.transfer import import_json

    with _store() as store:
        added, skipped = import_json(store, file)
    for chat in added:
        print_row(chat.id, chat.title)
    for chat in skipped:
        tell(f"Skipped, since it is already here: {chat.id}  {chat.title}")


def _store() -> "closing[ChatStore]":
    from engine.store.chats import ChatStore

    return closing(ChatStore())
