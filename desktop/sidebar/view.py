"""The sidebar: New chat, the chats, and a button for each other screen."""

from collections.abc import Iterable
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeySequence

from desktop.sidebar.chat_list import ChatList
from desktop.widgets import STRETCH, Button, Divider, Glyph, Label, Surface, column, row
from engine.store.chats import ChatStore


class Sidebar(Surface):
    new_chat_requested = Signal()
    screen_requested = Signal(str)

    def __init__(self, store: ChatStore, screens: Iterable[str]) -> None:
        super().__init__("panel")
        self.setMinimumWidth(190)
        self.chat_list = ChatList(store)
        self._screens = {name: Button(name, "nav", partial(self.screen_requested.emit, name)) for name in screens}
        for button in self._screens.values():
            button.setCheckable(True)
        foot = column(*self._screens.values(), spacing=0, margins=(12, 8, 12, 10))
        self._empty = Label("Your chats will be listed here.", "caption", wrap=True)
        self._empty.setAlignment(Qt.AlignmentFlag.AlignHCenter)
        self._empty.hide()
        self.chat_list.setLayout(column(16, self._empty, STRETCH))
        self.top = column(self._new_chat_button(), spacing=10, margins=(14, 14, 14, 6))
        chats = column(self.chat_list, margins=(12, 0, 12, 0))
        self.setLayout(column(self.top, chats, Divider(), foot, spacing=0))

    def reload(self) -> None:
        self.chat_list.reload()
        self._empty.setVisible(not self.chat_list.chats.rows)

    def mark_busy(self, chat_id: str, busy: bool) -> None:
        busy_chats = self.chat_list.chats.busy
        (busy_chats.add if busy else busy_chats.discard)(chat_id)
        self.reload()

    def mark_open(self, chat_id: str = "", screen: str = "") -> None:
        self.chat_list.mark_open(chat_id)
        for name, button in self._screens.items():
            button.setChecked(name == screen)

    def _new_chat_button(self) -> Button:
        button = Button("", "primary", self.new_chat_requested.emit)
        button.setAccessibleName("New chat")
        keys = QKeySequence(QKeySequence.StandardKey.New).toString(QKeySequence.SequenceFormat.NativeText)
        plus, title, hint = Glyph("plus", "on_accent", 14), Label("New chat", "heading"), Label(keys, "caption")
        button.setLayout(row(plus, title, STRETCH, hint, spacing=5, margins=(12, 8, 12, 8)))
        return button
