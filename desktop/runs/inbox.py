"""The calls that wait for the user. A decision reaches only calls that have a card on the page."""

from collections.abc import Collection, Sequence
from functools import partial

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QApplication, QCheckBox, QMenu

from desktop.menus import Command, fill_menu
from desktop.runs.cards import WaitingCard
from desktop.runs.decisions import Verdict, pass_on
from desktop.runs.monitor import Monitor
from desktop.runs.parts import back_button
from desktop.runs.wording import counted, row_name
from desktop.tool_panel.offered import offered_tools
from desktop.widgets import Button, Card, EmptyState, Label, Screen, choose, column, confirm, row
from desktop.widgets.flow import Flow
from desktop.widgets.layouts import discard, order_tabs
from desktop.widgets.text_box import GrowingEdit
from engine.runs import Waiting
from engine.runs.runs import Runs
from toolkits.registry import ToolRegistry

PAGE_CALLS = 25
EMPTY = "Nothing waits for you", "A call that needs your approval is kept here, while the other rows go on."

Key = tuple[str, str, bool, bool]


class Inbox(Screen):
    left = Signal()
    chat_requested = Signal(str, str)  # the chat's id, and which row it is

    def __init__(self, tools: ToolRegistry, monitor: Monitor) -> None:
        super().__init__("Inbox", "Each call runs exactly as you leave it here.")
        self._tools, self._monitor = tools, monitor
        self.cards: dict[Key, WaitingCard] = {}
        self._run_id: str | None = None
        self._is_reading = self._is_stale = False
        self.header.insertWidget(0, back_button(self.left.emit))
        self._list, self._more = column(spacing=10), Label(role="muted")
        self._empty = Card(EmptyState(*EMPTY), margins=32)
        self.body.addLayout(column(8, self._empty, self._list, self._more))
        self.all = QCheckBox()
        self.all.clicked.connect(self._tick_all)
        self._verdicts = {
            verdict: Button(
                "", "primary" if verdict is Verdict.APPROVE else "plain", partial(self._decide_all, verdict)
            )
            for verdict in (Verdict.APPROVE, Verdict.DENY, Verdict.HAPPENED, Verdict.REDO)
        }
        self._edit = Button("Edit")
        self._edit.setAccessibleName("Edit an argument of the selected calls")
        self._edit.setMenu(menu := QMenu(self._edit))
        menu.aboutToShow.connect(partial(self._list_arguments, menu))
        bar = row(self.all, 12, Flow(self._edit, *self._verdicts.values()))
        bar.setStretch(2, 1)
        self._foot = self.add_foot(bar)
        self.setFocusProxy(self.all)
        monitor.changed.connect(self._refresh)
        self._show_ticks()

    def show_run(self, run_id: str | None) -> None:
        """None for every run."""
        self._run_id = run_id
        self._drop([key for key, card in self.cards.items() if run_id not in (None, card.waiting.run_id)])
        self.banner.hide()
        self._refresh()

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _refresh(self) -> None:
        self._is_stale = True
        if self.isVisible() and not self._is_reading:
            self._is_reading, self._is_stale = True, False
            self._monitor.steer(partial(_read, self._run_id), self._show, self._fail_to_read, self)

    def _fail_to_read(self, reason: str) -> None:
        self._is_reading = False
        self.banner.show_message(reason)

    def _show(self, found: list[tuple[Waiting, str]]) -> None:
        """A card never moves up or down for a newcomer, since the pointer may be on its way to a button."""
        self._is_reading, runs = False, self._monitor.runs
        found = [(one, cells) for one, cells in found if one.run_id in runs and self._run_id in (None, one.run_id)]
        keys, is_whole = {_key(waiting) for waiting, _ in found}, len(found) < PAGE_CALLS
        self._drop(
            [
                key
                for key, card in self.cards.items()
                if key not in keys and card.isEnabled()
                if is_whole or not ((run := runs.get(card.waiting.run_id)) and run.waiting)
            ]
        )
        tools = offered_tools(self._tools)
        for waiting, cells in found:
            if _key(waiting) not in self.cards and len(self.cards) < PAGE_CALLS:
                origin = row_name(runs[waiting.run_id], waiting.number)
                self._add(WaitingCard(waiting, origin, cells, tools.get(waiting.call.name)))
        more = sum(run.waiting for run in runs.values() if self._run_id in (None, run.id)) - len(self.cards)
        self._more.setText("" if is_whole or more <= 0 else f"{more:,} more will follow as you decide on these.")
        self._show_ticks()
        if self._is_stale:
            self._refresh()

    def _add(self, card: WaitingCard) -> None:
        self.cards[_key(card.waiting)] = card
        self._list.addWidget(card)
        order_tabs(self)
        card.tick.toggled.connect(self._show_ticks)
        card.decided.connect(partial(self._decide, [card]))
        card.chat_requested.connect(partial(self.chat_requested.emit, card.waiting.chat_id, card.origin))

    def _drop(self, keys: Collection[Key]) -> None:
        for key in keys:
            if card := self.cards.pop(key, None):
                discard(card)

    def _ticked(self, unknown: bool) -> list[WaitingCard]:
        return [card for card in self.cards.values() if card.tick.isChecked() and card.waiting.is_unknown == unknown]

    def _tick_all(self, ticked: bool) -> None:
        for card in self.cards.values():
            card.tick.setChecked(ticked and card.isEnabled())

    def _show_ticks(self) -> None:
        self._empty.setHidden(bool(self.cards))
        self._foot.setVisible(bool(self.cards))
        self.all.setText(f"Select all {len(self.cards)}")
        self.all.setChecked(bool(self.cards) and all(card.tick.isChecked() for card in self.cards.values()))
        for verdict, button in self._verdicts.items():
            count = len(self._ticked(verdict.settles))
            button.setText(f"{verdict} ({count})")
            button.setEnabled(count > 0)
            button.setVisible(any(card.waiting.is_unknown == verdict.settles for card in self.cards.values()))
        self._edit.setEnabled(bool(self._ticked(unknown=False)))
        self._edit.setHidden(self._verdicts[Verdict.APPROVE].isHidden())

    def _list_arguments(self, menu: QMenu) -> None:
        names = dict.fromkeys(name for card in self._ticked(unknown=False) for name in card.form.fields)
        menu.clear()
        fill_menu(menu, [Command(f"{name.replace('&', '&&')}…", partial(self.edit_all, name)) for name in names])

    def edit_all(self, name: str) -> None:
        """The value goes into the cards, where the user sees it before approving."""
        cards = [card for card in self._ticked(unknown=False) if name in card.form.fields]
        field = GrowingEdit(max_lines=12)
        field.setAccessibleName(name)
        if choose(self, f"Set {name} in {counted(len(cards), 'call')}", field, ["Set"]):
            text = field.toPlainText()
            if refused := sum(not card.form.set_text(name, text) for card in cards if card in self.cards.values()):
                self._complain(f"“{text:.60}” is not among the choices for {name} in {counted(refused, 'call')}.")

    def _decide_all(self, verdict: Verdict) -> None:
        cards = self._ticked(verdict.settles)
        if verdict is Verdict.APPROVE and (repeats := sum(card.waiting.is_repeat for card in cards)):
            text = f"{repeats:,} of these would repeat a change that another run has made for the same row."
            if not confirm(self, "Make those changes again?", text, "Make them again", danger=True):
                for card in self._ticked(unknown=False):
                    card.tick.setChecked(not card.waiting.is_repeat)
                return
        self._decide([card for card in cards if card in self.cards.values()], verdict)

    def _decide(self, cards: Sequence[WaitingCard], verdict: Verdict) -> None:
        calls, edits = [card.waiting for card in cards], {}
        for card in () if verdict == Verdict.DENY else cards:
            if (arguments := card.arguments()) is None:
                self.scroll_area.ensureWidgetVisible(card)
                return
            edits[card.waiting.call.id] = arguments
        self.banner.hide()
        others = (card.tick for card in self.cards.values() if card.isEnabled() and card not in cards)
        next(others, self.all).setFocus()
        for card in cards:
            card.tick.setChecked(False)
            card.setEnabled(False)
        work = partial(pass_on, Verdict(verdict), calls, edits, self._tools)
        self._monitor.steer(work, partial(self._end, calls), partial(self._fail, calls), self)

    def _end(self, calls: Sequence[Waiting], count: int) -> None:
        if count < len(calls):
            self._complain(f"{counted(len(calls) - count, 'call')} had been decided or cancelled elsewhere meanwhile.")
        # Not at once, or the second half of a double click would land on the next call's button.
        QTimer.singleShot(QApplication.doubleClickInterval(), self, partial(self._clear_away, calls))

    def _fail(self, calls: Sequence[Waiting], reason: str) -> None:
        for card in filter(None, (self.cards.get(_key(call)) for call in calls)):
            card.setEnabled(True)
        self._complain(reason)
        self._refresh()

    def _clear_away(self, calls: Sequence[Waiting]) -> None:
        self._drop(list(map(_key, calls)))
        self._refresh()

    def _complain(self, text: str) -> None:
        self.banner.show_message(text, "warning")
        self.scroll_area.verticalScrollBar().setValue(0)


def _key(waiting: Waiting) -> Key:
    return waiting.run_id, waiting.call.id, waiting.is_unknown, waiting.is_repeat


def _read(run_id: str | None, runs: Runs) -> list[tuple[Waiting, str]]:
    """Each call with the start of its row's cells."""
    found = []
    for waiting in runs.inbox(run_id, PAGE_CALLS):
        cells = (text[:200] for row in runs.rows(waiting.run_id, waiting.index, 1) for text in row.cells.values())
        found.append((waiting, " · ".join(filter(None, cells))))
    return found
