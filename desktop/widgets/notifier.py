"""Tells the user something while they may be looking elsewhere."""

from collections.abc import Callable

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QApplication, QSystemTrayIcon

from desktop.widgets.toast import Toast

SECONDS = 12


class Notifier(QObject):
    clicked = Signal()  # the desktop's notification

    def __init__(self, toast: Toast) -> None:
        super().__init__(toast)
        self._toast = toast
        self._tray: QSystemTrayIcon | None = None
        self._open: Callable[[], object] = lambda: None
        self._about = self._text = ""

    def tell(self, news: str, subject: str, about: str, open_it: Callable[[], object]) -> None:
        """`news` must be Chainring's own words. The user's, in `subject`, stay inside the window: desktops read markup
        in a notification, keep it in a history and show it on a locked screen. `about` is for `withdraw`."""
        window, self._open = self._toast.window(), open_it
        self._about, self._text = about, f"{subject}\n{news}" if subject else news
        self._toast.tell(self._text, {"Open": open_it}, SECONDS)
        if window.isActiveWindow():
            return
        QApplication.alert(window)
        if QSystemTrayIcon.isSystemTrayAvailable() and QSystemTrayIcon.supportsMessages():
            self._shown_tray().showMessage("Chainring", news, QApplication.windowIcon(), SECONDS * 1000)

    def withdraw(self, about: str) -> None:
        """The user has gone there by another way, and the notice would only cover what they came for."""
        if about and about == self._about:
            self._toast.withdraw(self._text)

    def _shown_tray(self) -> QSystemTrayIcon:
        if self._tray is None:
            self._tray = QSystemTrayIcon(QApplication.windowIcon(), self)
            self._tray.setToolTip("Chainring")
            self._tray.messageClicked.connect(self._follow)
            self._tray.activated.connect(self._follow)
            self._tray.show()
        return self._tray

    def _follow(self) -> None:
        self.clicked.emit()
        self._open()
