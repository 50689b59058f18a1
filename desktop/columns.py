"""The window's three columns, whose sizes are remembered."""

from PySide6.QtCore import QByteArray, QSettings, QSize
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QSplitter, QWidget

from engine.paths import home

DEFAULT_SIZE = (1280, 820)
DEFAULT_WIDTHS = [248, 730, 300]
MIN_MIDDLE_WIDTH = 476  # what is left of 900 pixels beside both sides at their narrowest


class Columns(QSplitter):
    """A window too narrow for both sides shows one: the left, or the one that was last asked for."""

    def __init__(self, left: QWidget, middle: QWidget, right: QWidget) -> None:
        super().__init__(handleWidth=1, childrenCollapsible=False)
        self._sides = {"left": left, "right": right}
        self._left, self._right, self._favoured = left, right, left
        self._wanted = {left: True, right: True}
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
            window.resize(max(window.width(), self._room_for_all()), window.height())  # a first launch shows the tools
        if not self.restoreState(self._recall("widths")):
            self.setSizes(DEFAULT_WIDTHS)
        for name, side in self._sides.items():
            self._wanted[side] = not self._memory.value(f"{name}_hidden", False, bool)
        self._arrange()

    def show_side(self, side: QWidget, shown: bool = True) -> None:
        self._wanted[side] = shown
        if shown:
            self._favoured = side
            self._right_lent &= side is not self._right
        self._arrange()

    def toggle(self, side: QWidget) -> None:
        self.show_side(side, side.isHidden())

    def lend_right(self, lent: bool) -> None:
        """Give the right column's room to the middle for a while, without forgetting whether it was shown."""
        self._right_lent = lent
        self._arrange()

    def save_layout(self) -> None:
        self.lend_right(False)
        self._memory.setValue("geometry", self.window().saveGeometry())
        self._memory.setValue("widths", self.saveState())
        for name, side in self._sides.items():
            self._memory.setValue(f"{name}_hidden", not self._wanted[side])
        self._memory.sync()

    def minimumSizeHint(self) -> QSize:
        size = super().minimumSizeHint()
        if not (self._left.isHidden() or self._right.isHidden()):
            size.setWidth(size.width() - self._right.minimumWidth() - self.handleWidth())
        return size

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()
        super().resizeEvent(event)

    def _arrange(self) -> None:
        shown = {side for side, wanted in self._wanted.items() if wanted}
        if self._right_lent:
            shown.discard(self._right)
        if self.window().width() >= self._room_for_all():
            self._favoured = self._left
        elif len(shown) > 1:
            shown = {self._favoured}
        for side in self._wanted:
            side.setVisible(side in shown)

    def _room_for_all(self) -> int:
        return MIN_MIDDLE_WIDTH + sum(side.minimumWidth() + self.handleWidth() for side in self._wanted)

    def _recall(self, name: str) -> QByteArray:
        value = self._memory.value(name)
        return value if isinstance(value, QByteArray) else QByteArray()
