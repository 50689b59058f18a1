"""Works the real window the way a user does."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QPushButton, QTextEdit

from desktop.window import MainWindow
from desktop.workspace import Workspace
from toolkits.registry import ToolRegistry

PATIENCE = 20_000


def shown(parent, kind):
    return [widget for widget in parent.findChildren(kind) if widget.isVisibleTo(parent)]


def text_of(parent):
    labels = [label.text() for label in shown(parent, QLabel)]
    return "\n".join(labels + [box.toPlainText() for box in shown(parent, QTextEdit)])


def buttons(parent, title):
    return [button for button in shown(parent, QPushButton) if title in (button.text(), button.accessibleName())]


class Driver:
    def __init__(self, qtbot, *tools):
        self.qtbot = qtbot
        self.workspace = Workspace(ToolRegistry([str(tool) for tool in tools]))
        self.workspace.tools.load()
        self.window = MainWindow(self.workspace)
        self.window.replies.ended.disconnect(self.window.titles.note_reply)  # a title would use up a scripted reply
        self.chat, self.composer = self.window.chat, self.window.chat.composer
        with qtbot.waitSignal(self.window.started, timeout=PATIENCE):
            self.window.show()
        self.window.activateWindow()
        self.wait(lambda: self.window.isActiveWindow() and self.window.tool_panel.list.tools.rows)
        self.is_open = True

    @property
    def text(self):
        return text_of(self.chat.transcript)

    @property
    def saved(self):
        return self.workspace.store.branch(self.chat.chat_id)

    def wait(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE)

    def see(self, text):
        self.wait(lambda: text in self.text)

    def settle(self):
        self.wait(lambda: not self.window.replies.live(self.chat.chat_id))

    def send(self, message):
        self.window.show_chat()
        self.composer.edit.insertPlainText(message)
        self.qtbot.keyClick(self.composer.edit, Qt.Key.Key_Return)

    def ask(self, message):
        self.send(message)
        self.settle()

    def press(self, title):
        self.wait(lambda: buttons(self.window, title))
        self.qtbot.mouseClick(buttons(self.window, title)[-1], Qt.MouseButton.LeftButton)

    def close(self):
        if self.is_open:
            self.is_open = False
            self.window.close()
            self.workspace.close()
            self.window.deleteLater()
