"""Opens a bare window or Chainring's, and prints when it was first painted and when its chats were listed."""

import sys
import time

from PySide6.QtCore import QTimer
from PySide6.QtGui import QPaintEvent
from PySide6.QtWidgets import QApplication, QMainWindow, QTextEdit

_reached: set[str] = set()


def reach(moment: str) -> None:
    if moment not in _reached:
        _reached.add(moment)
        print(moment, time.time(), time.process_time(), flush=True)


def open_bare() -> None:
    class Bare(QMainWindow):
        def paintEvent(self, event: QPaintEvent) -> None:
            QTimer.singleShot(0, lambda: reach("paint"))
            QTimer.singleShot(0, lambda: reach("list"))

    application, window = QApplication([]), Bare()
    window.setCentralWidget(QTextEdit())
    window.resize(1280, 820)
    window.show()
    application.exec()


def open_chainring() -> None:
    from desktop import app
    from desktop.__main__ import main
    from desktop.window import MainWindow

    class Watched(MainWindow):
        def paintEvent(self, event: QPaintEvent) -> None:
            if not _reached:
                QTimer.singleShot(0, lambda: reach("paint"))
                self.started.connect(lambda: reach("list"))
            super().paintEvent(event)

    vars(app)["MainWindow"] = Watched
    main()


if __name__ == "__main__":
    open_bare() if sys.argv.pop() == "bare" else open_chainring()
