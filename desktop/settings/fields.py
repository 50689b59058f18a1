"""Fields that say when the user changed them, and leave the wheel to the page they are on."""

from collections.abc import Mapping

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QComboBox, QDoubleSpinBox


class Choice(QComboBox):
    edited = Signal(object)

    def __init__(self, choices: Mapping[str, object]) -> None:
        super().__init__()
        for text, value in choices.items():
            self.addItem(text, value)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.currentIndexChanged.connect(self._announce)

    def show_value(self, value: object) -> None:
        with QSignalBlocker(self):
            self.setPlaceholderText(f"{value:.0%}" if isinstance(value, float) else str(value))  # if it is no choice
            self.setCurrentIndex(self.findData(value))

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()

    def _announce(self) -> None:
        self.edited.emit(self.currentData())


class Number(QDoubleSpinBox):
    """Whole numbers if `step` is one."""

    edited = Signal(object)

    def __init__(self, lowest: float, highest: float, step: float) -> None:
        super().__init__()
        self.setDecimals(0 if isinstance(step, int) else 2)
        self.setRange(lowest, highest)
        self.setSingleStep(step)
        self.setGroupSeparatorShown(True)
        self.setKeyboardTracking(False)  # 1638 is not meant on the way to 16384
        self.setCorrectionMode(QDoubleSpinBox.CorrectionMode.CorrectToNearestValue)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.valueChanged.connect(self._announce)

    def show_value(self, value: float) -> None:
        with QSignalBlocker(self):
            self.setValue(value)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()

    def _announce(self, value: float) -> None:
        self.edited.emit(round(value, self.decimals() or None))
