"""The form for one assistant."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from PySide6.QtWidgets import QCheckBox, QComboBox, QLineEdit, QPlainTextEdit, QSizePolicy, QWidget

from desktop.assistants.tool_chooser import ToolChooser
from desktop.settings.fields import Choice, Number
from desktop.widgets import STRETCH, Card, Label, Switch, column, plain_tooltip, row
from desktop.widgets.field import Field
from engine.assistants import GENERAL, Assistant
from engine.assistants.assistant import LONGEST_NAME, SETTING_RANGES, slug
from engine.settings import Settings
from toolkits.views import ToolkitView

_SETTINGS = {"context_length": ("Context length", 1024), "temperature": ("Temperature", 0.1), "top_p": ("Top P", 0.05)}


class AssistantEditor(QWidget):
    def __init__(
        self, assistant: Assistant, others: Sequence[Assistant], toolkits: Sequence[ToolkitView], usual: Settings
    ) -> None:
        super().__init__()
        self._assistant = assistant
        self.name = QLineEdit(assistant.name, maxLength=LONGEST_NAME, readOnly=assistant.is_named(GENERAL))
        self.description = QLineEdit(assistant.description, placeholderText="What it does, in one line")
        self.description.setCursorPosition(0)
        self.instructions = QPlainTextEdit(assistant.instructions, tabChangesFocus=True)
        self.instructions.setMinimumHeight(170)
        self.instructions.setPlaceholderText("Who it is, how it works and how it answers")
        self.all_tools = Switch("Every tool that is on", assistant.uses_all_tools)
        self.tools = ToolChooser(assistant, toolkits)
        self.tools.setHidden(assistant.uses_all_tools)
        self.all_tools.toggled.connect(self.tools.setHidden)
        self.helpers = self._helper_boxes(others)
        self.model = Choice({"": ""})
        self.model.setEditable(True)
        self.model.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        if typed := self.model.lineEdit():
            typed.setPlaceholderText("The model chosen above the chat")
        self.model.setCurrentText(assistant.model)
        self.settings = {key: self._setting(key, getattr(usual, key)) for key in _SETTINGS}
        self._lay_out()
        self._opened_as = self._fields()

    @property
    def is_changed(self) -> bool:
        return self._fields() != self._opened_as

    def edited(self) -> Assistant:
        """Raises ChainringError if a field is wrong."""
        changed = {key: value for key, value in self._fields().items() if value != self._opened_as[key]}
        return replace(self._assistant, **changed)

    def offer_models(self, names: Sequence[str]) -> None:
        typed = self.model.currentText()
        self.model.addItems(list(names))
        self.model.setCurrentText(typed)

    def _fields(self) -> dict[str, Any]:
        toolkits, tools = (None, None) if self.all_tools.isChecked() else self.tools.chosen()
        numbers = {
            key: round(number.value(), number.decimals() or None) if own.isChecked() else None
            for key, (own, number) in self.settings.items()
        }
        return numbers | {
            "name": self.name.text(),
            "description": self.description.text(),
            "instructions": self.instructions.toPlainText(),
            "model": self.model.currentText(),
            "toolkits": toolkits,
            "tools": tools,
            "assistants": tuple(name for name, box in self.helpers.items() if box.isChecked()),
        }

    def _helper_boxes(self, others: Sequence[Assistant]) -> dict[str, QCheckBox]:
        called = {slug(name): name for name in self._assistant.assistants}
        boxes = {}
        for other in others:
            boxes[other.name] = box = QCheckBox(other.name.replace("&", "&&"))
            box.setToolTip(plain_tooltip(other.description))
            box.setChecked(called.pop(slug(other.name), None) is not None)
        for name in called.values():
            boxes[name] = box = QCheckBox(f"{name} (not here now)".replace("&", "&&"))
            box.setChecked(True)
        return boxes

    def _setting(self, key: str, usual: float) -> tuple[QCheckBox, Number]:
        (label, step), value = _SETTINGS[key], getattr(self._assistant, key)
        own, number = QCheckBox(label), Number(*SETTING_RANGES[key], step=step)
        number.setAccessibleName(label)
        number.show_value(usual if value is None else value)
        own.setChecked(value is not None)
        number.setEnabled(value is not None)
        own.toggled.connect(number.setEnabled)
        return own, number

    def _lay_out(self) -> None:
        layout = column(spacing=12)

        def add(title: str, hint: str, field: QWidget) -> None:
            field.setAccessibleName(title)
            layout.addWidget(Field(title, hint, field))

        add("Name", "", self.name)
        add("Description", "", self.description)
        add("Instructions", "", self.instructions)
        everything = row(Label("Every tool that is on"), STRETCH, self.all_tools)
        add("Tools", "A tool that is off stays off, and one that asks still asks.", Card(everything, self.tools))
        if self.helpers:
            add(
                "Assistants it can ask",
                "It can hand them a task. Each works on it alone, with its own tools.",
                Card(*self.helpers.values()),
            )
        numbers = row(spacing=16)
        for own, number in self.settings.values():
            number.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            numbers.addLayout(column(own, number, spacing=6), 1)
        self.model.setAccessibleName("Model")
        add(
            "Model and settings",
            "Tick a setting to give it a value of its own. The others follow Settings.",
            Card(self.model, numbers, spacing=14),
        )
        self.setLayout(layout)
