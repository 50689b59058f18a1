"""The model menu above the chat."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QMenu, QStyle, QStyleOptionButton

from desktop.models.surveyor import Surveyor
from desktop.widgets import Button, choose, plain_tooltip
from engine.errors import ChainringError
from engine.models.locate import display_name
from engine.settings import update_settings

if TYPE_CHECKING:
    from engine.models.survey import Survey

WIDEST_NAME = 260  # pixels
PADDING = 36  # beside the name, the menu's arrow included
_STYLE = """
QPushButton { color: palette(placeholder-text); padding: 5px 14px 5px 8px; text-align: center }
QPushButton::menu-indicator { height: 13px; right: 7px }
"""


class ModelPicker(Button):
    model_changed = Signal(str)
    manage_requested = Signal()
    readiness_checked = Signal(bool)  # after each look: whether a chat would work now

    def __init__(self) -> None:
        super().__init__("", "nav")
        self.setStyleSheet(_STYLE)
        self._menu = QMenu(self)
        self.setMenu(self._menu)
        self._shown: Survey | None = None
        self._surveyor = Surveyor(self)
        self._surveyor.surveyed.connect(self._show)
        self._surveyor.failed.connect(self._show_problem)
        self._menu.aboutToShow.connect(self.refresh)
        self._set_name("Looking for models…")
        self._end_menu()
        self.refresh()

    def refresh(self) -> None:
        """Read the settings and look for models again."""
        self._surveyor.refresh()

    def shutdown(self) -> None:
        self._surveyor.shutdown()

    def paintEvent(self, event: QPaintEvent) -> None:
        """In a narrow header the name is shortened, where Qt would clip both its ends."""
        self.initStyleOption(option := QStyleOptionButton())
        if self.width() < self.sizeHint().width():
            room, flags = self.width() - PADDING, Qt.TextFlag.TextShowMnemonic
            option.text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideMiddle, room, flags)
        with QPainter(self) as painter:
            self.style().drawControl(QStyle.ControlElement.CE_PushButton, option, painter, self)

    def _show(self, found: "Survey") -> None:
        if found != self._shown:  # an open menu should not change under the pointer without cause
            self._shown = found
            self._menu.clear()
            self._set_name(display_name(found.chosen) if found.was_chosen else "Choose a model")
            for model in found.usable:
                text = "\t".join(filter(None, (model.label, found.comparison(model))))  # a tab begins a second column
                action = self._menu.addAction(text.replace("&", "&&"))
                action.setCheckable(True)
                action.setChecked(found.is_chosen(model))
                action.triggered.connect(partial(self._choose, model.name))
                if found.is_chosen(model):
                    self._set_name(model.label)
            self._end_menu()
        self.readiness_checked.emit(found.ready)

    def _show_problem(self, message: str) -> None:
        self._shown = None
        self._set_name("Choose a model")
        self.setToolTip(plain_tooltip(message))

    def _end_menu(self) -> None:
        self._menu.addSeparator()
        self._menu.addAction("Get and manage models…").triggered.connect(self.manage_requested)

    def _set_name(self, name: str) -> None:
        self.setText(self.fontMetrics().elidedText(name, Qt.TextElideMode.ElideMiddle, WIDEST_NAME).replace("&", "&&"))
        self.setAccessibleName(f"Model: {name}")
        self.setToolTip(plain_tooltip(name))

    def _choose(self, name: str, _checked: bool = False) -> None:
        try:
            update_settings(model=name)
        except ChainringError as error:
            choose(self, "The model was not changed", str(error), [], cancel="Close")
        else:
            self._set_name(display_name(name))
            self.model_changed.emit(name)
        self._shown = None  # the click has moved a tick, whatever came of it
        self.refresh()
