"""The features in the real window, from the user's action until its outcome is painted."""

import sys
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial

from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtWidgets import QApplication, QFileDialog

from benchmarks.features import inputs
from benchmarks.features.timing import TURN_CASES, Figure, functions, hand_over, instant_chain, timed
from benchmarks.window.probes import Untitled, ask, open_window, pause, wait_for
from desktop.sidebar.view import Sidebar
from desktop.tools.adding import add_toolkits
from desktop.tools.consent import ConsentDialog
from desktop.tools.try_form import TryForm
from desktop.window import MainWindow
from engine.chain import Chain
from engine.paths import home
from engine.store.chats import ChatStore
from engine.tools.toolkit import ChatToolKit
from toolkits.bundled import builtin_key
from toolkits.registry import ToolRegistry
from toolkits.scripts.provider import script_key
from toolkits.views import State

Timing = tuple[str, float]


class Instant(Untitled):
    instant: Chain

    def chain(self, model: str | None = None, assistant: str = "") -> Chain:
        return self.instant


def until(is_done: Callable[[], object]) -> None:
    while not is_done():
        QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
    QApplication.processEvents()


def until_ready(registry: ToolRegistry, key: str) -> None:
    until(lambda: (view := registry.toolkit(key)) and view.state is State.READY)


def toolkit_timings(window: MainWindow, registry: ToolRegistry, count: int) -> Iterator[Timing]:
    def add() -> None:
        add_toolkits(window, registry, [path])
        until(lambda: isinstance(QApplication.activeModalWidget(), ConsentDialog))
        dialog = QApplication.activeModalWidget()
        assert isinstance(dialog, ConsentDialog)
        dialog.submit()
        until_ready(registry, key)

    def reload() -> None:
        registry.reload(key)
        until_ready(registry, key)

    key = script_key(path := home() / f"tools_{count}.py")
    yield f"Adding a toolkit of {count} functions", timed(add, lambda: registry.remove(key))
    yield f"Reloading a toolkit of {count} functions", timed(reload)
    registry.remove(key)


def time_trial(registry: ToolRegistry, key: str, name: str, arguments: dict[str, object]) -> float:
    """In the Tools screen's form."""

    def run() -> None:
        form.button.click()
        until(lambda: not form.task)

    until_ready(registry, key)
    form = TryForm(next(tool for view in registry.toolkits() for tool in view.tools if tool.name == name))
    assert form.form
    vars(form.form)["arguments"] = lambda: arguments
    form.show()
    with closing(form):
        return timed(run)


def time_search(count: int) -> float:
    def type_in(query: str) -> None:
        sidebar.search.setText(query)
        until(lambda: sidebar.hits.query == query)

    with closing(ChatStore(home() / str(count) / "chats.db")) as store, closing(sidebar := Sidebar(store, ())):
        sidebar.show()
        return timed(lambda: type_in(inputs.QUERY), lambda: type_in(""))


def chat_timings(window: MainWindow, turns: int) -> Iterator[Timing]:
    def open_chat() -> None:
        window.chat.open_chat(chat_id)
        until(lambda: not window.chat.reader.is_loading)

    def choose_file() -> None:
        dialog = QApplication.activeModalWidget()
        assert isinstance(dialog, QFileDialog)
        dialog.selectFile(str(path))
        dialog.done(QFileDialog.DialogCode.Accepted)

    def export() -> None:
        QTimer.singleShot(0, choose_file)
        window.chat_actions.export(chat_id)
        wait_for(window.chat_actions.changed)

    chat_id, path = f"turns-{turns}", home() / "export.md"
    yield f"Opening a chat of {turns:,} turns", timed(open_chat, partial(_new_chat, window))
    yield f"Exporting a chat of {turns:,} turns", timed(export)


def time_attaching(window: MainWindow, pages: int) -> float:
    def attach() -> None:
        tray.add([home() / f"{pages}.pdf"])
        until(lambda: not tray.is_reading)
        assert tray.attachments

    tray = window.chat.composer.tray
    milliseconds = timed(attach, lambda: tray.remove(tray.paths))
    tray.remove(tray.paths)
    return milliseconds


def timings(window: MainWindow, workspace: Instant, address: str) -> Iterator[Timing]:
    registry = workspace.tools
    for count in inputs.FUNCTIONS:
        yield from toolkit_timings(window, registry, count)
    server = registry.add_server(inputs.SERVER)
    for count in inputs.RECORDS:
        yield f"An MCP call with a result of {count:,} rows", time_trial(registry, server, "records", {"count": count})
    registry.remove(server)
    registry.set_toolkit_on(web := builtin_key("web"), True)
    for size in inputs.KILOBYTES:
        url = f"{address}/{size}.html"
        yield f"Scraping a page of {size:,} kB", time_trial(registry, web, "webscrape", {"url": url})
    registry.set_toolkit_on(web, False)
    yield from ((f"Searching {count:,} chats", time_search(count)) for count in inputs.CHATS)
    yield from ((f"Attaching a PDF of {pages} pages", time_attaching(window, pages)) for pages in inputs.PAGES)
    for turns in inputs.TURNS:
        yield from chat_timings(window, turns)
    for number, tools in TURN_CASES:
        workspace.instant = instant_chain(ChatToolKit(functions(tools)))
        window.chat.open_chat(f"tools-{tools}")  # as the API's figures left it
        before = partial(_new_chat, window) if number == 1 else partial(pause, 200)
        name = f"Turn {number} with {tools:,} tools and an instant model"
        yield name, timed(partial(ask, window, inputs.QUESTION), before)


def figures(address: str) -> Iterator[Figure]:
    workspace = Instant(ToolRegistry())
    workspace.instant = instant_chain(ChatToolKit())
    with open_window(workspace) as window:
        yield from ((name, "Window", milliseconds) for name, milliseconds in timings(window, workspace, address))


def _new_chat(window: MainWindow) -> None:
    window.chat.new_chat()
    pause(100)


if __name__ == "__main__":
    hand_over(figures(sys.argv[1]))
