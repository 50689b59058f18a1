"""The turns of the open chat. Only those near the viewport have widgets, however long the chat is."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import QPoint, QTimer, Signal
from PySide6.QtWidgets import QWidget

from desktop.transcript.anchored_scroll import AnchoredScroll
from desktop.transcript.foot import TurnRequests
from desktop.transcript.marks import Finder
from desktop.widgets import clear, column
from desktop.widgets.layouts import discard
from engine.events import Event
from engine.turn import Turn

if TYPE_CHECKING:
    from desktop.transcript.turn_view import TurnView
    from engine.tools.tool import ChatTool

PAGE_TURNS = 15
BUILT_SCREENS = 3  # on either side of the viewport
UNSEEN_HEIGHT = 240  # assumed for a turn that was never drawn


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

    def __init__(self, find_tool: Callable[[str], ChatTool | None], versions: Callable[[Turn], list[str]]) -> None:
        super().__init__()
        self.setAccessibleName("Transcript")
        self.requests = TurnRequests(self)
        self.requests.unfold.connect(self.hold_position)
        self.requests.edit.connect(self.edit)
        self._find_tool, self._versions = find_tool, versions
        self._finder: Finder | None = None
        self._fork_tops: dict[str | None, int] = {}  # by parent: where the turns last on show stood
        self._slots: list[_Slot] = []
        self._tidying = QTimer(self, singleShot=True, interval=60)
        self._tidying.timeout.connect(self._tidy)
        self.moved.connect(self._tidy_soon)

    @property
    def turns(self) -> list[Turn]:
        return [slot.turn for slot in self._slots]

    def show_turns(self, turns: list[Turn]) -> None:
        """Start over with the end of a chat."""
        self._fork_tops = {slot.turn.parent_id: self.top_of(slot) for slot in self._slots if slot.view}
        self._remove(0, len(self._slots))
        column_holder = self.items.parentWidget()
        assert column_holder
        column_holder.hide()  # or each slot, as it shows, has the whole column laid out again
        for number, turn in enumerate(turns):
            slot = self._insert(number, turn)
            if number < len(turns) - PAGE_TURNS:
                slot.setMinimumHeight(UNSEEN_HEIGHT)
            else:
                self._draw(slot, last=turn is turns[-1])
        column_holder.show()
        self.follow()
        self.finish_layout()

    def highlight(self, finder: Finder | None) -> None:
        if finder or self._finder:
            self._finder = finder
            self._mark_all()

    def reveal(self, turn_id: str, match: int | None = None) -> bool:
        """Scroll to a turn, or to one of its highlighted matches. False if the turn is not here."""
        if not (slot := self._built(turn_id)) or not slot.view:
            return False
        self._mark_all()
        height = self.viewport().height()
        if match is not None and (found := slot.view.mark(self._finder, match)):
            top = height // 3 - found[0].mapTo(slot, QPoint(0, found[1])).y()
        else:
            top = self._fork_tops.get(slot.turn.parent_id, -1)  # another version takes the place of the last
            top = top if 0 <= top < height - 60 else 20
        self.place(slot, top)
        self._tidy()
        self.place(slot, top)
        return True

    def edit(self, turn_id: str) -> None:
        if (slot := self._built(turn_id)) and slot.view:
            slot.view.message.begin_editing()
            self.finish_layout()
            self.ensureWidgetVisible(slot.view.message)

    def take_edits(self) -> list[str]:
        return [text for slot in self._slots if slot.view and (text := slot.view.message.take_edit())]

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

    def show_marks(self, turn: Turn) -> None:
        """Take the turn's mark and corrections. Nothing else is drawn again, so the focus stays."""
        for slot in self._slots:
            if slot.turn.id == turn.id:
                slot.turn = turn
                if slot.view:
                    slot.view.show_marks(turn)

    def apply(self, event: Event) -> None:
        if self._slots and (view := self._slots[-1].view):
            view.apply(event)

    def _built(self, turn_id: str) -> _Slot | None:
        slot = next((slot for slot in self._slots if slot.turn.id == turn_id), None)
        if slot and not slot.view:
            self._draw(slot)
            self.finish_layout()
        return slot

    def _mark_all(self) -> None:
        for slot in self._slots:
            if slot.view:
                slot.view.mark(self._finder)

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
        from desktop.transcript.turn_view import TurnView  # not needed for the first paint

        view = slot.view or TurnView(slot.turn, self.requests, self._find_tool)
        view.show_turn(slot.turn, running=running, last=last)
        if not slot.view:
            view.message.show_versions(self._versions(slot.turn))
            slot.fill(view)
        if self._finder:
            view.mark(self._finder)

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
            elif slot.view and not near and not slot.view.message.editor:
                slot.empty()
        while self.following and len(self._slots) > PAGE_TURNS and not self._slots[0].view:
            self._remove(0, 1)
        self.finish_layout()
        first = self._slots[0]
        if first.turn.parent_id and self.top_of(first) > -self.viewport().height():
            self.earlier_needed.emit(first.turn.parent_id)
