"""The Assistants screen: the list, and in its place the form for the one being edited."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtGui import QHideEvent, QKeySequence, QShortcut, QShowEvent
from PySide6.QtWidgets import QFileDialog, QWidget

from desktop.assistants.editor import AssistantEditor
from desktop.assistants.row import AssistantRow
from desktop.widgets import STRETCH, Button, IconButton, Screen, clear, column, confirm, row, run_task
from desktop.widgets.frames import reveal
from desktop.widgets.layouts import discard, order_tabs
from desktop.workspace import Workspace
from engine.assistants import GENERAL, Assistant
from engine.assistants.assistant import slug
from engine.errors import ChainringError
from engine.settings import load_settings
from engine.stop import StopToken

_FILES = "Assistants (*.toml)"


class AssistantsScreen(Screen):
    assistants_changed = Signal()
    chat_requested = Signal(str)
    toolkit_requested = Signal(str)
    _tools_changed = Signal()  # from any thread

    def __init__(self, workspace: Workspace) -> None:
        super().__init__("Assistants", "Instructions, tools and a model, kept under a name for a job that comes back.")
        self._library, self._tools = workspace.assistants, workspace.tools
        self.rows: dict[str, AssistantRow] = {}
        self.editor: AssistantEditor | None = None
        self._editing = ""  # the stored name; empty for a new one
        self._unsubscribe: Callable[[], None] | None = None
        self._list, self._list_holder = column(spacing=10), QWidget()
        self._list_holder.setLayout(self._list)
        self.body.addWidget(self._list_holder)
        self._list_buttons = [Button("Import…", on_click=self._import), Button("New assistant", "primary", self._new)]
        for button in self._list_buttons:
            self.header.addWidget(button)
        self._back = IconButton("chevron-left", "Back", on_click=self.leave_editor)
        self.header.insertWidget(0, self._back)
        self._foot = self.add_foot(
            row(STRETCH, Button("Cancel", on_click=self.leave_editor), Button("Save", "primary", self._save))
        )
        QShortcut(QKeySequence(QKeySequence.StandardKey.Save), self).activated.connect(self._save)
        self._tools_changed.connect(self._show_needs)
        self._show_editor(None)

    def refresh(self) -> None:
        """Read the folder again, which the command line or an editor may have changed."""
        clear(self._list)
        self.rows = {}
        with self._reporting():
            for assistant in self._library.all():
                actions = {"Duplicate": self._duplicate, "Export…": self._export}
                actions["Reset…" if assistant.is_named(GENERAL) else "Delete…"] = self._delete
                card = AssistantRow(assistant, {title: partial(action, assistant) for title, action in actions.items()})
                card.chat_requested.connect(self.chat_requested)
                card.edit_requested.connect(self.edit)
                card.switch_on_requested.connect(self._switch_on)
                card.toolkit_requested.connect(self.toolkit_requested)
                self.rows[assistant.name] = card
                self._list.addWidget(card)
            if problems := self._library.problems():
                self.banner.show_message("\n".join(problems), "warning")
        self._show_needs()

    def edit(self, name: str) -> None:
        with self._reporting():
            self._open(self._library.get(name), stored=True)

    @property
    def has_unsaved_changes(self) -> bool:
        return bool(self.editor and self.editor.is_changed)

    def leave_editor(self) -> bool:
        """False if the user would rather keep their changes."""
        question = "Discard your changes?", "This assistant has not been saved.", "Discard"
        if self.has_unsaved_changes and not confirm(self, *question, danger=True, cancel="Keep editing"):
            return False
        self._show_editor(None)
        return True

    def showEvent(self, event: QShowEvent) -> None:
        self._unsubscribe = self._unsubscribe or self._tools.subscribe(self._tools_changed.emit)
        self.refresh()

    def hideEvent(self, event: QHideEvent) -> None:
        if self._unsubscribe:
            self._unsubscribe()
        self._unsubscribe = None

    def _show_needs(self) -> None:
        for card in self.rows.values():
            card.show_needs(self._tools.toolkits())

    def _new(self) -> None:
        with self._reporting():
            self._open(self._library.under_free_name(Assistant("New assistant")), stored=False)

    def _open(self, assistant: Assistant, stored: bool) -> None:
        others = [other for other in self._library.all() if not other.is_named(assistant.name)]
        editor = AssistantEditor(assistant, others, self._tools.toolkits(), load_settings())
        self._editing = assistant.name if stored else ""
        self._show_editor(editor)
        (editor.instructions if stored else editor.name).setFocus()
        if not stored:
            editor.name.selectAll()
        run_task(editor, lambda stop, report: _usable_models(stop), editor.offer_models)

    def _show_editor(self, editor: AssistantEditor | None) -> None:
        self.setFocus()  # or it would pass from the form to New chat
        if self.editor:
            discard(self.editor)
        self.editor = editor
        self.banner.hide()
        for widget in (self._list_holder, self.subtitle, *self._list_buttons):
            widget.setVisible(editor is None)
        for widget in (self._foot, self._back):
            widget.setVisible(editor is not None)
        self.title.setText("Assistants" if editor is None else "Edit assistant" if self._editing else "New assistant")
        if editor:
            self.body.insertWidget(0, editor)
            order_tabs(self)
        self.scroll_area.verticalScrollBar().setValue(0)

    def _save(self) -> None:
        if not self.editor:
            return
        saved = ""
        with self._changing():
            saved = self._library.save(self.editor.edited(), replacing=self._editing).name
            self._show_editor(None)
        if card := self.rows.get(saved):
            card.buttons["Chat"].setFocus()
            reveal(card)

    def _duplicate(self, assistant: Assistant) -> None:
        with self._reporting():
            self._open(self._library.under_free_name(assistant), stored=False)

    def _delete(self, assistant: Assistant) -> None:
        verb = "Reset" if assistant.is_named(GENERAL) else "Delete"
        if confirm(self, f"{verb} {assistant.name}?", "Your instructions for it are lost. Its chats stay.", verb, True):
            with self._changing():
                self._library.delete(assistant.name)

    def _import(self) -> None:
        if path := QFileDialog.getOpenFileName(self, "Import an assistant", "", _FILES)[0]:
            with self._changing():
                name = self._library.import_file(path).name
                text = f"Imported as {name}. Read its instructions before you use it."
                self.banner.show_message(text, "accent", {"Open": partial(self.edit, name)})

    def _export(self, assistant: Assistant) -> None:
        if path := QFileDialog.getSaveFileName(self, "Export the assistant", f"{slug(assistant.name)}.toml", _FILES)[0]:
            with self._reporting():
                self._library.export_file(assistant.name, path)
                self.banner.show_message(f"Exported to {Path(path).name}.", "accent")

    def _switch_on(self, key: str) -> None:
        with self._reporting():
            self._tools.set_toolkit_on(key, True)

    @contextmanager
    def _changing(self) -> Iterator[None]:
        with self._reporting():
            yield
            self.refresh()
            self.assistants_changed.emit()

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except ChainringError as error:
            self.banner.show_message(str(error))


def _usable_models(stop: StopToken) -> list[str]:
    from engine.models.survey import survey

    return [model.name for model in survey(stop).usable]
