"""The line that shows the model at work."""

import math

from PySide6.QtCore import Qt, QVariantAnimation
from PySide6.QtGui import QHideEvent, QPainter, QPaintEvent, QShowEvent

from desktop.theme import theme
from desktop.widgets import Label


class StatusLine(Label):
    """Text behind a pulsing dot."""

    def __init__(self) -> None:
        super().__init__(role="muted")
        self.setContentsMargins(20, 2, 0, 2)
        self._pulse = QVariantAnimation(self, startValue=0, endValue=20, duration=1400)
        self._pulse.setLoopCount(-1)
        self._pulse.valueChanged.connect(self._repaint)

    def showEvent(self, event: QShowEvent) -> None:
        self._pulse.start()

    def hideEvent(self, event: QHideEvent) -> None:
        self._pulse.stop()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setOpacity(0.35 + 0.65 * math.sin(math.pi * self._pulse.currentValue() / 20))
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(theme.color("accent"))
            painter.drawEllipse(2, self.height() // 2 - 4, 9, 9)

    def _repaint(self) -> None:
        self.update(0, 0, 16, self.height())
