"""The main window. It only connects the parts; none of them knows it."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QTimer
from PySide6.QtGui import QCloseEvent, QPaintEvent
from PySide6.QtWidgets import QMainWindow, QStackedWidget, QWidget

from desktop.chat.header import Header
from desktop.chat.page import ChatPage
from desktop.columns import Columns
from desktop.menus import Command, Keys, edit_commands, fill_menu_bar
from desktop.replies import Replies
from desktop.sidebar.view import Sidebar
from desktop.theme import theme
from desktop.tool_panel.view import ToolPanel
from desktop.widgets import Surface, column, join_tasks
from desktop.workspace import Workspace
from engine.settings import load_settings, update_settings

TEXT_SCALES = (0.8, 0.9, 1.0, 1.1, 1.25, 1.5, 1.75, 2.0)


class MainWindow(QMainWindow):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.setWindowTitle("Chainring")
        self._painted = self._welcomed = False
        self._builders: dict[str, Callable[[], QWidget]] = {
            "Models": self._models_screen,
            "Settings": self._settings_screen,
        }
        self.screens: dict[str, QWidget] = {}  # those built so far
        self.replies = Replies(workspace, self)
        self.sidebar, self.tool_panel = Sidebar(workspace.store, self._builders), ToolPanel(workspace.tools)
        self.header, self.chat = Header(), ChatPage(workspace.store, workspace.tools, self.replies)
        self.pages = QStackedWidget()
        self.pages.addWidget(self.chat)
        middle = Surface()
        middle.setLayout(column(self.header, self.pages, spacing=0))
        self._columns = Columns(self.sidebar, middle, self.tool_panel)
        self.setCentralWidget(self._columns)
        self._columns.restore_layout()
        self._connect()
        self._add_menus()
        self.chat.setFocus()

    def show_screen(self, name: str) -> None:
        if name not in self.screens:
            self.screens[name] = self._builders[name]()
            self.pages.addWidget(self.screens[name])
        self.pages.setCurrentWidget(self.screens[name])
        self.screens[name].setFocus()
        self.sidebar.mark_open(screen=name)

    def show_chat(self) -> None:
        self.pages.setCurrentWidget(self.chat)
        self.sidebar.mark_open(self.chat.chat_id)
        self.chat.setFocus()

    def show_error(self, message: str) -> None:
        self.show_chat()
        self.chat.banner.show_message(message)

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self._painted:  # what can wait, waits until the user can type
            self._painted = True
            QTimer.singleShot(0, self, self._fill_panels)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.ActivationChange and self.isActiveWindow() and self._painted:
            self.sidebar.reload()  # the command line may have added a chat or a model, or the day may have changed
            self.header.picker.refresh()

    def closeEvent(self, event: QCloseEvent) -> None:
        self._columns.save_layout()
        self.hide()
        join_tasks()

    def _fill_panels(self) -> None:
        if self.isVisible():
            self.tool_panel.load()
            self.sidebar.reload()

    def _connect(self) -> None:
        self.sidebar.new_chat_requested.connect(self.chat.new_chat)
        self.sidebar.chat_list.chosen.connect(self.chat.open_chat)
        self.sidebar.screen_requested.connect(self.show_screen)
        self.chat.opened.connect(self.show_chat)
        self.chat.tools_offered.connect(self.tool_panel.mark_offered)
        self.replies.began.connect(lambda chat_id: self.sidebar.mark_busy(chat_id, True))
        self.replies.ended.connect(lambda chat_id: self.sidebar.mark_busy(chat_id, False))
        self.header.sidebar_button.clicked.connect(lambda: _toggle(self.sidebar))
        self.header.tools_button.clicked.connect(lambda: _toggle(self.tool_panel))
        self.header.picker.manage_requested.connect(lambda: self.show_screen("Models"))
        self.header.picker.readiness_checked.connect(self._welcome)

    def _add_menus(self) -> None:
        chat, chats = self.chat, self.sidebar.chat_list
        file = [
            Command("&New chat", chat.new_chat, [Keys.New]),
            None,
            Command("&Models", lambda: self.show_screen("Models"), ["Ctrl+Shift+M"]),
            Command("&Settings", lambda: self.show_screen("Settings"), ["Ctrl+,", Keys.Preferences]),
            None,
            Command("&Quit", self.close, ["Ctrl+Q", Keys.Quit]),
        ]
        conversation = [
            Command("&Write a message", self.show_chat, ["Ctrl+L"]),
            Command("&Stop", chat.composer.stop, ["Esc", "Ctrl+."]),
            Command("&Regenerate", chat.regenerate, ["Ctrl+R"]),
            None,
            Command("&Previous chat", lambda: chats.step(-1), ["Alt+Up", Keys.PreviousChild]),
            Command("&Next chat", lambda: chats.step(1), ["Alt+Down", Keys.NextChild]),
        ]
        view = [
            Command("Show or hide the &chats", lambda: _toggle(self.sidebar), ["Ctrl+B"]),
            Command("Show or hide the &tools", lambda: _toggle(self.tool_panel), ["Ctrl+Shift+B"]),
            Command("&Filter tools", self._find_tool, ["Ctrl+T"]),
            None,
            Command("&Larger text", lambda: self._zoom(1), [Keys.ZoomIn, "Ctrl+="]),
            Command("&Smaller text", lambda: self._zoom(-1), [Keys.ZoomOut]),
            Command("&Normal text size", lambda: self._zoom(0), ["Ctrl+0"]),
        ]
        fill_menu_bar(self.menuBar(), {"&File": file, "&Edit": edit_commands(), "&Chat": conversation, "&View": view})

    def _find_tool(self) -> None:
        self.tool_panel.show()
        self.tool_panel.search.setFocus()

    def _zoom(self, steps: int) -> None:
        index = min(range(len(TEXT_SCALES)), key=lambda index: abs(TEXT_SCALES[index] - theme.scale))
        scale = TEXT_SCALES[min(max(index + steps, 0), len(TEXT_SCALES) - 1)] if steps else 1.0
        theme.apply(update_settings(text_scale=scale))

    def _welcome(self, model_is_ready: bool) -> None:
        """Only at launch, and never in the way of someone who has begun to work."""
        untouched = self.pages.currentWidget() is self.chat and not (
            self.chat.composer.text or self.chat.transcript.turns
        )
        if not (model_is_ready or self._welcomed) and untouched:
            self.show_screen("Models")
        self._welcomed = True

    def _apply_settings(self) -> None:
        theme.apply(load_settings())
        self.header.picker.refresh()

    def _models_screen(self) -> QWidget:
        from desktop.models.screen import ModelsScreen

        screen = ModelsScreen()
        screen.models_changed.connect(self.header.picker.refresh)
        screen.model_chosen.connect(self.header.picker.refresh)
        screen.model_chosen.connect(self.show_chat)
        self.header.picker.model_changed.connect(screen.refresh)
        return screen

    def _settings_screen(self) -> QWidget:
        from desktop.settings.screen import SettingsScreen

        screen = SettingsScreen()
        screen.settings_changed.connect(self._apply_settings)
        theme.changed.connect(screen.refresh)
        return screen


def _toggle(panel: QWidget) -> None:
    panel.setVisible(panel.isHidden())
