"""The tool panel: a filter over the list of tools, kept in step with the registry."""

from PySide6.QtCore import Qt, Signal

from desktop.tool_panel.drop_zone import DropZone
from desktop.tool_panel.offered import offered_tools
from desktop.tool_panel.tool_list import ToolList
from desktop.tools.watcher import RegistryWatcher
from desktop.widgets import STRETCH, Banner, Button, Label, SearchField, Surface, column, row, run_task
from toolkits.registry import ToolRegistry


class ToolPanel(Surface):
    manage_requested = Signal()
    toolkit_requested = Signal(str)

    def __init__(self, registry: ToolRegistry) -> None:
        super().__init__("panel")
        self.setMinimumWidth(230)
        self._registry = registry
        self.search, self.banner, self.list = SearchField("Filter tools"), Banner(), ToolList(registry)
        self._empty = Label("Loading tools…", "caption", wrap=True)
        self._empty.setAlignment(Qt.AlignmentFlag.AlignHCenter)
        self.list.setLayout(column(16, self._empty, STRETCH))
        self.header = row(
            Label("Tools", "heading"),
            STRETCH,
            Button("Manage", "link", self.manage_requested.emit),
            margins=(4, 2, 0, 6),
        )
        self.drop_zone = DropZone(registry)
        top = column(self.header, self.search, self.banner, spacing=10, margins=(15, 14, 15, 0))
        self.setLayout(
            column(
                top,
                column(self.list, margins=(10, 0, 8, 0)),
                column(self.drop_zone, margins=(15, 0, 15, 15)),
                spacing=10,
            )
        )
        self.search.textChanged.connect(self._filter)
        self.list.refused.connect(self.banner.show_message)
        self.list.toolkit_requested.connect(self.toolkit_requested)
        RegistryWatcher(self, registry).changed.connect(self._refresh)

    def load(self) -> None:
        """Call this once the window is up: loading imports every toolkit that is on."""
        run_task(self, lambda stop, report: self._registry.load(), lambda _: self._refresh(), self._show_failure)

    def mark_offered(self, names: set[str]) -> None:
        self.list.tools.offered = names
        self.list.viewport().update()

    def _show_failure(self, message: str) -> None:
        self._empty.hide()
        self.banner.show_message(message, actions={"Retry": self.load})

    def _filter(self, query: str) -> None:
        self.list.filter(query)
        self._describe()

    def _refresh(self) -> None:
        self.list.refresh()
        self._describe()

    def _describe(self) -> None:
        count = len(offered_tools(self._registry))
        self.search.setPlaceholderText(f"Filter tools ({count:,} on)")
        self._empty.setText("No tool matches." if self.search.text() else "There are no tools yet.")
        self._empty.setVisible(not self.list.tools.rows)
