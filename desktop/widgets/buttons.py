"""Buttons and the switch."""

from collections.abc import Callable
from typing import Literal

from PySide6.QtCore import QRect, QRectF, QSize, Qt, QTimer
from PySide6.QtGui import QGuiApplication, QPainter, QPaintEvent
from PySide6.QtWidgets import QCheckBox, QMenu, QPushButton

from desktop.theme import icon, theme
from desktop.widgets.text import plain_tooltip

Kind = Literal["plain", "primary", "danger", "quiet", "link", "nav", "fold", "chip"]
SWITCH_SIZE = QSize(30, 18)


class Button(QPushButton):
    def __init__(self, text: str, kind: Kind = "plain", on_click: Callable[[], object] | None = None) -> None:
        super().__init__(text.replace("&", "&&"))
        self.setProperty("kind", kind)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # a click leaves the caret where the user types
        if on_click:
            self.clicked.connect(lambda: on_click())

    def setMenu(self, menu: QMenu) -> None:
        super().setMenu(menu)
        self.setProperty("opens", True)
        menu.aboutToHide.connect(self._forget_pointer)

    def _forget_pointer(self) -> None:
        """The menu swallows the event that the pointer has left, and the button would stay lit."""
        self.setAttribute(Qt.WidgetAttribute.WA_UnderMouse, False)
        self.update()


class IconButton(Button):
    """`label` is the tooltip, and the name that a screen reader says."""

    def __init__(
        self,
        name: str,
        label: str,
        kind: Kind = "quiet",
        on_click: Callable[[], object] | None = None,
        shape: Literal["square", "round"] = "square",
    ) -> None:
        super().__init__("", kind, on_click)
        self.setProperty("shape", shape)
        self.setFixedSize(QSize(32, 32) if shape == "round" else QSize(28, 28))
        self.set_icon(name, label)
        theme.changed.connect(self._recolor)

    def set_icon(self, name: str, label: str) -> None:
        self._name = name
        self.setAccessibleName(label)
        self.setToolTip(plain_tooltip(label))
        self._recolor()

    def _recolor(self) -> None:
        self.setIcon(icon(self._name, "on_accent" if self.property("kind") == "primary" else "muted"))


class CopyButton(Button):
    def __init__(self, content: Callable[[], str]) -> None:
        super().__init__("Copy", "quiet")
        self._content = content
        self.clicked.connect(self._copy)

    def _copy(self) -> None:
        QGuiApplication.clipboard().setText(self._content())
        self.setText("Copied")
        QTimer.singleShot(1500, self, lambda: self.setText("Copy"))


class Switch(QCheckBox):
    """`label` names it for screen readers; put a visible label beside it."""

    def __init__(self, label: str, checked: bool = False) -> None:
        super().__init__()
        self.setAccessibleName(label)
        self.setChecked(checked)
        self.setFixedSize(SWITCH_SIZE + QSize(6, 6))
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)

    def hitButton(self, position: object) -> bool:
        return True

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            paint_switch(painter, self.rect().adjusted(3, 3, -3, -3), self.isChecked(), self.isEnabled())
            if self.hasFocus():
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.setPen(theme.color("accent"))
                painter.drawRoundedRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), 11.5, 11.5)


def paint_switch(painter: QPainter, box: QRect, on: bool, enabled: bool = True) -> None:
    track, knob = QRectF(box), box.height() - 4
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setOpacity(1.0 if enabled else 0.45)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(theme.color("accent" if on else "strong_line"))
    painter.drawRoundedRect(track, track.height() / 2, track.height() / 2)
    painter.setBrush(theme.color("knob"))
    painter.drawEllipse(QRectF(track.right() - knob - 2 if on else track.left() + 2, track.top() + 2, knob, knob))
    painter.restore()
