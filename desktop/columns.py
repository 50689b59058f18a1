"""The window's three columns, whose sizes are remembered."""

from PySide6.QtCore import QByteArray, QSettings
from PySide6.QtWidgets import QSplitter, QWidget

from engine.paths import home

DEFAULT_SIZE = (1280, 820)
DEFAULT_WIDTHS = [248, 730, 300]
MIN_MIDDLE_WIDTH = 476  # what is left of 900 pixels beside both sides at their narrowest


class Columns(QSplitter):
    def __init__(self, left: QWidget, middle: QWidget, right: QWidget) -> None:
        super().__init__(handleWidth=1, childrenCollapsible=False)
        self._sides = {"left": left, "right": right}
        self._right_lent = False
        self._memory = QSettings(str(home() / "window.ini"), QSettings.Format.IniFormat)
        for widget in (left, middle, right):
            self.addWidget(widget)
        middle.setMinimumWidth(MIN_MIDDLE_WIDTH)
        self.setStretchFactor(1, 1)

    def restore_layout(self) -> None:
        window = self.window()
        if not window.restoreGeometry(self._recall("geometry")):
            window.resize(*DEFAULT_SIZE)
            window.resize(window.size().boundedTo(window.screen().availableSize()))
        if not self.restoreState(self._recall("widths")):
            self.setSizes(DEFAULT_WIDTHS)
        for name, side in self._sides.items():
            if self._memory.value(f"{name}_hidden", False, bool):
                side.hide()

    def lend_right(self, lent: bool) -> None:
        """Give the right column's room to the middle for a while, without forgetting whether it was shown."""
        right = self._sides["right"]
        if lent and not right.isHidden():
            self._right_lent = True
            right.hide()
        elif not lent and self._right_lent:
            self._right_lent = False
            right.show()

    def save_layout(self) -> None:
        self.lend_right(False)
        self._memory.setValue("geometry", self.window().saveGeometry())
        self._memory.setValue("widths", self.saveState())
        for name, side in self._sides.items():
            self._memory.setValue(f"{name}_hidden", side.isHidden())
        self._memory.sync()

    def _recall(self, name: str) -> QByteArray:
        value = self._memory.value(name)
        return value if isinstance(value, QByteArray) else QByteArray()
