"""Brings the registry's changes to the window's thread."""

from contextlib import suppress

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from toolkits.registry import ToolRegistry


class RegistryWatcher(QObject):
    """A burst of changes, as at launch, is announced once."""

    changed = Signal()
    _heard = Signal()

    def __init__(self, parent: QObject, registry: ToolRegistry) -> None:
        super().__init__(parent)
        timer = QTimer(self, singleShot=True, interval=0)
        timer.timeout.connect(self.changed)
        self._heard.connect(timer.start, Qt.ConnectionType.QueuedConnection)
        self.close = unsubscribe = registry.subscribe(self._hear)
        self.destroyed.connect(lambda: unsubscribe())

    def _hear(self) -> None:
        with suppress(RuntimeError):  # the window's thread deleted this just now
            self._heard.emit()
