"""One toolkit: where it comes from, how it is, and its settings."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices

from desktop.tools.editor import open_in_editor
from desktop.tools.parts import EnvironmentField, Page, attempt, counted, say, section
from desktop.tools.server_dialog import ServerDialog
from desktop.tools.settings_form import SettingsForm
from desktop.widgets import STRETCH, Button, Card, ElidedLabel, Label, Switch, clear, confirm, row, run_task
from desktop.widgets.flow import Flow
from desktop.widgets.text_box import TextBlock, cut_for_display
from toolkits.registry import ToolRegistry
from toolkits.views import Kind, Problem, State, ToolkitView

_KINDS = {Kind.BUILTIN: "Built in", Kind.SCRIPT: "Your Python code", Kind.SERVER: "MCP server"}
_STATES = {
    State.OFF: "Off",
    State.LOADING: "Loading…",
    State.NEEDS_SETUP: "Needs setup",
    State.OFFLINE: "Off while Chainring is offline",
    State.FAILED: "Failed to load",
}


class ToolkitPage(Page):
    def __init__(self, registry: ToolRegistry, toolkit: ToolkitView) -> None:
        super().__init__()
        self._registry, self._toolkit, self._key = registry, toolkit, toolkit.key
        self._title, self._state = ElidedLabel(role="title"), Label(role="muted", wrap=True)
        self._description, self._source = Label(wrap=True), TextBlock(role="code")
        self._trouble, self._shown_trouble = Card(margins=14), (Problem(""), "")
        self.switch = Switch("Use this toolkit")
        self.switch.clicked.connect(lambda on: self._change(lambda: registry.set_toolkit_on(self._key, on)))
        self.body.addLayout(row(self._title, STRETCH, self.switch))
        for widget in (self._state, self._description, self._source, self._trouble):
            self.body.addWidget(widget)
        self._source.setVisible(toolkit.kind is not Kind.BUILTIN)
        if buttons := self._buttons():
            self.body.addWidget(Flow(*buttons))
        if toolkit.kind is Kind.SCRIPT:
            self.environment = EnvironmentField(toolkit.python)
            self.environment.edited.connect(self._set_environment)
            self.body.addSpacing(10)
            self.body.addWidget(self.environment)
        self.settings: SettingsForm | None = None
        self.show_toolkit(toolkit)

    def show_toolkit(self, toolkit: ToolkitView) -> None:
        self._toolkit = toolkit
        offered = sum(tool.offered for tool in toolkit.tools)
        state = _STATES.get(toolkit.state) or f"{offered:,} of {counted(len(toolkit.tools), 'tool')} on"
        self._title.setText(toolkit.title)
        self._state.setText(f"{_KINDS[toolkit.kind]} · {state}")
        say(self._description, toolkit.description)
        if self._source.toPlainText() != toolkit.source:
            self._source.setPlainText(toolkit.source)
        self.switch.setChecked(toolkit.on and toolkit.state is not State.OFFLINE)
        self.switch.setEnabled(toolkit.state is not State.OFFLINE)
        self._show_trouble(toolkit.error or Problem(""), toolkit.needs)
        if self.settings:
            self.settings.show_switch(toolkit.on)
        if toolkit.has_settings and self.settings is None:
            self.settings = SettingsForm(self._registry, self._key)
            self.body.addWidget(section("Settings", self.settings))

    def _buttons(self) -> list[Button]:
        if self._toolkit.kind is Kind.BUILTIN:
            return []
        source = Path(self._toolkit.source)
        if self._toolkit.kind is Kind.SERVER:
            edit = Button("Edit…", on_click=lambda: self._change(self._edit_server))
        elif source.is_dir():
            edit = Button("Open folder", on_click=lambda: QDesktopServices.openUrl(QUrl.fromLocalFile(source)))
        else:
            edit = Button("Open in editor", on_click=lambda: self._change(lambda: open_in_editor(source)))
        reload = Button("Reload", on_click=lambda: self._change(lambda: self._registry.reload(self._key)))
        return [edit, reload, Button("Remove…", "danger", self._remove)]

    def _show_trouble(self, error: Problem, needs: str) -> None:
        self._trouble.setVisible(bool(error.message or needs))
        if (error, needs) == self._shown_trouble:
            return
        self._shown_trouble = error, needs
        clear(self._trouble.body)
        self._trouble.set_tone("error" if self._toolkit.state is State.FAILED else "warning")
        self._trouble.body.addWidget(TextBlock(cut_for_display(error.summary or needs), "body"))
        if error.details:
            self._trouble.body.addWidget(TextBlock(cut_for_display(error.details), "code"))
        if (file := error.file) and error.line:
            jump = Button(
                f"Open at line {error.line}", "link", lambda: self._change(lambda: open_in_editor(file, error.line))
            )
            self._trouble.body.addLayout(row(jump, STRETCH))
        for twin in (tool.name for tool in self._toolkit.tools if tool.note and tool.note == error.message):
            switch_off = partial(self._change, partial(self._registry.set_tool_on, self._key, twin, False))
            self._trouble.body.addLayout(row(Button(f"Switch off {twin} here", "link", switch_off), STRETCH))

    def _set_environment(self, python: str) -> None:
        if python != self._toolkit.python:
            self._change(lambda: self._registry.set_environment(self._key, python))

    def _edit_server(self) -> None:
        if config := self._registry.server_config(self._key):
            ServerDialog(self, self._registry, replace(config, disabled=not self._toolkit.on)).open()

    def _remove(self) -> None:
        loss = "Its entry and its secrets are deleted." if self._toolkit.kind is Kind.SERVER else "Your files stay."
        if confirm(self, f"Remove {self._toolkit.title}?", f"Its permissions are forgotten. {loss}", "Remove", True):
            run_task(self, lambda stop, report: self._registry.remove(self._key), on_error=self.banner.show_message)

    def _change(self, change: Callable[[], object]) -> None:
        if not attempt(self.banner, change):
            self.show_toolkit(self._toolkit)
