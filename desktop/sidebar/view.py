"""The sidebar: New chat, the chats or the hits of a search, and a button for each other screen."""

from collections.abc import Callable, Iterable
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeySequence, QResizeEvent
from PySide6.QtWidgets import QWidget

from desktop.sidebar.chat_list import ChatList
from desktop.sidebar.hit_list import HitList
from desktop.theme import theme
from desktop.widgets import STRETCH, Button, Divider, Glyph, Label, SearchField, Surface, column, row
from engine.store.chats import ChatStore


class Sidebar(Surface):
    new_chat_requested = Signal()
    screen_requested = Signal(str)

    def __init__(self, store: ChatStore, screens: Iterable[str]) -> None:
        super().__init__("panel")
        self.setMinimumWidth(190)
        self.chat_list, self.hits, self.search = ChatList(store), HitList(store), SearchField("Search chats")
        self._screens = {name: Button(name, "nav", partial(self.screen_requested.emit, name)) for name in screens}
        self._badges = {name: Label(role="badge") for name in self._screens}
        for name, button in self._screens.items():
            button.setCheckable(True)
            button.setLayout(row(STRETCH, self._badges[name], margins=(0, 6, 6, 6)))
            self._badges[name].hide()
        foot = column(*self._screens.values(), spacing=0, margins=(12, 8, 12, 10))
        self._empty, self._no_hits = _note_over(self.chat_list), _note_over(self.hits)
        new_chat = _NewChatButton(self.new_chat_requested.emit)
        self.top = column(new_chat, self.search, spacing=10, margins=(14, 14, 14, 6))
        chats = column(self.chat_list, self.hits, margins=(12, 0, 12, 0))
        self.setLayout(column(self.top, chats, Divider(), foot, spacing=0))
        self.hits.hide()
        self.hits.searched.connect(self._no_hits.setText)
        self.search.textChanged.connect(self._search)
        self.search.stepped.connect(self.hits.step)
        self.search.returnPressed.connect(self.hits.choose)

    def reload(self) -> None:
        self.chat_list.reload()
        self._empty.setText("" if self.chat_list.chats.rows else "Your chats will be listed here.")
        if self.search.text():
            self._search()

    def begin_search(self) -> None:
        self.search.setFocus()
        self.search.selectAll()

    def mark_busy(self, chat_id: str, busy: bool) -> None:
        busy_chats = self.chat_list.chats.busy
        (busy_chats.add if busy else busy_chats.discard)(chat_id)
        self.reload()

    def mark_open(self, chat_id: str = "", screen: str = "") -> None:
        self.chat_list.mark_open(chat_id)
        for name, button in self._screens.items():
            button.setChecked(name == screen)

    def show_badge(self, screen: str, text: str, urgent: bool) -> None:
        badge = self._badges[screen]
        if (text, urgent) != (badge.text(), badge.property("urgent")):
            badge.setText(text)
            badge.setProperty("urgent", urgent)
            badge.set_role("badge")
            badge.setVisible(bool(text))
            self._screens[screen].setAccessibleDescription(text)

    def _search(self) -> None:
        query = self.search.text().strip()
        self.chat_list.setHidden(bool(query))
        self.hits.setVisible(bool(query))
        self.hits.search(query)


class _NewChatButton(Button):
    def __init__(self, on_click: Callable[[], object]) -> None:
        super().__init__("", "primary", on_click)
        self.setAccessibleName("New chat")
        keys = QKeySequence(QKeySequence.StandardKey.New).toString(QKeySequence.SequenceFormat.NativeText)
        plus, title, self._keys = Glyph("plus", "on_accent", 14), Label("New chat", "heading"), Label(keys, "caption")
        self._line = row(plus, title, STRETCH, self._keys, spacing=5, margins=(12, 8, 12, 8))
        self.setLayout(self._line)
        theme.changed.connect(self._fit)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def _fit(self) -> None:
        self._keys.show()
        self._keys.setVisible(self._line.sizeHint().width() <= self.width())


def _note_over(view: QWidget) -> Label:
    note = Label(role="caption", wrap=True)
    note.setAlignment(Qt.AlignmentFlag.AlignHCenter)
    note.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
    view.setLayout(column(16, note, STRETCH))
    return note
