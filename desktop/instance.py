"""One window for each data folder: a second launch hands its --tools to the first, and ends."""

import json
import time
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QLockFile, QObject, Signal

from engine.errors import ChainringError
from engine.paths import home

if TYPE_CHECKING:
    from PySide6.QtNetwork import QLocalServer

PATIENCE = 10.0  # seconds for the first window to finish starting, or closing


class Instance(QObject):
    """The lock decides who is first. The socket's module is slow to import, so listening starts later."""

    summoned = Signal(list)  # the other launch's --tools

    def __init__(self) -> None:
        super().__init__()
        self._name = f"chainring-{zlib.crc32(bytes(home().resolve())):08x}"
        self._server: QLocalServer | None = None
        self._lock = QLockFile(str(home() / "window.lock"))
        self._lock.setStaleLockTime(0)  # stale only once its process is gone

    def claim(self, tools: Sequence[str]) -> bool:
        """False if another window is open and has taken over."""
        deadline = time.monotonic() + PATIENCE
        while not self._lock.tryLock(0) and self._lock.error() == QLockFile.LockError.LockFailedError:
            if self._hand_over(tools):
                return False
            if time.monotonic() > deadline:
                raise ChainringError("Chainring is already running, but does not answer. Close it and try again.")
            time.sleep(0.1)
        return True

    def listen(self) -> None:
        from PySide6.QtNetwork import QLocalServer

        self._server = QLocalServer(self)
        self._server.setSocketOptions(QLocalServer.SocketOption.UserAccessOption)
        self._server.newConnection.connect(self._accept)
        QLocalServer.removeServer(self._name)  # left by a killed window
        self._server.listen(self._name)

    def release(self) -> None:
        if self._server:
            self._server.close()
        self._lock.unlock()

    def _accept(self) -> None:
        assert self._server
        socket = self._server.nextPendingConnection()
        while not socket.canReadLine() and socket.waitForReadyRead(1000):
            pass
        line = bytes(socket.readLine().data())
        socket.deleteLater()
        if line.endswith(b"\n"):
            socket.write(b"\n")
            socket.flush()
            self.summoned.emit(json.loads(line))

    def _hand_over(self, tools: Sequence[str]) -> bool:
        from PySide6.QtNetwork import QLocalSocket

        socket = QLocalSocket()
        socket.connectToServer(self._name)
        if not socket.waitForConnected(1000):
            return False
        values = [str(path.absolute()) if (path := Path(value).expanduser()).exists() else value for value in tools]
        socket.write(json.dumps(values).encode() + b"\n")
        return socket.waitForReadyRead(int(PATIENCE * 1000))
