"""The files of the message being written: a chip for each, read on a thread as soon as it is added."""

from collections.abc import Callable, Iterable
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QGridLayout, QWidget

from desktop.widgets import Glyph, IconButton, plain_tooltip, run_task
from desktop.widgets.files import FileChip
from desktop.widgets.layouts import discard
from engine.conversation import MAX_ATTACHMENTS
from engine.stop import StopToken
from engine.turn import Attachment

COLUMNS = 3

ReadAttachment = Callable[[Path, StopToken], Attachment]


class AttachmentTray(QWidget):
    changed = Signal()
    refused = Signal(str)

    def __init__(self, read: ReadAttachment) -> None:
        super().__init__()
        self._read = read
        self._chips: dict[Path, FileChip] = {}
        self._ready: dict[Path, Attachment] = {}
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 4)
        for number in range(COLUMNS):
            self._grid.setColumnStretch(number, 1)
        self.hide()

    @property
    def paths(self) -> list[Path]:
        return list(self._chips)

    @property
    def attachments(self) -> list[Attachment]:
        return [self._ready[path] for path in self._chips if path in self._ready]

    @property
    def is_reading(self) -> bool:
        return len(self._ready) < len(self._chips)

    def add(self, paths: Iterable[Path]) -> None:
        for path in (path for path in paths if path not in self._chips):
            if len(self._chips) == MAX_ATTACHMENTS:
                self.refused.emit(f"A message takes at most {MAX_ATTACHMENTS} files. Attach the rest to the next one.")
                break
            self._begin(path)
        self._arrange()

    def remove(self, paths: Iterable[Path]) -> None:
        for path in paths:
            self._ready.pop(path, None)
            self._grid.removeWidget(chip := self._chips.pop(path))
            discard(chip)
        self._arrange()

    def _begin(self, path: Path) -> None:
        def take(attachment: Attachment) -> None:
            if self._chips.get(path) is chip:
                self._ready[path] = attachment
                status.hide()
                chip.setToolTip(plain_tooltip(f"{path}\n{len(attachment.text):,} characters"))
                self.changed.emit()

        def refuse(reason: str) -> None:
            if self._chips.get(path) is chip:
                self.refused.emit(reason)
                self.remove([path])

        status = Glyph("working", size=14)
        status.setAccessibleName("Reading…")
        remove = IconButton("close", f"Remove {path.name}", on_click=lambda: self.remove([path]))
        chip = self._chips[path] = FileChip(path.name, status, remove)
        task = run_task(chip, lambda stop, report: self._read(path, stop), take, refuse)
        chip.destroyed.connect(task.stop_token.stop)

    def _arrange(self) -> None:
        for number, chip in enumerate(self._chips.values()):
            self._grid.removeWidget(chip)
            self._grid.addWidget(chip, *divmod(number, COLUMNS))
        self.setVisible(bool(self._chips))
        self.changed.emit()
