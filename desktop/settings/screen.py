"""The Settings screen. Each change is saved as it is made."""

import os
from collections.abc import Mapping
from functools import partial

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QLineEdit, QSizePolicy, QWidget

from desktop.settings.fields import Choice, Number
from desktop.settings.server import ServerFields
from desktop.theme import theme
from desktop.widgets import STRETCH, Button, Card, Divider, Label, Screen, Switch, column, confirm, row
from engine.errors import ChainringError
from engine.paths import home
from engine.settings import CONTEXT_LENGTHS, Settings, load_settings, update_settings

_THEMES = {"System": "system", "Light": "light", "Dark": "dark"}
_TEXT_SIZES = {f"{percent}%": percent / 100 for percent in (80, 90, 100, 110, 125, 150, 175, 200)}
_MODEL_SETTINGS = ("context_length", "temperature", "top_p")
_CLOUD_WARNING = (
    "A cloud model runs on Ollama's servers. When you use one, your messages, attachments and tool results leave "
    "this computer. Local models are not affected."
)


class SettingsScreen(Screen):
    settings_changed = Signal()

    def __init__(self) -> None:
        super().__init__("Settings", "Changes are saved as you make them, and apply from the next message.")
        self.theme_choice, self.text_size = Choice(_THEMES), Choice(_TEXT_SIZES)
        self.context_length = Number(CONTEXT_LENGTHS[0], CONTEXT_LENGTHS[-1], step=1024)
        self.temperature, self.top_p = Number(0, 2, step=0.1), Number(0.05, 1, step=0.05)
        self.address = QLineEdit(placeholderText="127.0.0.1:11434")
        self.cloud_models = Switch("Cloud models")
        self._fields: Mapping[str, Choice | Number] = {
            "theme": self.theme_choice,
            "text_scale": self.text_size,
            "context_length": self.context_length,
            "temperature": self.temperature,
            "top_p": self.top_p,
        }
        for name, field in self._fields.items():
            field.edited.connect(partial(self._save_one, name))
        self.address.editingFinished.connect(self._save_address)
        self.cloud_models.toggled.connect(self._allow_cloud_models)
        self.server = ServerFields(self)
        self.server.changed.connect(self._server_changed)
        self.server.failed.connect(self.banner.show_message)
        self._lay_out()
        self.refresh()

    def refresh(self) -> None:
        """Show what is stored, which the command line or a shortcut may have changed."""
        try:
            settings = load_settings()
        except ChainringError as error:
            self.banner.show_message(str(error))
            settings = Settings()
        for name, field in self._fields.items():
            field.show_value(getattr(settings, name))
        if not self.address.isModified():  # a refused address stays, to be corrected
            self.address.setText(os.environ.get("OLLAMA_HOST") or settings.ollama_host)
        self.server.show_settings(settings)
        with QSignalBlocker(self.cloud_models):
            self.cloud_models.setChecked(settings.allow_cloud_models)

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def _lay_out(self) -> None:
        address_hint = "Where the server listens, as host:port."
        if os.environ.get("OLLAMA_HOST"):
            address_hint = "Set by the OLLAMA_HOST variable. Unset it to change the address here."
            self.address.setEnabled(False)
        self._add_group("Appearance", ("Theme", "", self.theme_choice), ("Text size", "", self.text_size))
        self._add_group(
            "Model",
            ("Context length", "How many tokens the model keeps in view. More needs more memory.", self.context_length),
            ("Temperature", "Lower is steadier, and better for tools. Higher is more varied.", self.temperature),
            ("Top P", "The model picks among the likeliest words that add up to this share.", self.top_p),
            action=Button("Restore defaults", "link", self._restore_model_defaults),
        )
        self._add_group(
            "Ollama",
            ("Server address", address_hint, self.address),
            ("Cloud models", "Offer models that run on Ollama's servers, not on this computer.", self.cloud_models),
        )
        self._add_group("Model server", *self.server.rows(), action=self.server.forget_key)
        self.body.addWidget(self.server.state)
        self.body.addWidget(
            Label(f"Your chats, models and settings are in {home()}", "caption", wrap=True, selectable=True)
        )

    def _add_group(self, title: str, *settings: tuple[str, str, QWidget], action: Button | None = None) -> None:
        card = Card(margins=(16, 10, 16, 10), spacing=10)
        for name, hint, field in settings:
            field.setAccessibleName(name)
            field.setAccessibleDescription(hint)
            words = column(Label(name), *([Label(hint, "caption", wrap=True)] if hint else []), spacing=2)
            line = row(words, field, spacing=24)
            line.setStretch(0, 3)
            if not isinstance(field, Switch):
                field.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
                line.setStretch(1, 2)
            if card.body.count():
                card.body.addWidget(Divider())
            card.body.addLayout(line)
        heading = row(Label(title, "heading"), STRETCH, *([action] if action else []))
        self.body.addLayout(column(6, heading, card))

    def _save_address(self) -> None:
        from engine.backends.ollama.server import OllamaServer

        if not self.address.isModified():
            return
        address = self.address.text().strip()
        try:
            OllamaServer(Settings(ollama_host=address))
        except ChainringError as error:
            self.banner.show_message(str(error))
        else:
            self.address.setModified(False)
            self._save(ollama_host=address)

    def _server_changed(self) -> None:
        self.banner.hide()
        self.settings_changed.emit()

    def _allow_cloud_models(self, allow: bool) -> None:
        self._save(allow_cloud_models=allow and confirm(self, "Allow cloud models?", _CLOUD_WARNING, "Allow"))

    def _restore_model_defaults(self) -> None:
        self._save(**{name: getattr(Settings, name) for name in _MODEL_SETTINGS})

    def _save_one(self, name: str, value: object) -> None:
        self._save(**{name: value})

    def _save(self, **changes: object) -> None:
        try:
            settings = update_settings(**changes)
        except ChainringError as error:
            self.banner.show_message(str(error))
        else:
            self.banner.hide()
            if changes.keys() & {"theme", "text_scale"}:
                theme.apply(settings)
            self.settings_changed.emit()
        self.refresh()
