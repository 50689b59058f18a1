"""The Tools screen: the list of toolkits and tools, beside the page of the one that is chosen."""

from pathlib import Path

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QResizeEvent, QShowEvent
from PySide6.QtWidgets import QBoxLayout, QMenu, QStackedWidget

from desktop.theme import theme
from desktop.tools.adding import NewToolkitDialog, add_toolkits, choose_files
from desktop.tools.chooser import RowKey, ToolChooser
from desktop.tools.connections import ConnectionsPage
from desktop.tools.editor import open_in_editor
from desktop.tools.parts import attempt, choose_folder, group
from desktop.tools.server_dialog import ServerDialog
from desktop.tools.tool_page import ToolPage
from desktop.tools.toolkit_page import ToolkitPage
from desktop.tools.watcher import RegistryWatcher
from desktop.widgets import STRETCH, Banner, Button, EmptyState, Label, SearchField, Surface, column, row
from desktop.widgets.layouts import discard
from engine.store.chats import ChatStore
from toolkits.registry import ToolRegistry
from toolkits.views import State, ToolkitView

LIST_WIDTH = 340  # at most, beside a page
NARROWEST_SIDE_BY_SIDE = 630


class ToolsScreen(Surface):
    def __init__(self, registry: ToolRegistry, store: ChatStore) -> None:
        super().__init__()
        self.setAccessibleName("Tools")
        self._registry, self._store = registry, store
        self._open: dict[RowKey, ToolkitPage | ToolPage] = {}
        self.banner, self.search, self.list = Banner(), SearchField("Filter tools"), ToolChooser(registry)
        self._no_match = Label("No tool matches.", "caption")
        self._no_match.setAlignment(Qt.AlignmentFlag.AlignHCenter)
        self.list.setLayout(column(16, self._no_match, STRETCH))
        self.pages, self.connections = QStackedWidget(), ConnectionsPage(self.show_list)
        self.pages.addWidget(self._welcome())
        self._lay_out()
        self.search.textChanged.connect(self._filter)
        self.search.returnPressed.connect(self.list.setFocus)
        self.list.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.list.chosen.connect(self._choose)
        self.list.toolkit_requested.connect(self.show_toolkit)
        self.list.tool_requested.connect(self.show_toolkit)
        self.list.refused.connect(self.banner.show_message)
        self._watcher = RegistryWatcher(self, registry)
        self._watcher.changed.connect(self._refresh_if_visible)

    def show_toolkit(self, key: str, tool: str = "") -> None:
        """Its page, or that of one of its tools."""
        self.show_list()
        self.search.clear()
        self.list.unfold(key)
        self._refresh()
        self._choose((key, tool) if tool else (key,))

    def show_list(self) -> None:
        self.show_connections(False)

    def show_connections(self, shown: bool = True) -> None:
        self._views.setCurrentIndex(int(shown))
        self.setFocusProxy(self.connections.table if shown else self.search)
        self.setFocus()

    def shutdown(self) -> None:
        """Stop following the registry, and end any trial or sign-in."""
        self._watcher.close()
        for page in self._open.values():
            form = page.trial if isinstance(page, ToolPage) else page.settings
            if form and form.task:
                form.task.join()

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def resizeEvent(self, event: QResizeEvent) -> None:
        """The list goes above a page that would be cut off beside it."""
        fits = self.width() >= theme.scaled(NARROWEST_SIDE_BY_SIDE)
        self._body.setDirection(QBoxLayout.Direction.LeftToRight if fits else QBoxLayout.Direction.TopToBottom)
        self._chooser.setMaximumWidth(LIST_WIDTH if fits else self.maximumWidth())

    def _lay_out(self) -> None:
        add = Button("Add…", "primary")
        add.setAccessibleName("Add a toolkit")
        menu = QMenu(add)
        menu.addAction("Python file…", self._add_files)
        menu.addAction("Folder of Python files…", self._add_folder)
        menu.addAction("MCP server…", self._add_server)
        menu.addSeparator()
        menu.addAction("New toolkit…", self._create)
        add.clicked.connect(  # under its right end, so that it stays within the window
            lambda: menu.popup(add.mapToGlobal(QPoint(add.width() - menu.sizeHint().width(), add.height() + 4)))
        )
        log = Button("Connection log", "link", self.show_connections)
        header = row(Label("Tools", "title"), STRETCH, log, add, margins=(4, 0, 14, 0))
        self._chooser = group(self.search, self.list)
        self._chooser.setMinimumWidth(220)
        self._body = row(self._chooser, self.pages, spacing=24)
        self._body.setStretch(0, 2)
        self._body.setStretch(1, 3)
        self._views = QStackedWidget()
        self._views.addWidget(group(header, self.banner, self._body, spacing=16))
        self._views.addWidget(self.connections)
        self.setLayout(column(self._views, margins=(28, 28, 18, 8)))
        self.setFocusProxy(self.search)

    def _welcome(self) -> EmptyState:
        hint = "Choose a toolkit to set it up, or a tool to try it. Any Python file's functions can be tools too."
        add, create = Button("Add a file…", on_click=self._add_files), Button("New toolkit…", on_click=self._create)
        return EmptyState("What the model can do", hint, add, create)

    def _filter(self, query: str) -> None:
        self.list.filter(query)
        self._no_match.setVisible(bool(query) and not self.list.tools.rows)

    def _refresh_if_visible(self) -> None:
        if self.isVisible():
            self._refresh()

    def _refresh(self) -> None:
        self.list.refresh()
        self._no_match.setVisible(bool(self.search.text()) and not self.list.tools.rows)
        for key, page in tuple(self._open.items()):
            toolkit = self._registry.toolkit(key[0])
            if toolkit and _still_has(toolkit, key):
                page.show_toolkit(toolkit)
            else:
                was_shown = self.pages.currentWidget() is page
                self._close(key)
                if was_shown:
                    self._choose(key[:1])

    def _choose(self, key: RowKey) -> None:
        toolkit = self._registry.toolkit(key[0])
        self.list.mark(key)
        if toolkit is None:
            self.pages.setCurrentIndex(0)
            return
        if key not in self._open:
            view = next((view for view in toolkit.tools if key[1:] == (view.name,)), None)
            self._open[key] = (
                ToolPage(self._registry, self._store, toolkit, view) if view else ToolkitPage(self._registry, toolkit)
            )
            self.pages.addWidget(self._open[key])
        self.pages.setCurrentWidget(self._open[key])
        # A toolkit's page stays, with whatever was typed in it; of thousands of tools, only one that is running.
        for other, page in tuple(self._open.items()):
            if other != key and isinstance(page, ToolPage) and not page.trial.task:
                self._close(other)

    def _close(self, key: RowKey) -> None:
        page = self._open.pop(key)
        self.pages.removeWidget(page)
        discard(page)

    def _add_files(self) -> None:
        add_toolkits(self, self._registry, choose_files(self), self.show_toolkit)

    def _add_folder(self) -> None:
        if folder := choose_folder(self, "Add a folder of Python files"):
            add_toolkits(self, self._registry, [folder], self.show_toolkit)

    def _add_server(self) -> None:
        dialog = ServerDialog(self, self._registry)
        dialog.saved.connect(self.show_toolkit)
        dialog.open()

    def _create(self) -> None:
        dialog = NewToolkitDialog(self, self._registry)
        dialog.created.connect(self._open_created)
        dialog.open()

    def _open_created(self, key: str, path: Path) -> None:
        self.show_toolkit(key)
        attempt(self.banner, lambda: open_in_editor(path))


def _still_has(toolkit: ToolkitView, key: RowKey) -> bool:
    return len(key) == 1 or toolkit.state is State.LOADING or any(view.name == key[1] for view in toolkit.tools)
