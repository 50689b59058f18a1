"""One run: how far it is, what the user can do to it, and its rows."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFileDialog, QMenu

from desktop.menus import Command, fill_menu
from desktop.runs.monitor import Monitor
from desktop.runs.parts import RunProgress, back_button
from desktop.runs.table import RunTable
from desktop.runs.wording import counted, row_name
from desktop.widgets import Banner, Button, ElidedLabel, IconButton, Surface, column, confirm, row
from desktop.widgets.flow import Flow
from desktop.workspace import Workspace
from engine.assistants import GENERAL
from engine.models.locate import display_name
from engine.runs import Row, RowState, Run, RunState
from engine.runs.runs import Runs

FORMATS = {"csv": "CSV", "xlsx": "Excel", "jsonl": "JSONL"}


class RunPage(Surface):
    left = Signal()
    inbox_requested = Signal(str)  # the run's id
    setup_requested = Signal(object)  # the Run
    chat_requested = Signal(str, str)  # the chat's id, and which row it is

    def __init__(self, workspace: Workspace, monitor: Monitor, run: Run) -> None:
        super().__init__()
        self.setAccessibleName(f"Run: {run.title}")
        self._workspace, self._monitor, self.run = workspace, monitor, run
        self._reason = ""
        self.banner, self.progress, self.table = Banner(), RunProgress(), RunTable(monitor, run)
        self._start = Button("", "primary", partial(self._steer, Runs.start))
        self._decide = Button("", "primary", lambda: self.inbox_requested.emit(run.id))
        self._pause = Button("Pause", on_click=partial(self._steer, Runs.pause))
        self._retry = Button("", on_click=partial(self._steer, Runs.retry))
        self._revive = Button("Run the cancelled rows", on_click=partial(self._steer, _revive))
        self._setup = Button("Change the setup", on_click=lambda: self.setup_requested.emit(self.run))
        self._cancel = Button("Cancel…", on_click=self._ask_to_cancel)
        self._buttons = Flow(
            self._decide, self._start, self._pause, self._retry, self._revive, self._setup, self._cancel, self._export()
        )
        delete = IconButton("trash", "Delete this run", on_click=self._ask_to_delete)
        title = row(back_button(self.left.emit), ElidedLabel(run.title, "title"), delete)
        title.setStretch(1, 1)
        about = ElidedLabel(f"{run.job.assistant or GENERAL} · {display_name(run.job.model)}", "caption")
        top = column(title, row(about, margins=(37, 0, 0, 0)), spacing=2)
        layout = column(
            top, self.progress, self._buttons, self.banner, self.table, spacing=14, margins=(32, 28, 32, 20)
        )
        layout.setStretch(4, 1)
        self.setLayout(layout)
        self.setFocusProxy(self.table)
        self.table.row_chosen.connect(self._open_row)
        self.table.failed.connect(self.banner.show_message)
        monitor.changed.connect(self._follow)
        self._show()

    def export_to(self, path: Path) -> None:
        def done(_: None) -> None:
            unfinished = self.run.total - self.run.counts[RowState.DONE]
            note = f" The status column marks {counted(unfinished, 'row')} with no result." if unfinished else ""
            self.banner.show_message(f"Saved {path}.{note}", "accent")

        self.banner.show_message(f"Writing {path.name}…", "plain")
        self._monitor.steer(
            lambda _: self._workspace.export_run(self.run.id, path), done, self.banner.show_message, self
        )

    def showEvent(self, event: QShowEvent) -> None:
        self._follow()

    def _follow(self) -> None:
        if self.isVisible() and (run := self._monitor.runs.get(self.run.id)) and run is not self.run:
            self.run = run
            self.table.follow(run)
            self._show()

    def _show(self) -> None:
        run, failed = self.run, self.run.counts[RowState.FAILED]
        self.progress.show_run(run)
        rest = counted(run.counts[RowState.QUEUED], "row")
        self._start.setText(f"Start the other {rest}" if run.state is RunState.TRIED else "Resume")
        self._decide.setText(f"Decide on {counted(run.waiting, 'call')}")
        self._retry.setText(f"Retry {counted(failed, 'failed row')}")
        is_here = run.state is not RunState.ELSEWHERE
        for button, is_offered in {
            self._decide: run.waiting,
            self._start: run.state in (RunState.PAUSED, RunState.TRIED),
            self._pause: run.state in (RunState.RUNNING, RunState.ELSEWHERE),
            self._retry: failed and is_here,
            self._revive: run.state is RunState.CANCELLED,
            self._setup: run.path and is_here and run.state is not RunState.RUNNING,
            self._cancel: run.finished + run.counts[RowState.UNKNOWN] < run.total,
        }.items():
            button.setVisible(bool(is_offered))
        if run.reason != self._reason:
            self._reason = run.reason
            self.banner.show_message(run.reason)
            self.banner.setVisible(bool(run.reason))

    def _export(self) -> Button:
        button = Button("Export")
        menu = QMenu(button)
        fill_menu(menu, [Command(f"&{name}…", partial(self._ask_where, suffix)) for suffix, name in FORMATS.items()])
        button.setMenu(menu)
        return button

    def _ask_where(self, suffix: str) -> None:
        source = Path(self.run.path or Path.home() / "task")
        dialog = QFileDialog(self, "Export the results", str(source.parent), f"{FORMATS[suffix]} (*.{suffix})")
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix(suffix)
        dialog.selectFile(f"{source.stem}-results.{suffix}")
        if dialog.exec():
            self.export_to(Path(dialog.selectedFiles()[0]))
        dialog.deleteLater()

    def _ask_to_cancel(self) -> None:
        text = "Finished rows keep their results. Calls that wait for approval leave the inbox, and do not run."
        if confirm(self, "Cancel the rest of this run?", text, "Cancel the run", danger=True, cancel="Keep it"):
            self._steer(Runs.cancel)

    def _ask_to_delete(self) -> None:
        text = (
            "Its results are erased, and so are the chats of its rows, except those that you continued. "
            "A later run will not know which changes this one made."
        )
        if confirm(self, f"Delete {self.run.title}?", text, "Delete", danger=True):
            self._steer(Runs.delete)

    def _steer(self, action: Callable[[Runs, str], object]) -> None:
        self.banner.hide()
        self._reason = ""
        self.table.setFocus()  # the button is about to go
        self._monitor.steer(lambda runs: action(runs, self.run.id), None, self.banner.show_message, self)

    def _open_row(self, chosen: Row) -> None:
        if chosen.state is RowState.UNKNOWN:
            self.inbox_requested.emit(self.run.id)
        elif chosen.state in (RowState.QUEUED, RowState.RUNNING):
            self.banner.show_message(f"Row {chosen.number} opens as a chat once it has run.", "plain")
        elif not chosen.chat_id:
            self.banner.show_message(f"Row {chosen.number} has no chat. {chosen.error}", "plain")
        else:
            self.chat_requested.emit(chosen.chat_id, row_name(self.run, chosen.number))


def _revive(runs: Runs, run_id: str) -> None:
    runs.retry(run_id, cancelled=True)
