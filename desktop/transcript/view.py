"""The turns of the open chat. Only those near the viewport have widgets, however long the chat is."""

from collections.abc import Callable

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QWidget

from desktop.transcript.anchored_scroll import AnchoredScroll
from desktop.transcript.turn_view import TurnRequests, TurnView
from desktop.widgets import clear, column
from desktop.widgets.layouts import discard
from engine.events import Event
from engine.tools.tool import ChatTool
from engine.turn import Turn

PAGE_TURNS = 15
BUILT_SCREENS = 3  # on either side of the viewport


class _Slot(QWidget):
    """A turn's place in the column. Emptied, it keeps its height, so nothing moves."""

    def __init__(self, turn: Turn) -> None:
        super().__init__()
        self.turn = turn
        self.view: TurnView | None = None
        self._layout = column()
        self.setLayout(self._layout)

    def fill(self, view: TurnView) -> None:
        self.view = view
        self._layout.addWidget(view)
        view.show()
        self.setMinimumHeight(0)

    def empty(self) -> None:
        self.setMinimumHeight(self.height())
        self.view = None
        clear(self._layout)


class Transcript(AnchoredScroll):
    earlier_needed = Signal(str)  # the id of the turn before the first one here

    def __init__(self, find_tool: Callable[[str], ChatTool | None]) -> None:
        super().__init__()
        self.setAccessibleName("Transcript")
        self.requests = TurnRequests(self)
        self.requests.unfold.connect(self.hold_position)
        self._find_tool = find_tool
        self._slots: list[_Slot] = []
        self._tidying = QTimer(self, singleShot=True, interval=60)
        self._tidying.timeout.connect(self._tidy)
        self.moved.connect(self._tidy_soon)

    @property
    def turns(self) -> list[Turn]:
        return [slot.turn for slot in self._slots]

    def show_turns(self, turns: list[Turn]) -> None:
        """Start over with the end of a chat."""
        self._remove(0, len(self._slots))
        for turn in turns:
            self._draw(self._insert(len(self._slots), turn), last=turn is turns[-1])
        self.follow()
        self.finish_layout()

    def show_earlier(self, turns: list[Turn]) -> None:
        if self._slots and turns and turns[-1].id == self._slots[0].turn.parent_id:
            for turn in reversed(turns):
                self._draw(self._insert(0, turn))
            self.finish_layout()

    def show_tail(self, tail: list[Turn], running: bool) -> None:
        """Bring the last turns up to date. They take the place of whatever followed their parent."""
        ids = [slot.turn.id for slot in self._slots]
        index = ids.index(tail[0].parent_id) + 1 if tail[0].parent_id in ids else 0
        for position, turn in enumerate(tail, index):
            if position >= len(self._slots) or self._slots[position].turn.id != turn.id:
                self._remove(position, len(self._slots))
                self._insert(position, turn)
            self._slots[position].turn = turn
            self._draw(self._slots[position], last=turn is tail[-1], running=running and turn is tail[-1])
        self._remove(index + len(tail), len(self._slots))
        self.finish_layout()

    def apply(self, event: Event) -> None:
        if self._slots and (view := self._slots[-1].view):
            view.apply(event)

    def _insert(self, index: int, turn: Turn) -> _Slot:
        slot = _Slot(turn)
        self._slots.insert(index, slot)
        self.items.insertWidget(index, slot)
        slot.show()
        return slot

    def _remove(self, start: int, end: int) -> None:
        for slot in self._slots[start:end]:
            self.items.removeWidget(slot)
            discard(slot)
        del self._slots[start:end]

    def _draw(self, slot: _Slot, last: bool = False, running: bool = False) -> None:
        view = slot.view or TurnView(slot.turn, self.requests, self._find_tool)
        view.show_turn(slot.turn, running=running, last=last)
        if not slot.view:
            slot.fill(view)

    def _tidy_soon(self) -> None:
        if not self._tidying.isActive():
            self._tidying.start()

    def _tidy(self) -> None:
        if not self._slots or not self.isVisible():
            return
        self.finish_layout()
        reach = self.viewport().height() * BUILT_SCREENS
        for slot in self._slots[:-1]:
            near = -reach - slot.height() < self.top_of(slot) < reach
            if near and not slot.view:
                self._draw(slot)
            elif slot.view and not near:
                slot.empty()
        while self.following and len(self._slots) > PAGE_TURNS and not self._slots[0].view:
            self._remove(0, 1)
        self.finish_layout()
        first = self._slots[0]
        if first.turn.parent_id and self.top_of(first) > -self.viewport().height():
            self.earlier_needed.emit(first.turn.parent_id)
