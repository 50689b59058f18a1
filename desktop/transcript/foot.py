"""What stands under a reply that has ended: what went wrong, how it was made, and what to do with it."""

from PySide6.QtCore import QEvent, QObject, Signal
from PySide6.QtWidgets import QBoxLayout, QVBoxLayout, QWidget

from desktop.theme import theme
from desktop.transcript.wording import attachment_line, reply_summary
from desktop.widgets import STRETCH, Button, Card, CopyButton, Label, column, plain_tooltip, row
from desktop.widgets.flow import Flow
from desktop.widgets.layouts import Item
from desktop.widgets.text_box import TextBlock, cut_for_display
from engine.turn import Turn, TurnState

NARROWEST_FACTS = 220


class TurnRequests(QObject):
    """What the user asks for on any turn of a transcript."""

    regenerate = Signal(object)  # the Turn
    edit = Signal(str)  # the turn's id
    rewrite = Signal(object, str)  # the Turn, and the message to send in its place
    switch = Signal(str)  # to the version with this id
    show_sent = Signal(object)  # the Turn
    toggle_good = Signal(str)  # the turn's id
    correct = Signal(str, str)  # the ids of the turn and of its call
    resume = Signal()
    decide = Signal(object, bool, object, bool)  # as ApprovalCard.decided
    unfold = Signal()
    release_focus = Signal()


class GoodButton(Button):
    def __init__(self, turn: Turn, requests: TurnRequests) -> None:
        super().__init__("", "quiet", lambda: requests.toggle_good.emit(turn.id))
        self.setToolTip(plain_tooltip("Good replies go into the data that `chainring tune data` writes."))
        self.show_mark(turn.good)

    def show_mark(self, good: bool) -> None:
        self.setText("✓ Good" if good else "Good")
        self.setAccessibleName("Unmark this good reply" if good else "Mark as a good reply")


class _FactsAndButtons(QWidget):
    """Side by side, or one above the other where the facts would be squeezed."""

    def __init__(self, facts: Label, buttons: list[Button]) -> None:
        super().__init__()
        self._buttons = Flow(*buttons, spacing=0)
        self._box = row(facts, self._buttons, spacing=0)
        self._box.setStretch(0, 1)
        self.setLayout(self._box)

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.LayoutRequest):
            fits = self.width() - self._buttons.sizeHint().width() >= theme.scaled(NARROWEST_FACTS)
            self._box.setDirection(QBoxLayout.Direction.LeftToRight if fits else QBoxLayout.Direction.TopToBottom)
        return super().event(event)


def reply_foot(turn: Turn, requests: TurnRequests, last: bool) -> QVBoxLayout:
    summary = reply_summary(turn)
    facts = Label(summary[0].upper() + summary[1:], "caption", wrap=True)
    answerer = f"Assistant: {turn.assistant}\n" if turn.assistant else ""
    facts.setToolTip(plain_tooltip(f"{answerer}Model: {turn.model}\nOffered: {', '.join(turn.offered) or 'no tools'}"))
    buttons: list[Button] = []
    if turn.answer:
        buttons.append(CopyButton(lambda: turn.answer))
    if turn.state is TurnState.DONE:
        buttons.append(GoodButton(turn, requests))
    buttons.append(Button("Regenerate", "quiet", lambda: requests.regenerate.emit(turn)))
    if turn.steps:
        buttons.append(Button("What was sent", "quiet", lambda: requests.show_sent.emit(turn)))
    files = (
        Label(attachment_line(file), "warning" if file.characters_read < len(file.text) else "caption", wrap=True)
        for file in (turn.attachments if turn.steps else ())
    )
    return column(*_trouble(turn, requests, last), *files, _FactsAndButtons(facts, buttons), spacing=4)


def _trouble(turn: Turn, requests: TurnRequests, last: bool) -> list[Item]:
    if turn.state is TurnState.FAILED:
        card = Card(TextBlock(cut_for_display(turn.error), "body"), tone="error", spacing=12)
        if last:
            edit = Button("Edit message", on_click=lambda: requests.edit.emit(turn.id))
            card.body.addLayout(row(Button("Retry", "primary", requests.resume.emit), edit, STRETCH))
        return [card, 6]
    if turn.state is TurnState.RUNNING and last:
        note = Label("This reply was interrupted. Its finished steps are kept.", wrap=True)
        line = row(note, Button("Continue", "primary", requests.resume.emit))
        line.setStretch(0, 1)
        return [Card(line, tone="warning"), 6]
    return []
