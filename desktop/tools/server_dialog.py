"""Adds MCP servers by form or from pasted JSON, or edits one."""

from collections.abc import Mapping

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QPlainTextEdit, QWidget

from desktop.settings.fields import Choice, Number
from desktop.tools.parts import FormDialog, group, labelled
from desktop.widgets import STRETCH, Label, confirm, row, run_task
from desktop.widgets.text_box import GrowingEdit
from engine.errors import ChainringError
from toolkits.registry import ToolRegistry
from toolkits.servers.config import EXAMPLE, MAX_TIMEOUT, ServerConfig, parse_servers, server_key

_WAYS = {"A program on this computer": "command", "An address (streamable HTTP)": "url", "Pasted JSON": "json"}
_SECRETS = "One per line. The values go to the system keyring; ${NAME} reads an environment variable."
_WARNING = "A server's program starts at once, with your rights. Its tools ask before each call until you allow them."


class ServerDialog(FormDialog):
    saved = Signal(str)

    def __init__(self, parent: QWidget, registry: ToolRegistry, editing: ServerConfig | None = None) -> None:
        super().__init__(
            parent, f"Edit {editing.name}" if editing else "Add an MCP server", "Save" if editing else "Add"
        )
        self._registry, self._editing = registry, editing
        config = editing or ServerConfig("")
        self.way = Choice({text: way for text, way in _WAYS.items() if not editing or way != "json"})
        self.name, self.folder = QLineEdit(config.name), QLineEdit(config.cwd, placeholderText="Optional")
        self.name.setEnabled(not editing)  # its secrets are kept under the name
        self.command = QLineEdit(config.command, placeholderText="uvx mcp-server-git")
        self.url = QLineEdit(config.url, placeholderText="https://example.com/mcp")
        self.arguments = _lines("\n".join(config.args), "One per line, unless they are in the command")
        self.variables = _lines(_written(config.env, "="), "API_KEY=value")
        self.headers = _lines(_written(config.headers, ": "), "Authorization: Bearer value")
        self.timeout = Number(1, MAX_TIMEOUT, step=10)
        self.timeout.show_value(config.timeout)
        self.json = QPlainTextEdit(placeholderText=EXAMPLE, tabChangesFocus=True)
        self.json.setProperty("role", "code")
        self._lay_out()
        self.way.show_value("url" if config.url else "command")
        self.way.edited.connect(self._show_way)
        self._show_way()
        (self.url if config.url else self.command if editing else self.name).setFocus()

    def submit(self) -> None:
        configs = parse_servers(self.json.toPlainText()) if self.way.currentData() == "json" else [self._config()]
        taken = ", ".join(config.name for config in configs if self._registry.toolkit(server_key(config.name)))
        if taken and not self._editing and not confirm(self, f"Replace {taken}?", "That name is in use.", "Replace"):
            return
        self.submit_button.setEnabled(False)  # the keyring may take its time
        run_task(self, lambda stop, report: list(map(self._registry.add_server, configs)), self._finish, self._fail)

    def _lay_out(self) -> None:
        identity = row(labelled("Name", self.name), labelled("Timeout in seconds", self.timeout), spacing=12)
        identity.setStretch(0, 1)
        program = group(
            labelled("Command", self.command),
            labelled("Arguments", self.arguments),
            labelled("Environment variables", self.variables, _SECRETS),
            labelled("Working folder", self.folder),
            spacing=12,
        )
        address = group(labelled("Address", self.url), labelled("Headers", self.headers, _SECRETS), spacing=12)
        pasted = group(labelled("JSON", self.json, "The mcpServers block that other clients use. It may hold several."))
        self._parts = {group(identity): ("command", "url"), program: ("command",), address: ("url",), pasted: ("json",)}
        warning = Label(_WARNING, "caption", wrap=True)
        self.body.addWidget(group(labelled("Kind", self.way), *self._parts, STRETCH, warning, spacing=12))

    def _show_way(self) -> None:
        for part, ways in self._parts.items():
            part.setVisible(self.way.currentData() in ways)
        self.fit()

    def _config(self) -> ServerConfig:
        entry: dict[str, object] = {"timeout": self.timeout.value()}
        entry["disabled"] = bool(self._editing and self._editing.disabled)
        if self.way.currentData() == "url":
            entry |= {"url": self.url.text(), "headers": _pairs(self.headers, ":")}
        else:
            entry |= {"command": self.command.text(), "cwd": self.folder.text().strip()}
            entry |= {"args": _filled_lines(self.arguments), "env": _pairs(self.variables, "=")}
        return ServerConfig.from_entry(self.name.text().strip(), entry)

    def _finish(self, keys: list[str]) -> None:
        self.saved.emit(keys[0])
        self.accept()

    def _fail(self, message: str) -> None:
        self.submit_button.setEnabled(True)
        self.banner.show_message(message)


def _lines(text: str, placeholder: str) -> GrowingEdit:
    edit = GrowingEdit(text, max_lines=5)
    edit.setPlaceholderText(placeholder)
    return edit


def _filled_lines(edit: GrowingEdit) -> list[str]:
    return [line.strip() for line in edit.toPlainText().splitlines() if line.strip()]


def _written(pairs: Mapping[str, str], separator: str) -> str:
    return "\n".join(f"{name}{separator}{value}" for name, value in pairs.items())


def _pairs(edit: GrowingEdit, separator: str) -> dict[str, str]:
    pairs = {}
    for number, line in enumerate(_filled_lines(edit), start=1):
        name, found, value = line.partition(separator)
        if not (name and found):
            raise ChainringError(f"{edit.accessibleName()}, line {number}: write it as {edit.placeholderText()}.")
        pairs[name.strip()] = value.strip()
    return pairs
