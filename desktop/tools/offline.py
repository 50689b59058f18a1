"""The offline switch in the header."""

from contextlib import suppress

from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QFontMetrics, QPainter, QPaintEvent

from desktop.theme import theme
from desktop.tools.watcher import RegistryWatcher
from desktop.widgets import Button, choose, plain_tooltip
from engine.errors import ChainringError
from engine.settings import load_settings, update_settings
from toolkits.registry import ToolRegistry

PROMISE = "With Offline on, network toolkits are off, and Chainring connects only to your model server."
LIMITS = (
    "The switch is not a firewall. It cannot hold back your own Python functions, MCP servers that run on this "
    "computer, or the model server's own connections."
)


class OfflineSwitch(Button):
    def __init__(self, registry: ToolRegistry) -> None:
        super().__init__("Online", on_click=self._switch)
        self._registry = registry
        self.setCheckable(True)
        self.setAccessibleName("Offline")
        self.setToolTip(plain_tooltip(f"Click to switch. {PROMISE}\n\n{LIMITS}"))
        RegistryWatcher(self, registry).changed.connect(self._show_state)  # another window may switch it too
        theme.changed.connect(self.updateGeometry)
        self._show_state()

    def sizeHint(self) -> QSize:
        width = QFontMetrics(theme.font("code", bold=True)).horizontalAdvance("Offline")
        return QSize(width + 38, theme.scaled(26))

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def paintEvent(self, event: QPaintEvent) -> None:
        offline, box = self.isChecked(), QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5)
        ink = theme.color("accent" if offline else "muted")
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(theme.color("accent" if self.hasFocus() else "accent_soft" if offline else "line"))
            painter.setBrush(theme.color("accent_soft" if offline else "hover" if self.underMouse() else "page"))
            painter.drawRoundedRect(box, box.height() / 2, box.height() / 2)
            painter.setPen(ink)
            painter.setBrush(ink if offline else Qt.BrushStyle.NoBrush)
            painter.drawEllipse(QPointF(14, box.center().y()), 2.5, 2.5)
            painter.setFont(theme.font("code", bold=offline))
            painter.drawText(box.adjusted(24, 0, 0, 0), Qt.AlignmentFlag.AlignVCenter, self.text())

    def _switch(self) -> None:
        try:
            update_settings(offline=self.isChecked())
            self._registry.refresh()
        except ChainringError as error:
            choose(self, "Offline", str(error), [], "Close")
        self._show_state()

    def _show_state(self) -> None:
        offline = False
        with suppress(ChainringError):  # damaged settings are reported by whatever next needs them
            offline = load_settings().offline
        self.setChecked(offline)
        self.setText("Offline" if offline else "Online")
