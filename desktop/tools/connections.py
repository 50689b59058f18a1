"""The log of the connections that Chainring made."""

from collections.abc import Callable
from datetime import UTC, datetime

from PySide6.QtCore import QTimer
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem, QWidget

from desktop.tools.offline import LIMITS, PROMISE
from desktop.widgets import STRETCH, Banner, Button, Card, IconButton, Label, Switch, column, row, run_task
from engine.network import Connection, clear_connection_log, connection_log

REFRESH_MILLISECONDS = 2000


class ConnectionsPage(QWidget):
    def __init__(self, go_back: Callable[[], object]) -> None:
        super().__init__()
        self._connections: list[Connection] = []
        self.banner, self.table = Banner(), QTreeWidget()
        self.table.setAccessibleName("Connections")
        self.table.setHeaderLabels(["When", "Where", "In order to"])
        self.table.setRootIsDecorated(False)
        self.table.setUniformRowHeights(True)
        self._empty = Label("No connections are in the log.", "muted")
        self.table.setLayout(column(44, self._empty, STRETCH, margins=8))
        self.model_server = Switch("Show the model server", checked=True)
        self.model_server.toggled.connect(self._fill)
        self._timer = QTimer(self, interval=REFRESH_MILLISECONDS)
        self._timer.timeout.connect(self._read)
        back = IconButton("chevron-left", "Back", on_click=go_back)
        heading = row(back, Label("Connection log", "title"), STRETCH, Button("Clear the log", on_click=self._clear))
        honest = Card(Label(f"{LIMITS} Their connections are not in this log.", wrap=True), tone="warning", margins=14)
        choice = row(self.model_server, Label("Show the model server"), STRETCH)
        promise = Label(PROMISE, "muted", wrap=True)
        self.setLayout(
            column(heading, promise, self.banner, honest, choice, self.table, spacing=10, margins=(4, 0, 14, 0))
        )

    def showEvent(self, event: QShowEvent) -> None:
        self._read()
        self._timer.start()

    def hideEvent(self, event: QHideEvent) -> None:
        self._timer.stop()

    def _read(self) -> None:
        run_task(self, lambda stop, report: connection_log(), self._show, self.banner.show_message)

    def _clear(self) -> None:
        run_task(self, lambda stop, report: clear_connection_log(), lambda _: self._read(), self.banner.show_message)

    def _show(self, connections: list[Connection]) -> None:
        if connections != self._connections:
            self._connections = connections
            self._fill()

    def _fill(self) -> None:
        shown = [entry for entry in self._connections if self.model_server.isChecked() or not entry.model_server]
        position = self.table.verticalScrollBar().value()
        self.table.clear()
        self.table.addTopLevelItems([QTreeWidgetItem([_when(entry), entry.address, entry.purpose]) for entry in shown])
        self.table.header().resizeSections(QHeaderView.ResizeMode.ResizeToContents)
        self.table.verticalScrollBar().setValue(position)
        self._empty.setVisible(not shown)


def _when(connection: Connection) -> str:
    return f"{datetime.fromtimestamp(connection.time, UTC).astimezone():%d %b %H:%M:%S}"
