"""What a user does in the manager and its dialogs."""

from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QMenu

from tests.desktop.driver import PATIENCE, buttons, shown, text_of


def wait(qtbot, condition):
    qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE)
    return condition()


def see(qtbot, parent, text):
    wait(qtbot, lambda: text in text_of(parent))


def press(qtbot, parent, title):
    wait(qtbot, lambda: [button for button in buttons(parent, title) if button.isEnabled()])[-1].click()


def dialog(qtbot, parent, kind):
    return wait(qtbot, lambda: shown(parent.window(), kind))[0]


def add(screen, title):
    next(action for action in screen.findChild(QMenu).actions() if action.text() == title).trigger()


def drop(widget, *paths):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(path) for path in paths])
    how = Qt.DropAction.CopyAction, data, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    for kind in (QDragEnterEvent, QDropEvent):
        QApplication.sendEvent(widget, kind(QPointF(5, 5), *how))


def open_tool(qtbot, screen, name):
    screen.search.setText(name)
    rows = screen.list.tools
    index = rows.index([row.key[1:] for row in rows.rows].index((name,)))
    qtbot.mouseClick(screen.list.viewport(), Qt.MouseButton.LeftButton, pos=screen.list.visualRect(index).center())
    return screen.pages.currentWidget()


def open_settings(qtbot, screen, name):
    screen.show_toolkit(f"builtin:{name}")
    form = wait(qtbot, lambda: screen.pages.currentWidget().settings)
    wait(qtbot, lambda: form.fields)
    return form
