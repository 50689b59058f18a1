"""The main window. It only connects the parts; none of them knows it."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, cast

from PySide6.QtCore import QEvent, Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QPaintEvent
from PySide6.QtWidgets import QMainWindow, QStackedWidget, QWidget

from desktop.chat.header import Header
from desktop.chat.page import ChatPage
from desktop.chat.titles import Titles
from desktop.columns import Columns
from desktop.commands import window_menus
from desktop.menus import fill_menu_bar
from desktop.replies import Replies
from desktop.runs.background import Background
from desktop.sidebar.actions import ChatActions
from desktop.sidebar.view import Sidebar
from desktop.theme import theme
from desktop.tool_panel.view import ToolPanel
from desktop.widgets import Surface, column, confirm, join_tasks
from desktop.widgets.files import local_paths
from desktop.widgets.toast import Toast
from desktop.workspace import Workspace
from engine.errors import ChainringError
from engine.settings import load_settings
from engine.turn import TurnState
from toolkits.views import Kind

if TYPE_CHECKING:
    from desktop.assistants.screen import AssistantsScreen
    from desktop.runs.screen import RunsScreen
    from desktop.tools.screen import ToolsScreen


class MainWindow(QMainWindow):
    started = Signal()  # the user can type, so slower work may begin
    closing = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.setWindowTitle("Chainring")
        self.setAcceptDrops(True)
        self._workspace = workspace
        self._painted = self._filled = self._welcomed = False
        self._builders: dict[str, Callable[[], QWidget]] = {
            "Assistants": self._assistants_screen,
            "Runs": lambda: self.background.build_screen(),
            "Tools": self._tools_screen,
            "Models": self._models_screen,
            "Settings": self._settings_screen,
        }
        self.screens: dict[str, QWidget] = {}  # those built so far
        self.replies, self.titles = Replies(workspace, self), Titles(workspace, self)
        self.sidebar, self.tool_panel = Sidebar(workspace.store, self._builders), ToolPanel(workspace.tools)
        self.header = Header(workspace)
        self.chat = ChatPage(workspace, self.replies, lambda: self.header.assistants.current())
        self.pages = QStackedWidget()
        self.pages.addWidget(self.chat)
        middle = Surface()
        self._middle = column(self.header, self.pages, spacing=0)
        middle.setLayout(self._middle)
        self.toast = Toast(middle)
        self.chat_actions = ChatActions(workspace.store, self.toast)
        self.background = Background(
            workspace, self.replies, self.chat, self.sidebar, self.toast, lambda: self.show_screen("Runs")
        )
        self.columns = Columns(self.sidebar, middle, self.tool_panel)
        self.setCentralWidget(self.columns)
        self.columns.restore_layout()
        self._connect()
        self.menuBar().addMenu("&File")  # holds the bar's height until the menus are built
        self.chat.setFocus()

    def show_screen(self, name: str) -> None:
        if name not in self.screens:
            self.screens[name] = self._builders[name]()
            self.pages.addWidget(self.screens[name])
        elif name in ("Runs", "Tools") and self.screens[name].isVisible():
            cast("RunsScreen | ToolsScreen", self.screens[name]).show_list()
        self.columns.lend_right(True)  # the tool panel belongs to the chat
        self.pages.setCurrentWidget(self.screens[name])
        self.screens[name].setFocus()
        self.sidebar.mark_open(screen=name)

    def show_chat(self) -> None:
        self.pages.setCurrentWidget(self.chat)
        self.columns.lend_right(False)
        self.sidebar.mark_open(self.chat.chat_id)
        self.chat.setFocus()

    def show_error(self, message: str) -> None:
        self.show_chat()
        self.chat.banner.show_message(message)

    def summon(self, tools: list[str]) -> None:
        """Come to the front for a second launch, and take its --tools."""
        self.setWindowState(self.windowState() & ~Qt.WindowState.WindowMinimized)
        self.raise_()
        self.activateWindow()
        registry = self._workspace.tools
        for toolkit in registry.toolkits():
            if toolkit.kind is Kind.BUILTIN and toolkit.source in tools:
                registry.set_toolkit_on(toolkit.key, True)
        self._add_toolkits([path for path in map(Path, tools) if path.is_absolute()])

    def may_quit(self) -> bool:
        """Asks first, if a draft could not be saved or an assistant is half written."""
        loss = "What you have typed could not be saved. Copy it, or make room on the disk."
        if self.chat.drafts.is_failing and not confirm(self, "Quit without your draft?", loss, "Quit", danger=True):
            return False
        screen = cast("AssistantsScreen | None", self.screens.get("Assistants"))
        if not (screen and screen.has_unsaved_changes):
            return True
        self.show_screen("Assistants")
        return screen.leave_editor()

    def check_new_models(self) -> None:
        self.checks.watch(self.header.model_in_use)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(bool(local_paths(event.mimeData())))

    def dropEvent(self, event: QDropEvent) -> None:
        paths = local_paths(event.mimeData())
        toolkits = [path for path in paths if path.suffix.lower() == ".py" or path.is_dir()]
        if files := [path for path in paths if path not in toolkits]:
            self.show_chat()
            self.chat.composer.tray.add(files)
        QTimer.singleShot(0, self, lambda: self._add_toolkits(toolkits))  # a dialog would hold up the drag's source

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self._painted:  # what can wait, waits until the user can type
            self._painted = True
            QTimer.singleShot(0, self, self._fill_panels)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.ActivationChange and self.isActiveWindow() and self._filled:
            self.sidebar.reload()  # the command line may have added a chat or a model, or the day may have changed
            self.chat.reader.catch_up()
            self.header.picker.refresh()
            self.header.refresh_assistant()
            self.background.monitor.reload()

    def closeEvent(self, event: QCloseEvent) -> None:
        if event.spontaneous() and not self.may_quit():  # the user's click, not a signal
            event.ignore()
            return
        self.columns.save_layout()
        self.hide()
        self.chat.keep_edits()
        self.closing.emit()
        join_tasks()
        for finish in (self.chat.drafts.save_now, self._workspace.store.erase_deleted):
            with suppress(ChainringError):  # nobody is left to tell, and the next launch erases what is left
                finish()

    def _fill_panels(self) -> None:
        if not self.isVisible():
            return
        self.header.fill()
        self.header.assistants.manage_requested.connect(lambda: self.show_screen("Assistants"))
        self.header.picker.manage_requested.connect(lambda: self.show_screen("Models"))
        self.header.picker.readiness_checked.connect(self._welcome)
        self.header.model_missing.connect(self.chat.note_model_missing)
        self._add_checks()
        self.menuBar().clear()
        fill_menu_bar(self.menuBar(), window_menus(self))
        self._filled = True
        self.tool_panel.load()
        self.chat_actions.erase()  # what was deleted before a kill
        self.sidebar.reload()
        self.background.monitor.resume()
        self.started.emit()

    def _add_checks(self) -> None:
        from desktop.models.check_line import CheckLine
        from desktop.models.checks import Checks

        self.checks = Checks(self, self.replies, self._needs_model_soon)
        self.check_line = CheckLine(self.checks)
        self._middle.insertWidget(1, self.check_line)
        self.windowHandle().installEventFilter(self.checks)
        self.chat.composer.edit.textChanged.connect(self.checks.note_typing)  # an input method sends no keys
        self.header.picker.readiness_checked.connect(self.checks.note_model)
        self.header.assistant_shown.connect(self.checks.note_model)
        monitor = self.background.monitor
        monitor.changed.connect(lambda: self.checks.note_typing() if monitor.running else None)
        self.closing.connect(self.checks.shutdown)

    def _needs_model_soon(self) -> bool:
        """An unasked check would push the prompt out of the model's cache."""
        awaits_approval = any(turn.state is TurnState.WAITING for turn in self.chat.transcript.turns[-1:])
        return awaits_approval or bool(self.background.monitor.running)

    def _add_toolkits(self, paths: list[Path]) -> None:
        if paths:
            from desktop.tools.adding import add_toolkits

            add_toolkits(self, self._workspace.tools, paths, self._show_added)

    def _show_added(self, key: str) -> None:
        if self.tool_panel.isHidden():
            self._show_toolkit(key)

    def _connect(self) -> None:
        self.sidebar.new_chat_requested.connect(self.chat.new_chat)
        self.sidebar.chat_list.chosen.connect(self.chat.open_chat)
        self.sidebar.screen_requested.connect(self.show_screen)
        self.sidebar.chat_list.menu_requested.connect(self.chat_actions.show_menu)
        self.sidebar.chat_list.delete_requested.connect(self.chat_actions.delete)
        self.sidebar.hits.chosen.connect(self.chat.open_hit)
        self.chat_actions.changed.connect(self.sidebar.reload)
        self.chat_actions.deleted.connect(self.chat.leave)
        self.chat_actions.arrived.connect(self.chat.open_chat)
        self.titles.made.connect(self.sidebar.reload)
        self.replies.ended.connect(self.titles.note_reply)
        self.chat.opened.connect(self.show_chat)
        self.chat.reader.loaded.connect(self.sidebar.chat_list.mark_waiting)  # another version may be on show
        self.chat.reader.tools_offered.connect(self.tool_panel.mark_offered)
        self.replies.began.connect(lambda chat_id: self.sidebar.mark_busy(chat_id, True))
        self.replies.ended.connect(lambda chat_id: self.sidebar.mark_busy(chat_id, False))
        self.header.sidebar_button.clicked.connect(lambda: self.columns.toggle(self.sidebar))
        self.header.tools_button.clicked.connect(lambda: self.columns.toggle(self.tool_panel))
        self.tool_panel.manage_requested.connect(lambda: self.show_screen("Tools"))
        self.tool_panel.toolkit_requested.connect(self._show_toolkit)
        self.tool_panel.list.tool_requested.connect(self._show_toolkit)
        self.chat.models_requested.connect(lambda: self.show_screen("Models"))
        self.background.notifier.clicked.connect(lambda: self.summon([]))
        self.closing.connect(self.background.monitor.close)
        self.chat.assistant_found.connect(self.header.show_assistant)
        self.header.assistant_shown.connect(self.chat.composer.edit.address)
        self.header.assistant_shown.connect(lambda: self.chat.welcome.introduce(self.header.assistants.assistant))

    def _welcome(self, model_is_ready: bool) -> None:
        """Only at launch, and never in the way of someone who has begun to work."""
        chat = self.chat
        at_work = chat.composer.text or chat.transcript.turns or chat.reader.is_loading
        untouched = self.pages.currentWidget() is chat and not at_work
        if not (model_is_ready or self._welcomed) and untouched:
            self.show_screen("Models")
        self._welcomed = True

    def _apply_settings(self) -> None:
        theme.apply(load_settings())
        self.header.picker.refresh()

    def _show_toolkit(self, key: str, tool: str = "") -> None:
        self.show_screen("Tools")
        cast("ToolsScreen", self.screens["Tools"]).show_toolkit(key, tool)

    def _chat_with(self, assistant: str) -> None:
        self.chat.new_chat()
        self.header.show_assistant(assistant)

    def _assistants_screen(self) -> QWidget:
        from desktop.assistants.screen import AssistantsScreen

        screen = AssistantsScreen(self._workspace)
        screen.assistants_changed.connect(self.header.refresh_assistant)
        screen.chat_requested.connect(self._chat_with)
        screen.toolkit_requested.connect(self._show_toolkit)
        return screen

    def _tools_screen(self) -> QWidget:
        from desktop.tools.screen import ToolsScreen

        screen = ToolsScreen(self._workspace.tools, self._workspace.store)
        self.closing.connect(screen.shutdown)
        return screen

    def _models_screen(self) -> QWidget:
        from desktop.models.screen import ModelsScreen

        screen = ModelsScreen(self.checks)
        screen.models_changed.connect(self.header.picker.refresh)
        screen.model_chosen.connect(self.header.picker.refresh)
        # A download can end when the user is busy on another screen.
        screen.model_chosen.connect(lambda: self.show_chat() if screen.isVisible() else None)
        self.header.picker.model_changed.connect(screen.refresh)
        return screen

    def _settings_screen(self) -> QWidget:
        from desktop.settings.screen import SettingsScreen

        screen = SettingsScreen()
        screen.settings_changed.connect(self._apply_settings)
        theme.changed.connect(screen.refresh)
        return screen
