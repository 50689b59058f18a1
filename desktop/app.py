"""Starts the window, and keeps every failure on the way in plain words."""

import logging
import signal
import sys
from collections.abc import Sequence
from contextlib import closing, suppress

from PySide6.QtCore import QTimer
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from desktop.instance import Instance
from desktop.theme import theme
from desktop.theme.icons import APP_ICON
from desktop.widgets import choose
from desktop.widgets.task import explain
from desktop.window import MainWindow
from desktop.workspace import Workspace
from engine.errors import ChainringError
from engine.paths import home
from engine.settings import Settings, load_settings
from engine.store.chats import chats_path
from engine.store.database import DamagedStoreError, set_aside
from toolkits.registry import ToolRegistry

RETRY, START_ANEW = "Try again", "Keep the file and start anew"


def open_window(tools: Sequence[str]) -> int:
    """Returns the exit status once the window has closed. `tools` holds the values of --tools."""
    registry = ToolRegistry(extra=tools)
    application = QApplication.instance() or QApplication(sys.argv[:1])
    QApplication.setApplicationName("Chainring")
    QApplication.setDesktopFileName("chainring")
    QApplication.setWindowIcon(QIcon(str(APP_ICON)))
    _log_to_file()
    instance = Instance()
    try:
        if not instance.claim(tools):
            print("Chainring is already open. Its window has come to the front.", file=sys.stderr)
            return 0
    except ChainringError as error:
        theme.apply(Settings())
        choose(None, "Chainring cannot start", str(error), [], cancel="Quit")
        return 1
    workspace = open_workspace(registry)
    if workspace is None:
        return 1
    with closing(workspace):
        window = MainWindow(workspace)
        sys.excepthook = lambda kind, error, traceback: window.show_error(explain(error))
        _close_on_signals(window)
        window.started.connect(instance.listen)
        window.started.connect(window.check_new_models)
        instance.summoned.connect(window.summon)
        window.show()
        status = application.exec()
        window.close()  # the system can end the loop without closing it
    instance.release()  # after the runs have ended, or the next window would find them taken
    return status


def open_workspace(registry: ToolRegistry) -> Workspace | None:
    """Read the settings and open the chats, asking what to do for as long as that fails. None if the user gives up."""
    answer = None
    while True:
        try:
            if answer == START_ANEW:
                set_aside(chats_path())
            theme.apply(load_settings())
            return _checked(Workspace(registry))
        except ChainringError as error:
            if not theme.installed:
                theme.apply(Settings())
            choices = [START_ANEW, RETRY] if isinstance(error, DamagedStoreError) else [RETRY]
            if not (answer := choose(None, "Chainring cannot start", str(error), choices, cancel="Quit")):
                return None


def _checked(workspace: Workspace) -> Workspace:
    try:
        workspace.store.chats(limit=1)  # a file with a sound header opens, however damaged the rest
    except ChainringError:
        workspace.store.close()
        raise
    return workspace


def _log_to_file() -> None:
    log = logging.getLogger("chainring")
    log.addHandler(logging.NullHandler())
    with suppress(OSError):  # opening the chats reports a folder that cannot be written
        home().mkdir(parents=True, exist_ok=True)
        log.addHandler(logging.FileHandler(home() / "window.log", encoding="utf-8"))


def _close_on_signals(window: MainWindow) -> None:
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        if (number := getattr(signal, name, None)) and signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, lambda *_: QTimer.singleShot(0, window, window.close))
    heartbeat = QTimer(window)  # Python sees a signal only while it runs
    heartbeat.timeout.connect(lambda: None)
    heartbeat.start(500)
