"""One turn: the user's message and the reply, drawn from its record or from the engine's events."""

from collections.abc import Callable
from typing import TypeVar

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from desktop.transcript.approval_card import ApprovalCard
from desktop.transcript.folds import CallCard, Fold, ThinkingFold
from desktop.transcript.markdown_view import MarkdownView
from desktop.transcript.message import StatusLine, UserMessage
from desktop.transcript.wording import reply_summary, working_line
from desktop.widgets import STRETCH, Button, Card, CopyButton, Label, clear, column, plain_tooltip, row
from desktop.widgets.layouts import discard
from desktop.widgets.text_box import TextBlock, cut_for_display
from engine import events
from engine.tools.tool import ChatTool
from engine.turn import Call, CallState, Turn, TurnState

Block = TypeVar("Block", bound=QWidget)


class TurnRequests(QObject):
    """What the user asks for on any turn of a transcript."""

    regenerate = Signal(object)  # the Turn
    edit = Signal(object)  # the Turn
    resume = Signal()
    decide = Signal(object, bool, object, bool)  # as ApprovalCard.decided
    unfold = Signal()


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
        self.setLayout(column(UserMessage(turn.message), 12, self._body, self.status, self._foot))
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
                self._show_call(call, may_ask=last and not running and turn.state is TurnState.WAITING)
        for notice in turn.notices:
            self._add(Label(notice, "warning", wrap=True, selectable=True))
        for block in old:
            if block not in self._blocks:
                discard(block)
        self._cards = {key: card for key, card in self._cards.items() if card in self._blocks}
        self._approvals = {key: card for key, card in self._approvals.items() if card in self._blocks}
        clear(self._foot)
        self._say("Working…" if running else "")
        if not running:
            self._show_foot(last)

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
            case events.CallProposed(call) | events.CallFinished(call):
                self._show_call(call)
                self._say("Working…")
            case events.Notice(text):
                self._add(Label(text, "warning", wrap=True, selectable=True))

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

    def _show_call(self, call: Call, may_ask: bool = False) -> None:
        if may_ask and call.state is CallState.WAITING:
            if call.id not in self._approvals:
                self._approvals[call.id] = ApprovalCard(call, self._find_tool(call.name))
                self._approvals[call.id].decided.connect(self._requests.decide)
            self._add(self._approvals[call.id])
            return
        if call.id not in self._cards:
            self._cards[call.id] = self._fold(CallCard(call))
        elif self._cards[call.id].call != call:
            self._cards[call.id].show_call(call)
        self._add(self._cards[call.id])

    def _show_foot(self, last: bool) -> None:
        turn, requests = self.turn, self._requests
        if turn.state is TurnState.FAILED:
            card = Card(TextBlock(cut_for_display(turn.error), "body"), tone="error", spacing=12)
            if last:
                edit = Button("Edit message", on_click=lambda: requests.edit.emit(turn))
                card.body.addLayout(row(Button("Retry", "primary", requests.resume.emit), edit, STRETCH))
            self._foot.addWidget(card)
        elif turn.state is TurnState.RUNNING and last:
            note = Label("This reply was interrupted. Its finished steps are kept.", wrap=True)
            line = row(note, Button("Continue", "primary", requests.resume.emit))
            line.setStretch(0, 1)
            self._foot.addWidget(Card(line, tone="warning"))
        summary = reply_summary(turn)
        facts = Label(summary[0].upper() + summary[1:], "caption", wrap=True)
        facts.setToolTip(plain_tooltip(f"Model: {turn.model}\nOffered: {', '.join(turn.offered) or 'no tools'}"))
        line = row(facts, spacing=0)
        line.setStretch(0, 1)
        if turn.answer:
            line.addWidget(CopyButton(lambda: turn.answer))
        line.addWidget(Button("Regenerate", "quiet", lambda: requests.regenerate.emit(turn)))
        self._foot.addLayout(line)


def _reused(blocks: list[QWidget], kind: type[MarkdownView | ThinkingFold], source: str) -> QWidget | None:
    for block in blocks:
        if isinstance(block, kind) and block.source.strip() == source.strip():
            blocks.remove(block)
            if isinstance(block, MarkdownView):
                block.finish(source)
            return block
    return None
