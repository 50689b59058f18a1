"""Files in the window: those that are dropped or pasted, and the chip that stands for one."""

from pathlib import Path

from PySide6.QtCore import QMimeData
from PySide6.QtWidgets import QWidget

from desktop.widgets.frames import Card
from desktop.widgets.layouts import row
from desktop.widgets.text import ElidedLabel, Glyph, plain_tooltip


def local_paths(data: QMimeData) -> list[Path]:
    return [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()]


class FileChip(Card):
    def __init__(self, name: str, *extras: QWidget) -> None:
        super().__init__(margins=(9, 0, 2 if extras else 10, 0))
        self.setMinimumHeight(30)
        self.setAccessibleName(f"Attached: {name}")
        self.setToolTip(plain_tooltip(name))
        line = row(Glyph("file", "accent", 14), ElidedLabel(name, "aside"), *extras, spacing=6)
        line.setStretch(1, 1)
        self.body.addLayout(line)
