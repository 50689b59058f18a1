"""One turn: the user's message and the reply, drawn from its record or from the engine's events."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

from PySide6.QtWidgets import QTextEdit, QWidget

from desktop.transcript.approval_card import ApprovalCard
from desktop.transcript.folds import CallCard, Fold, ThinkingFold
from desktop.transcript.foot import GoodButton, TurnRequests, reply_foot
from desktop.transcript.markdown_view import MarkdownView, Prose
from desktop.transcript.marks import Finder, mark_matches
from desktop.transcript.message import UserMessage
from desktop.transcript.status_line import StatusLine
from desktop.transcript.wording import working_line
from desktop.widgets import Card, Label, clear, column
from desktop.widgets.layouts import discard
from engine import events
from engine.tools.tool import ChatTool
from engine.turn import Call, CallState, Turn, TurnState

Block = TypeVar("Block", bound=QWidget)


class TurnView(QWidget):
    def __init__(self, turn: Turn, requests: TurnRequests, find_tool: Callable[[str], ChatTool | None]) -> None:
        super().__init__()
        self.turn, self._requests, self._find_tool = turn, requests, find_tool
        self._blocks: list[QWidget] = []
        self._cards: dict[str, CallCard] = {}
        self._approvals: dict[str, ApprovalCard] = {}
        self._text: MarkdownView | None = None  # the open block of each kind, while a response streams
        self._thinking: ThinkingFold | None = None
        self._body, self._foot, self.status = column(spacing=6), column(spacing=10), StatusLine()
        self._notices = column(spacing=6)  # under the reply, both while it is written and afterwards
        self.message = UserMessage(turn)
        self.message.edit_begun.connect(requests.unfold)
        self.message.edit_cancelled.connect(requests.release_focus)
        self.message.edited.connect(self._rewrite)
        self.message.version_chosen.connect(requests.switch)
        self.setLayout(column(self.message, 8, self._body, self._notices, self.status, self._foot))
        self.status.hide()

    def show_turn(self, turn: Turn, *, running: bool = False, last: bool = False) -> None:
        """Draw the record. Blocks that are already right stay, with their selection, edits and open folds."""
        self.turn, self._text, self._thinking = turn, None, None
        old, self._blocks = self._blocks, []
        for step in turn.steps:
            if step.thinking.strip():
                self._add(_reused(old, ThinkingFold, step.thinking) or self._fold(ThinkingFold(step.thinking)))
            if step.text.strip():
                self._add(_reused(old, MarkdownView, step.text) or MarkdownView(step.text))
            for call in step.calls:
                self._show_call(
                    call, idle=not running, may_ask=last and not running and turn.state is TurnState.WAITING
                )
        clear(self._notices)
        for notice in turn.notices:
            self._notify(notice)
        for block in old:
            if block not in self._blocks:
                discard(block)
        self._cards = {key: card for key, card in self._cards.items() if card in self._blocks}
        self._approvals = {key: card for key, card in self._approvals.items() if card in self._blocks}
        clear(self._foot)
        self._say("Working…" if running else "")
        if not running:
            self._foot.addLayout(reply_foot(turn, self._requests, last))

    def show_marks(self, turn: Turn) -> None:
        self.turn = turn
        for button in self.findChildren(GoodButton):
            button.show_mark(turn.good)
        for call in turn.calls:
            if (card := self._cards.get(call.id)) and card.call != call:
                card.header.setFocus()  # the button that had it is about to go
                card.show_call(call, card.idle)

    def apply(self, event: events.Event) -> None:
        match event:
            case events.Working():
                self._say(working_line(event))
            case events.ResponseStarted():
                self._text, self._thinking = None, None
            case events.ThinkingDelta(text):
                self._thinking = self._thinking or self._add(self._fold(ThinkingFold()))
                self._thinking.add_text(text)
                self._say("Thinking…")
            case events.TextDelta(text) if self._text or text.strip():
                self._text = self._text or self._add(MarkdownView())
                self._text.add_text(text)
                self._say("")
            case events.ResponseEnded(text) if self._text:
                self._text.finish(text)
                self._text = None
            case events.CallProgressed(call, inner):
                self._show_call(call)
                self._say(working_line(inner) if isinstance(inner, events.Working) else "Working…")
            case events.CallProposed(call) | events.CallFinished(call):
                self._show_call(call)
                self._say("Working…")
            case events.Notice(text):
                self._notify(text)

    def mark(self, find: Finder | None, current: int | None = None) -> tuple[QTextEdit, int] | None:
        """Highlight the matches in the message and the reply. Returns the place of the current one."""
        parts = (part for block in self._blocks if isinstance(block, MarkdownView) for part in block.blocks)
        boxes = [self.message.text, *(part if isinstance(part, Prose) else part.text for part in parts)]
        return mark_matches(boxes, find, current)

    def _rewrite(self, message: str) -> None:
        self._requests.rewrite.emit(self.turn, message)

    def _correct(self, call_id: str) -> None:
        self._requests.correct.emit(self.turn.id, call_id)

    def _notify(self, notice: str) -> None:
        self._notices.addWidget(Label(notice, "warning", wrap=True, selectable=True))

    def _say(self, status: str) -> None:
        self.status.setText(status)
        self.status.setVisible(bool(status))

    def _add(self, block: Block) -> Block:
        if block not in self._blocks:
            if not isinstance(block, Card):  # cards stack closely; prose needs air around it
                block.setContentsMargins(0, 8 if self._blocks else 0, 0, 6)
            self._blocks.append(block)
            self._body.removeWidget(block)
            self._body.addWidget(block)
        return block

    def _fold(self, fold: Block) -> Block:
        assert isinstance(fold, Fold)
        fold.toggled.connect(self._requests.unfold)
        return fold

    def _show_call(self, call: Call, idle: bool = False, may_ask: bool = False) -> None:
        if may_ask and call.state is CallState.WAITING and not call.inner:
            self._ask(call)
            return
        if call.id not in self._cards:
            self._cards[call.id] = self._fold(CallCard(call, partial(self._correct, call.id), idle))
        elif (card := self._cards[call.id]).call != call or card.idle != idle:
            card.show_call(call, idle)
        self._add(self._cards[call.id])
        for inner in call.inner.tool_calls if may_ask and call.inner else ():
            if inner.state is CallState.WAITING:
                self._ask(inner)

    def _ask(self, call: Call) -> None:
        if call.id not in self._approvals:
            self._approvals[call.id] = ApprovalCard(call, self._find_tool(call.name))
            self._approvals[call.id].decided.connect(self._requests.decide)
        self._add(self._approvals[call.id])


def _reused(blocks: list[QWidget], kind: type[MarkdownView | ThinkingFold], source: str) -> QWidget | None:
    for block in blocks:
        if isinstance(block, kind) and block.source.strip() == source.strip():
            blocks.remove(block)
            if isinstance(block, MarkdownView):
                block.finish(source)
            return block
    return None
