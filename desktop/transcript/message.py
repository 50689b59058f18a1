"""The user's message, and the line that shows the model at work."""

import math

from PySide6.QtCore import QSize, Qt, QVariantAnimation
from PySide6.QtGui import QHideEvent, QPainter, QPaintEvent, QShowEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from desktop.theme import theme
from desktop.widgets import STRETCH, Card, row
from desktop.widgets.text import Label
from desktop.widgets.text_box import TextBlock, cut_for_display


class _HuggingText(TextBlock):
    """Asks for no more width than its longest line."""

    def sizeHint(self) -> QSize:
        metrics = self.fontMetrics()
        widest = max(metrics.horizontalAdvance(line[:300]) for line in self.toPlainText().split("\n"))
        return QSize(widest + 4, self.height())


class UserMessage(QWidget):
    def __init__(self, message: str) -> None:
        super().__init__()
        self.text = _HuggingText(cut_for_display(message))
        self.text.setAccessibleName("Your message")
        self.text.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self.setLayout(row(72, STRETCH, Card(self.text, tone="accent", margins=(16, 11, 13, 11)), spacing=0))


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
