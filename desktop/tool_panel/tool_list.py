"""The list of toolkits and tools, under the mouse and the keyboard."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QContextMenuEvent, QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QListView, QMenu

from desktop.tool_panel.model import INDENT, ToolDelegate, ToolListModel, pin_box, switch_box
from desktop.tool_panel.rows import ProblemRow, Row, ToolkitRow, ToolRow, own_first, panel_rows
from engine.errors import ChainringError
from toolkits.registry import ToolRegistry
from toolkits.views import Permission, State, ToolkitView

UNFOLDED_AT_FIRST = 8  # tools in all; more would push the other toolkits' switches out of sight


class ToolList(QListView):
    """Space works the switch, Enter opens, the side arrows fold, P pins."""

    refused = Signal(str)
    toolkit_requested = Signal(str)
    tool_requested = Signal(str, str)  # its toolkit's key, and its name

    def __init__(self, registry: ToolRegistry) -> None:
        super().__init__()
        self._registry, self._query = registry, ""
        self._unfolded: dict[str, bool] = {}  # where the user has chosen
        self.tools = ToolListModel(self)
        self.setModel(self.tools)
        self.setItemDelegate(ToolDelegate(self.tools, self))
        self.setAccessibleName("Tools")
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setWordWrap(True)  # or a problem keeps the height that it had at another width
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    def filter(self, query: str) -> None:
        self._query = query
        self.refresh()
        self.scrollToTop()

    def refresh(self) -> None:
        toolkits = own_first(self._registry.toolkits())
        at_first = self._open_at_first(toolkits)
        unfolded = {toolkit.key for toolkit in toolkits if self._unfolded.get(toolkit.key, toolkit.key in at_first)}
        current, position = self._current(), self.verticalScrollBar().value()
        self.tools.show_rows(list(panel_rows(toolkits, unfolded, self._query)))
        if current:
            self._make_current(current.key)
        self.executeDelayedItemsLayout()
        self.verticalScrollBar().setValue(position)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        point = event.position().toPoint()
        index = self.indexAt(point)
        if event.button() != Qt.MouseButton.LeftButton or not index.isValid():
            return
        row, box = self.tools.rows[index.row()], self.visualRect(index)
        if point.x() >= switch_box(box).left() - 4 and not isinstance(row, ProblemRow):
            self._switch(row)
        elif point.x() >= pin_box(box).left() - 4 and isinstance(row, ToolRow):
            self._pin(row)
        elif point.x() < box.left() + INDENT and isinstance(row, ToolkitRow):
            self._fold(row, not row.is_open)
        else:
            self._open(row)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        row, key = self._current(), event.key()
        if key == Qt.Key.Key_Space and isinstance(row, ToolkitRow | ToolRow):
            self._switch(row)
        elif key == Qt.Key.Key_P and isinstance(row, ToolRow):
            self._pin(row)
        elif key in (Qt.Key.Key_Left, Qt.Key.Key_Right) and isinstance(row, ToolkitRow):
            self._fold(row, key == Qt.Key.Key_Right)
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and row:
            self._open(row)
        else:
            super().keyPressEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        row = self._current()
        if not isinstance(row, ToolkitRow | ToolRow):
            return
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addAction("Switch off" if row.on else "Switch on", lambda: self._switch(row))
        if isinstance(row, ToolkitRow):
            menu.addAction("Reload", lambda: self._reload(row))
        else:
            menu.addAction("Unpin" if row.tool.pinned else "Pin: offer it with every message", lambda: self._pin(row))
            if row.tool.permission is not Permission.ASK:
                ask_again = partial(self._registry.set_permission, row.toolkit.key, row.tool.name, Permission.ASK)
                menu.addAction("Ask every time", lambda: self._change(ask_again))
        menu.addAction("Manage", lambda: self._manage(row))
        menu.popup(event.globalPos())

    def _open_at_first(self, toolkits: list[ToolkitView]) -> set[str]:
        keys, room = set(), UNFOLDED_AT_FIRST
        for toolkit in toolkits:
            if toolkit.state in (State.READY, State.LOADING) and toolkit.on and len(toolkit.tools) <= room:
                keys.add(toolkit.key)
                room -= len(toolkit.tools)
        return keys

    def _current(self) -> Row | None:
        index = self.currentIndex()
        return self.tools.rows[index.row()] if index.isValid() else None

    def _make_current(self, key: tuple[str, ...]) -> None:
        keys = [row.key for row in self.tools.rows]
        if key in keys:
            self.setCurrentIndex(self.tools.index(keys.index(key)))

    def _open(self, row: Row) -> None:
        if isinstance(row, ToolkitRow):
            self._fold(row, not row.is_open)
        else:
            self._manage(row)

    def _manage(self, row: Row) -> None:
        if isinstance(row, ToolRow):
            self.tool_requested.emit(*row.key)
        else:
            self.toolkit_requested.emit(row.toolkit.key)

    def _fold(self, row: ToolkitRow, is_open: bool) -> None:
        self._unfolded[row.toolkit.key] = is_open
        self.refresh()

    def _switch(self, row: ToolkitRow | ToolRow) -> None:
        if isinstance(row, ToolkitRow) and row.toolkit.state is State.OFFLINE:
            self.refused.emit(f"{row.toolkit.title} needs the network. Switch Offline off first.")
        elif isinstance(row, ToolkitRow):
            self._change(lambda: self._registry.set_toolkit_on(row.toolkit.key, not row.on))
        else:
            self._change(lambda: self._registry.set_tool_on(row.toolkit.key, row.tool.name, not row.on))

    def _pin(self, row: ToolRow) -> None:
        self._change(lambda: self._registry.set_pinned(row.toolkit.key, row.tool.name, not row.tool.pinned))

    def _reload(self, row: Row) -> None:
        self._change(lambda: self._registry.reload(row.toolkit.key))

    def _change(self, change: Callable[[], None]) -> None:
        try:
            change()
        except ChainringError as error:
            self.refused.emit(str(error))
        self.refresh()
