"""The features as a Python program uses them, and the bare library calls beneath them."""

import json
import runpy
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from urllib.request import urlopen

import lxml.html
import pypdfium2
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

from benchmarks.features import inputs
from benchmarks.features.timing import TURN_CASES, Figure, functions, hand_over, instant_chain, timed
from engine import ChainEngine, ChatToolKit
from engine.chain import Chain
from engine.conversation import Conversation
from engine.fitting.passages import shorten
from engine.paths import home
from engine.stop import StopToken
from engine.store.chats import ChatStore
from engine.store.search import search
from engine.store.transfer import export_json, export_markdown
from toolkits.builtin.web.pages import webscrape
from toolkits.documents import read_document
from toolkits.registry import ToolRegistry


def toolkit_figures(count: int, registry: ToolRegistry) -> Iterator[Figure]:
    def reload() -> None:
        registry.reload(key)
        registry.enabled()

    path = home() / f"tools_{count}.py"
    key = registry.add_path(path)
    floor = timed(partial(runpy.run_path, str(path)))
    adding = timed(lambda: (registry.add_path(path), registry.enabled()), lambda: registry.remove(key))
    reloading = timed(reload)
    registry.remove(key)
    for doing, milliseconds in (("Adding", adding), ("Reloading", reloading)):
        yield f"{doing} a toolkit of {count} functions", "API", milliseconds
        yield f"{doing} a toolkit of {count} functions", "Floor", floor


def server_figures(registry: ToolRegistry) -> Iterator[Figure]:
    key = registry.add_server(inputs.SERVER)
    (tool,) = registry.enabled().select("records")
    command = StdioServerParameters(command=inputs.SERVER.command, args=list(inputs.SERVER.args))
    bare = Client(command, validate_tool_results=False)
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(bare):
        for count in inputs.RECORDS:
            name, arguments = f"An MCP call with a result of {count:,} rows", {"count": count}
            yield name, "API", timed(partial(tool.call, arguments))
            yield name, "Floor", timed(partial(portal.call, bare.call_tool, "records", arguments))
    registry.remove(key)


def search_figures(count: int) -> Iterator[Figure]:
    with closing(ChatStore(home() / str(count) / "chats.db")) as store:
        name, query = f"Searching {count:,} chats", "SELECT text FROM texts(?) ORDER BY rowid DESC LIMIT 50"
        yield name, "API", timed(lambda: search(store, inputs.QUERY))
        yield name, "Floor", timed(lambda: store.database.read(query, inputs.QUERY))
        name = f"Exporting {count:,} chats as JSON"
        yield name, "API", timed(lambda: export_json(store, [chat.id for chat in store.chats()]))
        rows = partial(store.database.read, "SELECT record FROM turns")
        yield name, "Floor", timed(lambda: json.dumps([json.loads(record) for (record,) in rows()]))


def chat_figures(turns: int) -> Iterator[Figure]:
    chat_id, query = f"turns-{turns}", "SELECT record FROM turns WHERE chat_id = ?"
    with closing(ChatStore()) as store, closing(sqlite3.connect(store.database.path)) as bare:
        floor = timed(lambda: [json.loads(record) for (record,) in bare.execute(query, [chat_id])])
        for name, work in (
            (f"Opening a chat of {turns:,} turns", lambda: ChainEngine(chat_id=chat_id)),
            (f"Exporting a chat of {turns:,} turns", lambda: export_markdown(store, [chat_id])),
        ):
            yield from ((name, "API", timed(work)), (name, "Floor", floor))


def pdf_figures(pages: int) -> Iterator[Figure]:
    def bare() -> list[str]:
        with pypdfium2.PdfDocument(path) as document:
            return [page.get_textpage().get_text_range() for page in document]

    name, path = f"Attaching a PDF of {pages} pages", home() / f"{pages}.pdf"
    yield from ((name, "API", timed(lambda: read_document(path))), (name, "Floor", timed(bare)))
    cut = partial(shorten, read_document(path), "When does the supplier raise its prices?", 4000)
    yield f"Finding the passages in {pages} pages", "API", timed(cut)


def page_figures(kilobytes: int, address: str) -> Iterator[Figure]:
    name, url = f"Scraping a page of {kilobytes:,} kB", f"{address}/{kilobytes}.html"
    yield name, "API", timed(lambda: webscrape(url))
    yield name, "Floor", timed(lambda: lxml.html.fromstring(urlopen(url).read()).text_content())


def turn_figures(number: int, tools: int) -> Iterator[Figure]:
    def take_turn(chain: Chain) -> None:
        conversation.ask(inputs.QUESTION)
        list(chain.run(conversation, StopToken()))
        assert [call.result for call in conversation.last.calls] == [["open"]], conversation.last.error

    made = ChatToolKit(functions(tools))
    chain = instant_chain(made)
    with closing(ChatStore()) as store:
        conversation = Conversation(store, f"tools-{tools}")
        for _ in range(number):
            take_turn(chain)
        again = conversation.turns.clear if number == 1 else lambda: None
        yield f"Turn {number} with {tools:,} tools and an instant model", "API", timed(lambda: take_turn(chain), again)
        conversation = Conversation()
        first = timed(lambda: take_turn(instant_chain(ChatToolKit(made))), conversation.turns.clear)
        yield f"The first turn of a new toolkit of {tools:,} tools", "API", first
    yield f"Making tools of {tools:,} functions", "API", timed(partial(ChatToolKit, functions(tools)))


def figures(address: str) -> Iterator[Figure]:
    with closing(ToolRegistry()) as registry:
        for count in inputs.FUNCTIONS:
            yield from toolkit_figures(count, registry)
        yield from server_figures(registry)
    for measure, sizes in (
        (search_figures, inputs.CHATS),
        (chat_figures, inputs.TURNS),
        (pdf_figures, inputs.PAGES),
        (lambda size: page_figures(size, address), inputs.KILOBYTES),
    ):
        for size in sizes:
            yield from measure(size)
    for case in TURN_CASES:
        yield from turn_figures(*case)


if __name__ == "__main__":
    hand_over(figures(sys.argv[1]))
