"""What the user does to a whole chat: rename, pin, delete and undo, export and import."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeVar

from PySide6.QtCore import QObject, QPoint, Qt, QTimer, Signal
from PySide6.QtWidgets import QFileDialog, QMenu

from desktop.menus import Command, fill_menu
from desktop.widgets import run_task
from desktop.widgets.dialogs import ask_text
from desktop.widgets.toast import Toast
from engine.store.chats import Chat, ChatStore

UNDO_SECONDS = 20
MARKDOWN, JSON = "Markdown (*.md)", "JSON, with every branch (*.json)"

Result = TypeVar("Result")


class ChatActions(QObject):
    """The actions that take a chat's id do nothing for a chat that has not begun."""

    changed = Signal()
    deleted = Signal(str)  # the chat's id
    arrived = Signal(str)  # by undo or by import

    def __init__(self, store: ChatStore, toast: Toast) -> None:
        super().__init__(toast)
        self._store, self._toast = store, toast
        self._undoable: list[Chat] = []
        self._erasing = QTimer(self, singleShot=True, interval=UNDO_SECONDS * 1000)
        self._erasing.timeout.connect(self.erase)

    def show_menu(self, chat: Chat, position: QPoint) -> None:
        menu = QMenu(self._toast.window())
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        commands = [
            Command("&Rename…", partial(self.rename, chat.id)),
            Command("Un&pin" if chat.pinned else "&Pin", partial(self.toggle_pin, chat.id)),
            Command("&Export…", partial(self.export, chat.id)),
            None,
            Command("&Delete", partial(self.delete, chat.id)),
        ]
        fill_menu(menu, commands)
        menu.popup(position)

    def rename(self, chat_id: str) -> None:
        chat = self._store.chat(chat_id)
        if chat and (title := ask_text(self._toast.window(), "Rename this chat", chat.title, "Rename")):
            self._run(lambda: self._store.rename(chat_id, title))

    def toggle_pin(self, chat_id: str) -> None:
        if chat := self._store.chat(chat_id):
            self._run(lambda: self._store.set_pinned(chat_id, not chat.pinned))

    def delete(self, chat_id: str) -> None:
        def done(_: None) -> None:
            assert chat
            self._undoable.append(chat)
            self.deleted.emit(chat_id)
            self._offer_undo()

        if chat := self._store.chat(chat_id):
            self._erasing.start()
            self._run(lambda: self._store.set_deleted(chat_id, True), done)

    def can_undo(self) -> bool:
        return bool(self._undoable)

    def undo_delete(self) -> None:
        def done(_: None) -> None:
            self._undoable = [other for other in self._undoable if other.id != chat.id]
            self.arrived.emit(chat.id)
            self._offer_undo()

        if self._undoable:
            chat = self._undoable[-1]
            self._erasing.start()
            self._run(lambda: self._store.set_deleted(chat.id, False), done)

    def erase(self) -> None:
        """End the chance to undo."""
        self._undoable.clear()
        self._run(self._store.erase_deleted)

    def export(self, chat_id: str) -> None:
        if chat := self._store.chat(chat_id):
            name = " ".join(re.findall(r"[\w-]+", chat.title))[:60] or "Chat"
            self._export(lambda: [chat_id], name, [MARKDOWN, JSON])

    def export_all(self) -> None:
        self._export(lambda: [chat.id for chat in self._store.chats()], "Chats", [JSON, MARKDOWN])

    def import_file(self) -> None:
        from engine.store.transfer import Imported, import_json

        def done(imported: Imported) -> None:
            added, skipped = map(len, imported)
            rest = f" {skipped:,} {'was' if skipped == 1 else 'were'} already here." if skipped else ""
            self._toast.tell(f"Imported {added:,} chat{'' if added == 1 else 's'}.{rest}")
            if chats := imported.added or imported.skipped:
                self.arrived.emit(chats[0].id)

        if name := QFileDialog.getOpenFileName(self._toast.window(), "Import chats", "", "Exported chats (*.json)")[0]:
            self._run(lambda: import_json(self._store, Path(name)), done)

    def _export(self, chat_ids: Callable[[], list[str]], name: str, kinds: list[str]) -> None:
        from engine.paths import write_export
        from engine.store.transfer import export_json, export_markdown

        dialog = QFileDialog(self._toast.window(), "Export", acceptMode=QFileDialog.AcceptMode.AcceptSave)
        dialog.setNameFilters(kinds)
        dialog.selectFile(name)
        dialog.filterSelected.connect(lambda kind: dialog.setDefaultSuffix("json" if kind == JSON else "md"))
        dialog.filterSelected.emit(kinds[0])
        if dialog.exec():
            path = Path(dialog.selectedFiles()[0])
            export = export_json if path.suffix.lower() == ".json" else export_markdown
            self._run(
                lambda: write_export(path, export(self._store, chat_ids())),
                lambda _: self._toast.tell(f"Exported to {path.name}."),
            )
        dialog.deleteLater()

    def _offer_undo(self) -> None:
        self._toast.hide()
        if self._undoable:
            self._erasing.start()
            self._toast.tell(f"Deleted “{self._undoable[-1].title}”", {"Undo": self.undo_delete}, UNDO_SECONDS)

    def _run(self, work: Callable[[], Result], done: Callable[[Result], object] = lambda _: None) -> None:
        """On a thread, because another program may hold the database for a while."""

        def finish(result: Result) -> None:
            self.changed.emit()
            done(result)

        run_task(self, lambda stop, report: work(), finish, self._toast.show_message)
