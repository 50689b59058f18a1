"""The chats: the pinned ones, then the rest by day. More are read as the list scrolls."""

from datetime import date, datetime
from itertools import groupby
from typing import Any

from PySide6.QtCore import QAbstractListModel, QModelIndex, QPoint, QRect, QSize, Qt, Signal
from PySide6.QtGui import QContextMenuEvent, QKeyEvent, QMouseEvent, QPainter
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from desktop.theme import paint_icon, theme
from desktop.widgets import plain_tooltip
from desktop.widgets.painting import ROOT, Index, paint_dot, paint_row, paint_text
from engine.store.chats import Chat, ChatStore

FIRST_PAGE = 100
MENU_WIDTH = 30  # of the place at a row's end that opens its menu


def day_group(updated: float, today: date) -> str:
    day = datetime.fromtimestamp(updated).astimezone().date()
    age = (today - day).days
    if age < 2:
        return "Yesterday" if age == 1 else "Today"
    return day.strftime("%A" if age < 7 else "%B %Y")


class ChatListModel(QAbstractListModel):
    def __init__(self, store: ChatStore) -> None:
        super().__init__()
        self.rows: list[Chat | str] = []  # a string heads a group
        self.busy: set[str] = set()  # the chats with a reply under way
        self.waiting: set[str] = set()  # and those with a call that waits for approval
        self._store, self._limit, self._has_more = store, FIRST_PAGE, False

    def reload(self) -> None:
        rows = self._read()
        if rows != self.rows:
            self.beginResetModel()
            self.rows = rows
            self.endResetModel()

    def read_waiting(self) -> None:
        self.waiting = self._store.waiting_chats()

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def canFetchMore(self, parent: Index) -> bool:
        return self._has_more

    def fetchMore(self, parent: Index) -> None:
        self._limit *= 2
        if len(rows := self._read()) > len(self.rows):
            self.beginInsertRows(ROOT, len(self.rows), len(rows) - 1)
            self.rows = rows
            self.endInsertRows()

    def flags(self, index: Index) -> Qt.ItemFlag:
        is_chat = index.isValid() and isinstance(self.rows[index.row()], Chat)
        return Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable if is_chat else Qt.ItemFlag.NoItemFlags

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        row = self.rows[index.row()]
        if role == Qt.ItemDataRole.DisplayRole:
            return row if isinstance(row, str) else row.title
        if isinstance(row, str):
            return None
        state = "Waiting for your approval" if row.id in self.waiting else ""
        if role == Qt.ItemDataRole.ToolTipRole:
            return plain_tooltip(f"{row.title}\n{state}".strip())
        return state if role == Qt.ItemDataRole.AccessibleDescriptionRole else None

    def _read(self) -> list[Chat | str]:
        self._has_more = False  # a failing read must not be tried at every scroll
        chats, today = self._store.chats(self._limit), datetime.now().astimezone().date()
        self._has_more = len(chats) == self._limit
        rows: list[Chat | str] = []
        for heading, group in groupby(chats, lambda chat: "Pinned" if chat.pinned else day_group(chat.updated, today)):
            rows += [heading, *group]
        return rows


class _ChatDelegate(QStyledItemDelegate):
    def __init__(self, model: ChatListModel, view: QListView) -> None:
        super().__init__(view)
        self._model = model

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(0, theme.scaled(33))

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        row, box = self._model.rows[index.row()], option.rect.adjusted(12, 0, -10, 0)
        if isinstance(row, str):
            paint_text(painter, box.adjusted(0, 10, 0, 0), row, theme.font("small", bold=True), "muted")
            return
        selected = bool(option.state & QStyle.StateFlag.State_Selected)
        paint_row(painter, option, selected)
        if option.state & QStyle.StateFlag.State_MouseOver:
            paint_icon(painter, "more", QRect(box.right() - 13, box.center().y() - 7, 16, 16))
            box.adjust(0, 0, -20, 0)
        elif row.id in self._model.busy:
            paint_dot(painter, QPoint(box.right() - 3, box.center().y() + 1))
            box.adjust(0, 0, -14, 0)
        elif row.id in self._model.waiting:
            paint_icon(painter, "alert", QRect(box.right() - 11, box.center().y() - 6, 14, 14), "warning")
            box.adjust(0, 0, -20, 0)
        paint_text(painter, box, row.title, theme.font(bold=selected))


class ChatList(QListView):
    chosen = Signal(str)  # the chat's id
    menu_requested = Signal(object, QPoint)  # the Chat, and where on the screen
    delete_requested = Signal(str)

    def __init__(self, store: ChatStore) -> None:
        super().__init__()
        self.chats = ChatListModel(store)
        self._open_id = ""
        self.setModel(self.chats)
        self.setItemDelegate(_ChatDelegate(self.chats, self))
        self.setAccessibleName("Chats")
        self.setUniformItemSizes(True)
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.clicked.connect(self._choose)
        self.activated.connect(self._choose)

    def reload(self) -> None:
        self.chats.reload()
        self.mark_open(self._open_id)
        self.mark_waiting()

    def mark_waiting(self) -> None:
        self.chats.read_waiting()
        self.viewport().update()

    def mark_open(self, chat_id: str) -> None:
        self._open_id = chat_id
        found = (number for number, row in enumerate(self.chats.rows) if isinstance(row, Chat) and row.id == chat_id)
        self.setAutoScroll(False)
        self.setCurrentIndex(self.chats.index(next(found, -1)))
        self.setAutoScroll(True)

    def step(self, direction: int) -> None:
        """Open the chat below (1) or above (-1) the open one."""
        number = self.currentIndex().row() + direction
        while 0 <= number < len(self.chats.rows) and isinstance(self.chats.rows[number], str):
            number += direction
        if (index := self.chats.index(number)).isValid():
            self.scrollTo(index)
            self._choose(index)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        by_mouse = event.reason() == QContextMenuEvent.Reason.Mouse
        if chat := self._chat_at(self.indexAt(event.pos()) if by_mouse else self.currentIndex()):
            self.menu_requested.emit(chat, event.globalPos())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        position = event.position().toPoint()
        if event.button() != Qt.MouseButton.LeftButton:
            return  # the open chat stays the selected one
        if position.x() > self.viewport().width() - MENU_WIDTH and (chat := self._chat_at(self.indexAt(position))):
            self.menu_requested.emit(chat, event.globalPosition().toPoint())
        else:
            super().mousePressEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Delete and (chat := self._chat_at(self.currentIndex())):
            self.delete_requested.emit(chat.id)
        else:
            super().keyPressEvent(event)

    def _chat_at(self, index: QModelIndex) -> Chat | None:
        row = self.chats.rows[index.row()] if index.isValid() else None
        return row if isinstance(row, Chat) else None

    def _choose(self, index: QModelIndex) -> None:
        if chat := self._chat_at(index):
            self.chosen.emit(chat.id)
