"""The Runs screen: the list, and in its place the form, a run or the inbox."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QKeySequence, QShortcut, QShowEvent
from PySide6.QtWidgets import QStackedLayout, QWidget

from desktop.runs.form import RunForm
from desktop.runs.inbox import Inbox
from desktop.runs.listing import RunList
from desktop.runs.monitor import Monitor
from desktop.runs.page import RunPage
from desktop.widgets import Surface
from desktop.widgets.files import local_paths
from desktop.widgets.layouts import discard
from desktop.workspace import Workspace
from engine.runs import Row, RowState, Run

RAN_BEFORE = "This job has run on this input before. Rows that were done then keep their results."


class RunsScreen(Surface):
    chat_requested = Signal(str, str)  # the chat's id, and which row it is
    run_shown = Signal(str)  # its id

    def __init__(self, workspace: Workspace, monitor: Monitor, assistant: Callable[[], str]) -> None:
        """`assistant` names the one that is chosen above the chat."""
        super().__init__()
        self.setAcceptDrops(True)
        self._workspace, self._monitor, self._assistant = workspace, monitor, assistant
        self.page: RunPage | None = None
        self._inbox_run: str | None = None
        self.list, self._pages = RunList(monitor), QStackedLayout(self)
        self.list.new_requested.connect(self.show_form)
        self.list.inbox_requested.connect(self.show_inbox)
        self.list.run_requested.connect(self.show_result)
        monitor.changed.connect(self._leave_deleted)
        QShortcut(QKeySequence("Alt+Left"), self).activated.connect(self.go_back)
        self._show(self.list)

    @cached_property
    def form(self) -> RunForm:
        form = RunForm(self._workspace, self._monitor, self._assistant)
        form.left.connect(self.go_back)
        form.refused.connect(self.show_form)
        form.started.connect(self._show_started)
        return form

    @cached_property
    def inbox(self) -> Inbox:
        inbox = Inbox(self._workspace.tools, self._monitor)
        inbox.left.connect(self.go_back)
        inbox.chat_requested.connect(self.chat_requested)
        return inbox

    def shows(self, run: Run) -> bool:
        """Whether the user can see what becomes of it."""
        current = self._pages.currentWidget()
        if isinstance(current, Inbox):
            return self.isVisible() and bool(run.waiting) and self._inbox_run in (None, run.id)
        return self.isVisible() and (current.run.id == run.id if isinstance(current, RunPage) else current is self.list)

    def show_list(self) -> None:
        self._show(self.list)

    def show_form(self) -> None:
        self._show(self.form)
        self._drop_page()  # its offer to run anew is for the form as it was

    def show_inbox(self, run_id: str | None = None) -> None:
        self._inbox_run = run_id
        self.inbox.show_run(run_id)
        self._show(self.inbox)
        for run in self._monitor.runs.values():
            if run.waiting and run_id in (None, run.id):
                self.run_shown.emit(run.id)

    def show_run(self, run: Run) -> None:
        if not (self.page and self.page.run.id == run.id):
            self._drop_page()
            self.page = RunPage(self._workspace, self._monitor, run)
            self.page.left.connect(self.go_back)
            self.page.inbox_requested.connect(self.show_inbox)
            self.page.setup_requested.connect(self._show_setup)
            self.page.chat_requested.connect(self.chat_requested)
        self._show(self.page)
        self.run_shown.emit(run.id)

    def show_result(self, run: Run) -> None:
        """That of a single task is its chat."""

        def open_chat(rows: list[Row]) -> None:
            if rows and rows[0].chat_id:
                self.chat_requested.emit(rows[0].chat_id, run.title)

        self.show_run(run)
        if not run.path and run.counts[RowState.DONE]:
            self._monitor.steer(lambda runs: runs.rows(run.id), open_chat, owner=self.page)

    def go_back(self) -> None:
        came_from = isinstance(self._pages.currentWidget(), Inbox) and self._monitor.runs.get(self._inbox_run or "")
        if came_from:
            self.show_run(came_from)
        else:
            self._show(self.list)

    def showEvent(self, event: QShowEvent) -> None:
        self._monitor.reload()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setDropAction(Qt.DropAction.CopyAction)  # after a move, a file manager may delete the original
        event.setAccepted(bool(local_paths(event.mimeData())))

    def dropEvent(self, event: QDropEvent) -> None:
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        self.take(local_paths(event.mimeData()))

    def take(self, paths: list[Path]) -> None:
        self.show_form()
        if len(paths) == 1:
            self.form.source.load(paths[0])
        else:
            self.form.source.show_problem("A run takes one file. For several documents, drop the folder that has them.")

    def _show(self, page: QWidget) -> None:
        if self._pages.indexOf(page) < 0:
            self._pages.addWidget(page)
        self._pages.setCurrentWidget(page)
        self.setFocusProxy(page)
        if self.isVisible():
            page.setFocus()

    def _show_setup(self, run: Run) -> None:
        self.form.show_run(run)
        self.show_form()
        self.form.prompt.setFocus()

    def _show_started(self, run: Run, ran_before: bool) -> None:
        self._monitor.adopt(run)
        self.show_run(run)
        if self.page and ran_before:
            self.page.banner.show_message(RAN_BEFORE, "plain", {"Run all anew": self._start_anew})

    def _start_anew(self) -> None:
        if not self.form.start(fresh=True):
            self.show_form()  # which says what is wrong

    def _leave_deleted(self) -> None:
        if self.page and self.page.run.id not in self._monitor.runs:
            if self._pages.currentWidget() is self.page:
                self._show(self.list)
            self._drop_page()

    def _drop_page(self) -> None:
        if self.page:
            self._pages.removeWidget(self.page)
            discard(self.page)
        self.page = None
