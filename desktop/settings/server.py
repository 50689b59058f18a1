"""The address and key of a model server, and whether it answers."""

import os
from functools import partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from desktop.models.surveyor import Surveyor
from desktop.widgets import Button, Label, run_task
from engine.backends.served.server import ADDRESS_VARIABLE, KEY_VARIABLE, ModelServer, chosen_address
from engine.errors import ChainringError
from engine.settings import Settings, load_settings, update_settings
from engine.stop import StopToken


class ServerFields(QObject):
    changed = Signal()
    failed = Signal(str)

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.address = QLineEdit(placeholderText="http://gpu-box:8080")
        self.key = QLineEdit()
        self.key.setEchoMode(QLineEdit.EchoMode.Password)
        self.forget_key = Button("Forget the key", "link", partial(self._store_key, ""))
        self.state = Label(role="caption", wrap=True, selectable=True)
        self.address.setEnabled(not os.environ.get(ADDRESS_VARIABLE))
        self.address.editingFinished.connect(self._save_address)
        self.key.editingFinished.connect(self._save_key)
        self._asker = Surveyor(self, _ask_server)
        self._asker.surveyed.connect(self._show_state)
        self._asker.failed.connect(self.state.setText)

    def rows(self) -> list[tuple[str, str, QWidget]]:
        """Each field with its name and hint."""

        def hint(variable: str, usual: str) -> str:
            return (
                f"Set by the {variable} variable. Unset it to change this here." if os.environ.get(variable) else usual
            )

        what = "A llama-server, vLLM or other server with the OpenAI-compatible API."
        return [
            ("Address", hint(ADDRESS_VARIABLE, what), self.address),
            ("API key", hint(KEY_VARIABLE, "If the server wants one. It is kept in the system keyring."), self.key),
        ]

    def show_settings(self, settings: Settings) -> None:
        if not self.address.isModified():  # a refused address stays, to be corrected
            self.address.setText(chosen_address(settings))
            self.address.setCursorPosition(0)
        if chosen_address(settings) or self.state.text():
            self._asker.refresh()
        else:
            self._show_state(("", False))

    def _show_state(self, found: tuple[str, bool]) -> None:
        state, has_key = found
        is_ours = not os.environ.get(KEY_VARIABLE)
        self.state.setText(state)
        self.key.setEnabled(is_ours)
        self.key.setPlaceholderText("Set" if has_key else "None")
        self.forget_key.setHidden(not (has_key and is_ours))

    def _save_address(self) -> None:
        if not self.address.isModified():
            return
        address = self.address.text().strip()
        try:
            if address:
                ModelServer(Settings(server_address=address))
            update_settings(server_address=address)
        except ChainringError as error:
            self.failed.emit(str(error))
        else:
            self.address.setModified(False)
            self._saved()

    def _save_key(self) -> None:
        if self.key.isModified() and (key := self.key.text().strip()):
            self.key.setModified(False)
            self._store_key(key)

    def _store_key(self, key: str) -> None:
        """On a thread, since a keyring may wait to be unlocked."""
        run_task(self, lambda *_: ModelServer(load_settings()).save_key(key), self._key_stored, self.failed.emit)

    def _key_stored(self, _nothing: object) -> None:
        self.key.clear()
        self._saved()

    def _saved(self) -> None:
        self.state.setText("Asking the server…" if self.address.text().strip() else "")
        self._asker.refresh()
        self.changed.emit()


def _ask_server(stop: StopToken, _report: object) -> tuple[str, bool]:
    """What to say of it, and whether it has a key."""
    if not chosen_address(settings := load_settings()):
        return "", False
    server = ModelServer(settings)
    try:
        count = len(server.models(stop))
    except ChainringError as error:
        return str(error), bool(server.key())
    models = f"{count} model{'s' * (count != 1)}"
    leaving = "" if server.is_local else f" When you use one, your messages go to {server.host}."
    return f"The server answers with {models}, now in the menu above the chat.{leaving}", bool(server.key())
