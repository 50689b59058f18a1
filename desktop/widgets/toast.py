"""A banner that floats over the top of a widget."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, QTimer
from PySide6.QtWidgets import QWidget

from desktop.widgets.frames import Banner, Tone

WIDTH = 460


class Toast(Banner):
    """What `tell` shows goes away by itself. An error from `show_message` stays until it is dismissed."""

    def __init__(self, host: QWidget) -> None:
        super().__init__()
        self._host = host
        self._fading = QTimer(self, singleShot=True)
        self._fading.timeout.connect(self.hide)
        self.setParent(host)
        self.hide()
        host.installEventFilter(self)

    def tell(self, text: str, actions: dict[str, Callable[[], object]] | None = None, seconds: int = 5) -> None:
        self.show_message(text, "raised", actions)
        self._fading.start(seconds * 1000)

    def show_message(
        self, text: str, tone: Tone = "error", actions: dict[str, Callable[[], object]] | None = None
    ) -> None:
        self._fading.stop()
        self.hide()  # so that the new buttons show, and count, at once
        super().show_message(text, tone, actions)
        self._place()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize and self.isVisible():
            self._place()
        return False

    def _place(self) -> None:
        width = min(WIDTH, self._host.width() - 32)
        self.setGeometry((self._host.width() - width) // 2, 62, width, self.heightForWidth(width))
        self.raise_()
