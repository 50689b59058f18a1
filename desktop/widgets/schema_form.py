"""A form for a tool's arguments, built from their JSON Schema."""

import json
from collections.abc import Mapping
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent, QWheelEvent
from PySide6.QtWidgets import QComboBox, QGridLayout, QWidget

from desktop.widgets.text import ElidedLabel, plain_tooltip
from desktop.widgets.text_box import ENTER_KEYS, GrowingEdit
from engine.errors import ArgumentError

Schema = Mapping[str, Any]

_ABSENT: Any = object()
_EXPECTED = {
    "integer": "a whole number",
    "number": "a number",
    "array": 'a list, such as ["a", "b"]',
    "object": 'an object, such as {"key": "value"}',
}


class SchemaForm(QWidget):
    """Shows every value whole, also one that the schema does not name. An untouched value comes back exactly."""

    edited = Signal()

    def __init__(self, schema: Schema, values: Mapping[str, Any] | None = None) -> None:
        super().__init__()
        values, properties = values or {}, schema.get("properties", {})
        self.fields: dict[str, _ChoiceField | _TextField] = {}
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setSpacing(8)
        grid.setColumnMinimumWidth(0, 80)
        grid.setColumnStretch(1, 1)
        for line, name in enumerate({**properties, **values}):
            described = properties[name] if isinstance(properties.get(name), Mapping) else {}
            field = _field(described, values.get(name, _ABSENT), name in schema.get("required", ()))
            (field.textChanged if isinstance(field, _TextField) else field.currentIndexChanged).connect(self.edited)
            field.setAccessibleName(name)
            field.setToolTip(plain_tooltip(str(described.get("description", ""))))
            label = ElidedLabel(name, "key")
            label.setToolTip(plain_tooltip(name))
            label.setMaximumWidth(200)
            label.setContentsMargins(0, 7, 4, 7)
            grid.addWidget(label, line, 0, Qt.AlignmentFlag.AlignTop)
            grid.addWidget(field, line, 1)
            self.fields[name] = field

    def arguments(self) -> dict[str, Any]:
        """Raises ArgumentError, naming the field, if one cannot be read."""
        values = {name: field.value() for name, field in self.fields.items()}
        return {name: value for name, value in values.items() if value is not _ABSENT}

    def set_text(self, name: str, text: str) -> bool:
        """As if the user had entered it. False if the field has choices, and this is none of them."""
        if isinstance(field := self.fields[name], _TextField):
            field.setPlainText(text)
            return True
        field.setCurrentText(text)
        return field.currentText() == text

    def set_read_only(self) -> None:
        for field in self.fields.values():
            if isinstance(field, _TextField):
                field.setReadOnly(True)
            else:
                field.setEnabled(False)


def _field(schema: Schema, value: Any, required: bool) -> "_ChoiceField | _TextField":
    options = [option for option in schema.get("anyOf") or schema.get("oneOf") or [schema] if isinstance(option, dict)]
    declared = [option.get("type", []) for option in options]
    types = {kind for kinds in declared for kind in ([kinds] if isinstance(kinds, str) else kinds)}
    hint = "Optional" if schema.get("default") in (None, "") else f"Default: {_as_text(schema['default'])}"
    if options and all("enum" in option or option.get("type") in ("boolean", "null") for option in options):
        implied: dict[str, list[Any]] = {"boolean": [True, False], "null": [None]}
        choices = [
            choice for option in options for choice in option.get("enum") or implied.get(option.get("type", ""), [])
        ]
        return _ChoiceField(choices if required else [_ABSENT, *choices], value, hint)
    field = _TextField(types, value, required)
    field.setPlaceholderText(str(schema.get("description", "")) if required else hint)
    return field


def _as_text(value: Any) -> str:
    if value is _ABSENT:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


class _ChoiceField(QComboBox):
    def __init__(self, choices: list[Any], value: Any, hint: str) -> None:
        super().__init__()
        self._choices = choices if value is _ABSENT or value in choices else [*choices, value]
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.addItems([hint if choice is _ABSENT else _as_text(choice) for choice in self._choices])
        if value is not _ABSENT:
            self.setCurrentIndex(self._choices.index(value))

    def value(self) -> Any:
        return self._choices[self.currentIndex()] if self._choices else _ABSENT

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # scrolling past a call must not change what the user approves


class _TextField(GrowingEdit):
    def __init__(self, types: set[str], value: Any, required: bool) -> None:
        super().__init__("" if value is None else _as_text(value))
        self._types, self._given, self._required = types, value, required
        self._shown = self.toPlainText()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        kinds = self._types - {"null"}
        if event.key() in ENTER_KEYS and kinds and kinds <= {"integer", "number"}:
            event.ignore()  # a number has no second line
        else:
            super().keyPressEvent(event)

    def value(self) -> Any:
        text = self.toPlainText()
        if text == self._shown and self._given is not _ABSENT:
            return self._given
        if not text and not self._required:
            return _ABSENT
        if not text and "null" in self._types:
            return None
        takes_text = "string" in self._types or not self._types
        if takes_text and (isinstance(self._given, str) or self._types - {"null"} == {"string"}):
            return text
        try:
            return json.loads(text)
        except (ValueError, RecursionError) as error:
            if takes_text:
                return text
            expected = " or ".join(words for kind, words in _EXPECTED.items() if kind in self._types)
            raise ArgumentError(f"{self.accessibleName()} must be {expected or 'JSON'}.") from error
