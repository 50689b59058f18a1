"""A tree in which to tick an assistant's toolkits and single tools."""

from collections.abc import Iterator, Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem, QWidget

from desktop.tool_panel.rows import own_first
from desktop.widgets import SearchField, column, plain_tooltip
from engine.assistants import Assistant
from engine.assistants.assistant import slug
from toolkits.views import State, ToolkitView

_CHECKABLE = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsUserCheckable
_ON, _OFF, _SOME = Qt.CheckState.Checked, Qt.CheckState.Unchecked, Qt.CheckState.PartiallyChecked


class _TickTree(QTreeWidget):
    """A click anywhere on a row ticks it, as a click on a tick box's label does."""

    def __init__(self) -> None:
        super().__init__(columnCount=2)
        self._state_when_pressed = _OFF
        self.setSelectionMode(QTreeWidget.SelectionMode.NoSelection)  # a highlighted row would look chosen
        self.itemClicked.connect(self._tick)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if item := self.itemAt(event.position().toPoint()):
            self._state_when_pressed = item.checkState(0)
        super().mousePressEvent(event)

    def _tick(self, item: QTreeWidgetItem) -> None:
        if item.checkState(0) is self._state_when_pressed:  # or the click was on the box, and Qt has ticked it
            item.setCheckState(0, _OFF if self._state_when_pressed is _ON else _ON)


class ToolChooser(QWidget):
    """A ticked toolkit stands for all its tools, later ones too. Names that are not here are kept, to be unticked."""

    def __init__(self, assistant: Assistant, toolkits: Sequence[ToolkitView]) -> None:
        super().__init__()
        self.search = SearchField("Filter tools")
        self.search.textChanged.connect(self._filter)
        self.tree = _TickTree()
        self.tree.setHeaderHidden(True)
        self.tree.setStyleSheet("QTreeView::item { padding: 4px; border-radius: 0 }")
        self.tree.setUniformRowHeights(True)
        self.tree.setMinimumHeight(250)
        self.tree.setAccessibleName("Toolkits and tools")
        self.tree.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.setLayout(column(self.search, self.tree))
        self._absent_tools: list[QTreeWidgetItem] = []
        self._toolkits: list[QTreeWidgetItem] = []
        self._fill(assistant, toolkits)
        self.tree.itemChanged.connect(self._follow)

    def chosen(self) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """The whole toolkits, and the single tools."""
        partial = [toolkit for toolkit in self._toolkits if toolkit.checkState(0) is _SOME]
        singles = [*(tool for toolkit in partial for tool in _children(toolkit)), *self._absent_tools]
        return _ticked(self._toolkits), _ticked(singles)

    def _fill(self, assistant: Assistant, toolkits: Sequence[ToolkitView]) -> None:
        titles, names = {slug(title): title for title in assistant.toolkits or ()}, set(assistant.tools or ())
        for view in own_first(toolkits):
            whole = titles.pop(slug(view.title), None) is not None
            some = any(tool.name in names for tool in view.tools)
            note = view.description if view.state is State.READY else view.state.capitalize()
            toolkit = _item(view.title, note, _ON if whole else _SOME if some else _OFF)
            toolkit.addChildren(
                [
                    _item(tool.name, tool.description, _ON if whole or tool.name in names else _OFF)
                    for tool in view.tools
                ]
            )
            self._toolkits.append(toolkit)
        self._toolkits += [_item(title, "Not here now", _ON) for title in titles.values()]
        here = {tool.name for view in toolkits for tool in view.tools}
        self._absent_tools = [_item(name, "Not here now", _ON) for name in sorted(names - here)]
        self.tree.addTopLevelItems([*self._toolkits, *self._absent_tools])
        for toolkit in self._toolkits:
            toolkit.setExpanded(toolkit.checkState(0) is _SOME)

    def _follow(self, item: QTreeWidgetItem) -> None:
        """Unlike Qt's own rule, ticking every tool does not tick the toolkit, which would admit its later tools."""
        self.tree.blockSignals(True)
        if toolkit := item.parent():
            toolkit.setCheckState(0, _SOME if _ticked(list(_children(toolkit))) else _OFF)
        else:
            for tool in _children(item):
                tool.setCheckState(0, item.checkState(0))
        self.tree.blockSignals(False)

    def _filter(self, text: str) -> None:
        words = text.casefold().split()
        for toolkit in [*self._toolkits, *self._absent_tools]:
            shown = all(word in toolkit.text(0).casefold() for word in words)
            toolkit.setExpanded(False)  # so that the view lays nothing out for each row
            for tool in _children(toolkit):
                matches = all(word in f"{toolkit.text(0)} {tool.text(0)} {tool.text(1)}".casefold() for word in words)
                tool.setHidden(not matches)
                shown |= matches
            toolkit.setHidden(not shown)
            toolkit.setExpanded(bool(words) or toolkit.checkState(0) is _SOME)


def _item(name: str, note: str, state: Qt.CheckState) -> QTreeWidgetItem:
    item = QTreeWidgetItem([name, note.partition("\n")[0]])
    item.setFlags(_CHECKABLE)
    item.setCheckState(0, state)
    item.setToolTip(1, plain_tooltip(note))
    return item


def _children(toolkit: QTreeWidgetItem) -> Iterator[QTreeWidgetItem]:
    return filter(None, map(toolkit.child, range(toolkit.childCount())))


def _ticked(items: list[QTreeWidgetItem]) -> tuple[str, ...]:
    return tuple(item.text(0) for item in items if item.checkState(0) is _ON)
