"""One tool: its switches, what the model sees of it, a form to try it, and its recent calls."""

from collections.abc import Callable

from PySide6.QtCore import QSignalBlocker
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QComboBox

from desktop.settings.fields import Choice
from desktop.tools.parts import EFFECTS, Page, attempt, counted, say, section
from desktop.tools.try_form import TryForm
from desktop.transcript.folds import CallCard
from desktop.widgets import STRETCH, Card, Divider, ElidedLabel, Label, Switch, clear, column, row, run_task
from desktop.widgets.text_box import TextBlock, cut_for_display
from engine.fitting.tokens import estimate_tokens
from engine.store.chats import ChatStore
from engine.tools.effect import Effect
from engine.tools.signature import signature
from engine.turn import Call
from toolkits.registry import ToolRegistry
from toolkits.views import Permission, ToolkitView, ToolView

RECENT_CALLS = 10
_ASK, _RUN = "Ask every time", "Run unasked"
_PERMISSIONS = {
    Effect.READS: {_ASK: Permission.ASK, _RUN: Permission.DECLARED},
    Effect.NETWORK: {_ASK: Permission.ASK, "Ask about unknown addresses": Permission.DECLARED, _RUN: Permission.ALLOW},
}
_FOR_CHANGES = {_ASK: Permission.ASK, _RUN: Permission.ALLOW}
_EXCEPTION = "Once a page or a file is in the chat, a call that could carry data out asks all the same."


class ToolPage(Page):
    def __init__(self, registry: ToolRegistry, store: ChatStore, toolkit: ToolkitView, view: ToolView) -> None:
        super().__init__()
        self._store, self._toolkit, self._name = store, toolkit, view.name
        key, name = toolkit.key, view.name
        self.switch, self.pin, self.permission = Switch("Use this tool"), Switch("Pin"), Choice({})
        self.permission.setAccessibleName("Permission")
        self.permission.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.switch.clicked.connect(lambda on: self._change(lambda: registry.set_tool_on(key, name, on)))
        self.pin.clicked.connect(lambda on: self._change(lambda: registry.set_pinned(key, name, on)))
        self.permission.edited.connect(
            lambda value: self._change(lambda: registry.set_permission(key, name, Permission(value)))
        )
        self._about, self._note = Label(role="muted", wrap=True), Label(role="warning", wrap=True)
        self._exception, self.cost = Label(role="caption", wrap=True), Label(role="caption", wrap=True)
        self.signature, self.trial, self._calls = TextBlock(role="code"), TryForm(view), column(spacing=4)
        choices = Card(
            row(Label("Permission"), STRETCH, self.permission),
            self._exception,
            Divider(),
            row(Label("Pin: offer it with every message"), STRETCH, self.pin),
            margins=(14, 10, 14, 10),
        )
        self.body.addLayout(row(ElidedLabel(name, "title"), STRETCH, self.switch))
        self._seen = section("What the model sees", Card(self.signature, margins=14), self.cost)
        for part in (self._about, self._note, choices, self._seen, section("Try it", self.trial)):
            self.body.addWidget(part)
        self.body.addWidget(section("Recent calls", self._calls))
        self.show_toolkit(toolkit)

    def show_toolkit(self, toolkit: ToolkitView) -> None:
        view = next((view for view in toolkit.tools if view.name == self._name), None)
        if view is None:
            return
        self._toolkit = toolkit
        self._about.setText(f"{toolkit.title} · {EFFECTS[view.effect]}")
        say(self._note, view.note)
        say(
            self._exception,
            _EXCEPTION if view.permission is not Permission.ASK and view.effect is not Effect.READS else "",
        )
        self.switch.setChecked(view.on)
        self.pin.setChecked(view.pinned)
        self._show_permission(view)
        self._show_signature(view)
        self.trial.show_tool(view)

    def showEvent(self, event: QShowEvent) -> None:
        store, name = self._store, self._name
        run_task(
            self,
            lambda stop, report: store.recent_calls(name, RECENT_CALLS),
            self._show_calls,
            self.banner.show_message,
        )

    def _show_permission(self, view: ToolView) -> None:
        options = _PERMISSIONS.get(view.effect, _FOR_CHANGES)
        with QSignalBlocker(self.permission):
            self.permission.clear()
            for text, permission in options.items():
                self.permission.addItem(text, permission.value)
        self.permission.show_value((view.permission if view.permission in options.values() else options[_RUN]).value)

    def _show_signature(self, view: ToolView) -> None:
        text = signature(view.tool) if view.tool else view.description
        if (shown := cut_for_display(text)) != self.signature.toPlainText():
            self.signature.setPlainText(shown)
        self.cost.setText(
            f"About {counted(estimate_tokens(text), 'token')} when it is offered. This is an estimate, and errs high."
            if view.tool
            else "Nothing yet. The whole line shows once its toolkit is on and loaded."
        )

    def _show_calls(self, calls: list[Call]) -> None:
        clear(self._calls)
        for call in calls:
            self._calls.addWidget(CallCard(call))
        if not calls:
            self._calls.addWidget(Label("No chat has called it yet.", "muted"))

    def _change(self, change: Callable[[], object]) -> None:
        if not attempt(self.banner, change):
            self.show_toolkit(self._toolkit)
