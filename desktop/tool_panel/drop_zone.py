"""Where a Python file is dropped, or chosen with a click."""

from pathlib import Path

from PySide6.QtCore import QMimeData, QRectF, Qt
from PySide6.QtGui import QDragEnterEvent, QDragLeaveEvent, QDropEvent, QPainter, QPaintEvent, QPen

from desktop.theme import theme
from desktop.widgets import Button
from toolkits.registry import ToolRegistry


class DropZone(Button):
    def __init__(self, registry: ToolRegistry) -> None:
        super().__init__("Drop a .py file to add its functions", on_click=self._browse)
        self._registry = registry
        self.setAcceptDrops(True)
        self.setFixedHeight(64)
        self.setMinimumWidth(120)
        self.setToolTip("Or click to choose one")

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if _paths(event.mimeData()):
            event.setDropAction(Qt.DropAction.CopyAction)  # after a move, a file manager may delete the original
            event.accept()
            self.setDown(True)

    def dragLeaveEvent(self, event: QDragLeaveEvent) -> None:
        self.setDown(False)

    def dropEvent(self, event: QDropEvent) -> None:
        from desktop.tools.adding import add_toolkits

        self.setDown(False)
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        add_toolkits(self, self._registry, _paths(event.mimeData()))

    def paintEvent(self, event: QPaintEvent) -> None:
        lit = self.isDown() or self.underMouse() or self.hasFocus()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(theme.color("accent" if lit else "strong_line"), 1, Qt.PenStyle.DashLine))
            painter.setBrush(theme.color("accent_soft" if self.isDown() else "panel"))
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), 9, 9)
            painter.setPen(theme.color("accent" if lit else "muted"))
            painter.setFont(theme.font("code"))
            flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
            painter.drawText(self.rect().adjusted(10, 0, -10, 0), flags, self.text())

    def _browse(self) -> None:
        from desktop.tools.adding import add_toolkits, choose_files

        add_toolkits(self, self._registry, choose_files(self))


def _paths(data: QMimeData) -> list[Path]:
    return [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()]
