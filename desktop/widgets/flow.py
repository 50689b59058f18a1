"""A row of widgets that wraps like words."""

from collections.abc import Sequence

from PySide6.QtCore import QEvent, QPoint, QRect, QSize
from PySide6.QtWidgets import QWidget

from desktop.widgets.layouts import discard


class Flow(QWidget):
    def __init__(self, *widgets: QWidget, spacing: int = 8) -> None:
        super().__init__()
        self._spacing = spacing
        self._widgets: Sequence[QWidget] = ()
        self.replace(widgets)

    def replace(self, widgets: Sequence[QWidget]) -> None:
        for widget in self._widgets:
            discard(widget)
        self._widgets = widgets
        for widget in widgets:
            widget.setParent(self)
            widget.show()
        self._arrange()

    def sizeHint(self) -> QSize:
        """Wide enough for one line."""
        widths = [widget.sizeHint().width() for widget in self._widgets if not widget.isHidden()]
        return QSize(sum(widths) + self._spacing * len(widths[1:]), self.height())

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.LayoutRequest, QEvent.Type.Show):
            self._arrange()
        if event.type() == QEvent.Type.LayoutRequest:
            self.updateGeometry()
        return super().event(event)

    def _arrange(self) -> None:
        left = top = bottom = 0
        for widget in (widget for widget in self._widgets if not widget.isHidden()):
            size = widget.sizeHint()
            if left and left + size.width() > self.width():
                left, top = 0, bottom + self._spacing
            widget.setGeometry(QRect(QPoint(left, top), size))
            left, bottom = left + size.width() + self._spacing, max(bottom, top + size.height())
        self.setFixedHeight(bottom)
