"""The vector icons in resources/icons, in any colour of the theme."""

from functools import cache

from PySide6.QtCore import QRect, QRectF, Qt
from PySide6.QtGui import QIcon, QPainter, QPixmap
from PySide6.QtSvg import QSvgRenderer

from desktop.theme.look import RESOURCES, theme

APP_ICON = RESOURCES / "icons/chainring.svg"
NEUTRAL = "#85888e"  # the files' own colour, which the style sheet shows as it is in both themes


def paint_icon(painter: QPainter, name: str, box: QRect | QRectF, color: str = "muted") -> None:
    _renderer(name, theme.hex(color)).render(painter, QRectF(box))


def icon(name: str, color: str = "muted", size: int = 16) -> QIcon:
    """In today's colours: ask again on `theme.changed`."""
    result = QIcon()
    for ratio in (1, 2, 3):
        pixmap = QPixmap(size * ratio, size * ratio)
        pixmap.fill(Qt.GlobalColor.transparent)
        with QPainter(pixmap) as painter:
            paint_icon(painter, name, pixmap.rect(), color)
        result.addPixmap(pixmap)
    return result


@cache
def _renderer(name: str, color: str) -> QSvgRenderer:
    return QSvgRenderer((RESOURCES / f"icons/{name}.svg").read_text("utf-8").replace(NEUTRAL, color).encode())
