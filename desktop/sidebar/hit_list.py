"""The chats and messages that match what is typed in the search field."""

from PySide6.QtCore import QRect, QSize, Qt, Signal
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QListWidget, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from desktop.theme import theme
from desktop.widgets import Task, plain_tooltip, run_task
from desktop.widgets.painting import Index, is_right_to_left, paint_row, paint_text
from engine.store.chats import ChatStore
from engine.store.search import Hit, excerpt, search
from engine.store.words import match_spans

LEAD = 12  # characters before the match, so that it shows in a narrow sidebar


class HitList(QListWidget):
    chosen = Signal(object, str)  # the Hit, and the query
    searched = Signal(str)  # what to say in the place of hits, if anything

    def __init__(self, store: ChatStore) -> None:
        super().__init__()
        self.hits: list[Hit] = []
        self.query = ""  # the one that found the hits
        self._store, self._wanted = store, ""
        self._task: Task | None = None
        self.setItemDelegate(_HitDelegate(self))
        self.setAccessibleName("Search results")
        self.setMouseTracking(True)
        self.setUniformItemSizes(True)
        self.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.clicked.connect(self.choose)
        self.activated.connect(self.choose)

    def search(self, query: str) -> None:
        """One search runs at a time, and the next is for whatever has been typed by then."""
        self._wanted = query
        if not self._task:
            self._task = run_task(
                self,
                lambda stop, report: search(self._store, query),
                lambda hits: self._show(query, hits, "No chat matches."),
                lambda error: self._show(query, [], error),
            )

    def step(self, direction: int) -> None:
        self.setCurrentRow(max(0, min(self.currentRow() + direction, self.count() - 1)))

    def choose(self) -> None:
        self.step(0)
        if self.hits:
            self.chosen.emit(self.hits[self.currentRow()], self.query)

    def _show(self, query: str, hits: list[Hit], if_none: str) -> None:
        self._task = None
        if (query, hits) != (self.query, self.hits):
            self.clear()
            self.query, self.hits = query, hits
            for number, hit in enumerate(hits):
                self.addItem(f"{hit.title}: {hit.line}")
                self.item(number).setToolTip(plain_tooltip(f"{hit.title}\n{hit.line}"))
        self.searched.emit(if_none if query and not hits else "")
        if query != self._wanted:
            self.search(self._wanted)


class _HitDelegate(QStyledItemDelegate):
    def __init__(self, view: HitList) -> None:
        super().__init__(view)
        self._view = view

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(0, theme.scaled(52))

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        hit, query = self._view.hits[index.row()], self._view.query
        paint_row(painter, option, bool(option.state & QStyle.StateFlag.State_Selected))
        box = option.rect.adjusted(12, theme.scaled(6), -10, -theme.scaled(6))
        box.setHeight(box.height() // 2)
        paint_text(painter, box, hit.title, theme.font())
        _paint_marked(painter, box.translated(0, box.height()), excerpt(hit.line, query, LEAD), query)


def _paint_marked(painter: QPainter, box: QRect, line: str, query: str) -> None:
    in_one_piece = any(map(is_right_to_left, line))  # pieces are set from left to right
    start, end = (0, 0) if in_one_piece else next(iter(match_spans(line, query)), (0, 0))
    for text, marked in ((line[:start], False), (line[start:end], True), (line[end:], False)):
        width = paint_text(painter, box, text, theme.font("small", bold=marked), "accent" if marked else "muted")
        box.adjust(width, 0, 0, 0)
