"""The first page of the Runs screen: every run, the newest first."""

from functools import partial

from PySide6.QtCore import QDateTime, QLocale, Qt, Signal
from PySide6.QtGui import QMouseEvent, QShowEvent

from desktop.runs.monitor import Monitor
from desktop.runs.parts import RunProgress
from desktop.runs.wording import counted
from desktop.widgets import STRETCH, Button, Card, ElidedLabel, EmptyState, Label, Screen, column, row
from desktop.widgets.layouts import discard, order_tabs
from engine.runs import Run

PAGE_RUNS = 20
EMPTY = (
    "Set an assistant to work on a sheet",
    "Drop a CSV, Excel or JSONL file here, or a folder of documents. Say what to do with each row, such as "
    "“Is {name} eligible?”, and the answers fill new columns while you do something else.",
)


class RunCard(Card):
    def __init__(self, run: Run) -> None:
        self.open, self._progress = Button("Open"), RunProgress()
        self.open.setAccessibleName(f"Open: {run.title}")
        began = QLocale().toString(QDateTime.fromSecsSinceEpoch(int(run.created)), "d MMM, HH:mm")
        about = " ".join(run.job.prompt[:400].split()) if run.path else "Background task"
        words = column(ElidedLabel(run.title, "heading"), ElidedLabel(f"{began} · {about}", "caption"), spacing=2)
        top = row(words, 8, self.open)
        top.setStretch(0, 1)
        super().__init__(top, self._progress, margins=(16, 12, 12, 14))
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def show_run(self, run: Run) -> None:
        self._progress.show_run(run)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self.open.click()


class RunList(Screen):
    new_requested = Signal()
    inbox_requested = Signal()
    run_requested = Signal(object)

    def __init__(self, monitor: Monitor) -> None:
        super().__init__("Runs", "An assistant at work in the background, on every row of a sheet or on a single task.")
        self._monitor, self._limit = monitor, PAGE_RUNS
        self.cards: dict[str, RunCard] = {}
        self.header.addWidget(new := Button("New run", "primary", self.new_requested.emit))
        self._waiting = Label()
        notice = row(self._waiting, STRETCH, Button("Open the inbox", on_click=self.inbox_requested.emit))
        self._notice = Card(notice, tone="warning", margins=(16, 10, 12, 10))
        first = Button("Set up a run", on_click=self.new_requested.emit)
        self._empty = Card(EmptyState(*EMPTY, first, icon="sheet"), tone="drop", margins=48)
        self._list, self._older = column(spacing=10), Button("Show older runs", "link", self._show_older)
        self.body.addLayout(column(self._notice, self._empty, self._list, self._older, spacing=10))
        self.setFocusProxy(new)
        monitor.changed.connect(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        runs, waiting = self._monitor.runs, self._monitor.waiting
        newest = {run.id: run for run in sorted(runs.values(), key=lambda run: -run.created)[: self._limit]}
        for run_id in self.cards.keys() - newest.keys():
            self._list.removeWidget(card := self.cards.pop(run_id))
            discard(card)
        for place, run in enumerate(newest.values()):
            if run.id not in self.cards:
                self.cards[run.id] = card = RunCard(run)
                card.open.clicked.connect(partial(self._open, run.id))
                self._list.insertWidget(place, card)
                order_tabs(self)
            self.cards[run.id].show_run(run)
        self._waiting.setText(f"{counted(waiting, 'call')} {'waits' if waiting == 1 else 'wait'} for your decision.")
        self._notice.setVisible(bool(waiting))
        self._empty.setHidden(bool(runs))
        self._older.setVisible(len(runs) > self._limit)

    def _open(self, run_id: str, _checked: bool = False) -> None:
        self.run_requested.emit(self._monitor.runs[run_id])

    def _show_older(self) -> None:
        self._limit += PAGE_RUNS
        self._refresh()
