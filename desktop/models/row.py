"""One model on the Models screen."""

from typing import TYPE_CHECKING

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QSizePolicy, QWidget

from desktop.models.progress_bar import ProgressBar
from desktop.widgets import STRETCH, Button, Card, ElidedLabel, IconButton, Label, column, plain_tooltip, row
from desktop.widgets.buttons import Kind
from desktop.widgets.text import Role
from engine.models.info import ListedModel
from engine.models.progress import Progress, format_size

if TYPE_CHECKING:
    from engine.check.record import CheckRecord

_MEMORY_WARNINGS = {
    "tight": "Needs about {} of memory, which is most of this computer's. Close other programs first.",
    "too large": "Needs about {} of memory, more than this computer has without a graphics card.",
}


class ModelRow(Card):
    use_requested = Signal()
    get_requested = Signal()
    check_requested = Signal()
    cancel_requested = Signal()
    remove_requested = Signal()

    def __init__(self, model: ListedModel, chosen: bool = False, recommended: bool = False) -> None:
        super().__init__(margins=(16, 12, 12, 12))
        self.model = model
        self.setAccessibleName(model.label)
        self.setToolTip(plain_tooltip(model.name if model.source == "file" else ""))
        heading = row(ElidedLabel(model.title, "heading"), Label(model.backend, "caption"), STRETCH)
        if chosen or recommended:
            heading.insertWidget(2, Label("In use" if chosen else "Recommended", "badge"))
        self.details = column(heading, spacing=3)
        self._describe()
        self._score = Label(role="caption", wrap=True)
        self._score.hide()
        self.details.addWidget(self._score)

        self.buttons = row(spacing=4)
        self._idle: list[QWidget] = []
        if model.usable and not chosen:
            self._add(Button("Use", "plain", self.use_requested.emit))
        if model.usable:
            self._check = Button("Check", "plain", self.check_requested.emit)
            self._check.setToolTip("Measure how this model uses tools, and adapt Chainring to it")
            self._add(self._check)
        if not model.installed and not model.problem:
            kind: Kind = "primary" if recommended else "plain"
            self._add(Button("Resume" if model.downloaded else "Get", kind, self.get_requested.emit))
        if (model.installed or model.downloaded) and model.source not in ("ollama store", "server"):
            self._add(IconButton("trash", "Remove", on_click=self.remove_requested.emit))
        self._cancel = Button("Cancel", on_click=self.cancel_requested.emit)
        self._cancel.setAccessibleName(f"Cancel {'checking' if model.usable else 'getting'} {model.label}")
        self.buttons.addWidget(self._cancel)

        self.bar, self.status = ProgressBar(f"Progress of {model.label}"), Label(role="caption", wrap=True)
        self.failure = Label(role="error", wrap=True, selectable=True)
        self.failure.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        top = row(self.details, self.buttons, spacing=16)
        top.setStretch(0, 1)
        self.body.addLayout(column(top, self.bar, self.status, self.failure, spacing=6))
        self.show_progress(None)

    def show_record(self, record: "CheckRecord") -> None:
        self._score.setText(f"Tool use: {record.score or 'not checked yet'}. {record.caveat}".strip())
        self._score.setVisible(True)
        begun = (record.odds or record.solved) and not record.finished
        self._check.setText("Resume check" if begun else "Check again" if record.score else "Check")
        self._check.setAccessibleName(f"{self._check.text()} {self.model.label}")

    def show_progress(self, progress: Progress | None, failure: str = "") -> None:
        """None once the work is over."""
        loses_focus = self.holds_focus() and self._cancel.isVisibleTo(self) != (progress is not None)
        for widget in self._idle:
            widget.setVisible(progress is None)
        for widget in (self.bar, self.status, self._cancel):
            widget.setVisible(progress is not None)
        self.failure.setText(failure)
        self.failure.setVisible(bool(failure))
        if loses_focus:
            self.take_focus()  # Qt would pass it to the next model's Get button
        if progress:
            self.bar.show_progress(progress)
            self.status.setText(str(progress))

    def holds_focus(self) -> bool:
        return any(button.hasFocus() for button in self.findChildren(Button))

    def take_focus(self) -> None:
        shown = (button for button in (self._cancel, *self._idle) if button.isVisibleTo(self))
        next(shown, self).setFocus()

    def _add(self, button: Button) -> None:
        button.setAccessibleName(f"{button.text() or button.accessibleName()} {self.model.label}")
        self._idle.append(button)
        self.buttons.addWidget(button)

    def _describe(self) -> None:
        model, fit = self.model, self.model.fit
        facts = [
            model.size_text,
            f"{format_size(model.downloaded)} done" if model.downloaded else "",
            f"fits in memory ({format_size(model.memory)})" if fit == "fits" else "",
            model.licence,
        ]
        lines: list[tuple[str, Role]] = [
            (model.summary, "muted"),
            (" · ".join(filter(None, facts)), "caption"),
            (model.problem or _MEMORY_WARNINGS.get(fit or "", "").format(format_size(model.memory)), "warning"),
        ]
        for text, role in lines:
            if text:
                label = Label(text, role, wrap=True)
                label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)  # for long paths
                self.details.addWidget(label)
