"""A toolkit's settings, as a form generated from their class. The keyring is only touched off the window's thread."""

from functools import partial

from PySide6.QtWidgets import QLineEdit, QWidget

from desktop.tools.parts import attempt, group, labelled, say
from desktop.tools.settings_fields import Field, FolderList, field_for
from desktop.widgets import STRETCH, Banner, Button, Label, Task, column, row, run_task
from toolkits.registry import ToolRegistry
from toolkits.settings import ToolkitSettings

_SAVED_WHILE_OFF = "Saved. The toolkit is still off."


class SettingsForm(QWidget):
    def __init__(self, registry: ToolRegistry, key: str) -> None:
        super().__init__()
        self._registry, self._key = registry, key
        self.fields: dict[str, Field] = {}
        self.task: Task | None = None
        self.banner, self.status = Banner(), Label("Reading the settings…", "muted", wrap=True)
        self._cancel = Button("Cancel", "link", lambda: self.task.cancel() if self.task else None)
        self._body = column()
        self._switch_on = Button(
            "Switch on", "link", lambda: attempt(self.banner, partial(registry.set_toolkit_on, key, True))
        )
        progress = row(self.status, self._cancel, self._switch_on)
        progress.setStretch(0, 1)
        self.setLayout(column(self._body, progress, self.banner))
        self._cancel.hide()
        self._switch_on.hide()
        self._load()

    def show_switch(self, on: bool) -> None:
        if on and self.status.text() == _SAVED_WHILE_OFF:
            self._say("Saved.")

    def _say(self, status: str) -> None:
        say(self.status, status)
        self._switch_on.setVisible(status == _SAVED_WHILE_OFF)

    def _load(self) -> None:
        def read() -> ToolkitSettings | None:
            kind = self._registry.settings_class(self._key)
            return kind.load() if kind else None

        def fail(message: str) -> None:
            say(self.status, "")
            self.banner.show_message(message, actions={"Retry": self._load})

        run_task(self, lambda stop, report: read(), self._build, fail)

    def _build(self, settings: ToolkitSettings | None) -> None:
        say(self.status, "")
        if settings is None:
            return
        self._kind = type(settings)
        lines = []
        for name, described in self._kind.model_fields.items():
            field = self.fields[name] = field_for(described.annotation, getattr(settings, name), self._mark_edited)
            lines.append(labelled(described.title or name, field.widget, described.description or ""))
            if isinstance(field.widget, FolderList):  # a folder that is gone from the list must be out of reach
                field.widget.edited.connect(self._save)
            elif isinstance(field.widget, QLineEdit):
                field.widget.returnPressed.connect(self._save)
        actions = [Button(label, on_click=partial(self._save, label)) for label in settings.actions()]
        if not all(isinstance(field.widget, FolderList) for field in self.fields.values()):
            actions.insert(0, Button("Save", "primary", self._save))
        self._form = group(*lines, row(*actions, STRETCH), spacing=12)
        self._body.addWidget(self._form)

    def _mark_edited(self) -> None:
        self._say("Not saved yet.")

    def _save(self, action: str = "") -> None:
        """An action works with what the form shows, so it saves first."""
        values = {name: field.value() for name, field in self.fields.items()}

        def work() -> str:
            settings = self._kind.checked(values)
            settings.save()
            try:
                return settings.actions()[action]() if action else self._saved()
            finally:
                self._registry.refresh()

        self.banner.hide()
        self._form.setEnabled(False)
        self._cancel.setVisible(bool(action))
        self._say(f"{action or 'Saving'}…")
        self.task = run_task(
            self, lambda stop, report: work(), self._finish, self._fail, on_stopped=lambda: self._finish("Cancelled.")
        )

    def _saved(self) -> str:
        toolkit = self._registry.toolkit(self._key)
        return "Saved." if toolkit and toolkit.on else _SAVED_WHILE_OFF

    def _finish(self, message: str) -> None:
        self.task = None
        self._form.setEnabled(True)
        self._cancel.hide()
        self._say(message)

    def _fail(self, message: str) -> None:
        self._finish("")
        self.banner.show_message(message)
