"""The line under the header that tells of a model's check."""

from PySide6.QtWidgets import QSizePolicy

from desktop.models.checks import Checks, short_name
from desktop.models.progress_bar import ProgressBar
from desktop.widgets import Button, Divider, IconButton, Label, Surface, column, row

PURPOSE = "Trying {} on practice tasks, so that it calls tools more reliably."


class CheckLine(Surface):
    def __init__(self, checks: Checks) -> None:
        super().__init__("panel")
        self._checks = checks
        self._text, self._status = Label(role="caption", wrap=True, selectable=True), Label(role="caption")
        self._text.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._bar = ProgressBar("Progress of the model's check")
        self._skip = Button("Skip", "link", checks.skip)
        self._skip.setToolTip("You can check this model later, under Models")
        self._dismiss = IconButton("close", "Dismiss", on_click=self.hide)
        progress = column(self._status, self._bar, spacing=3)
        line = row(self._text, progress, self._skip, self._dismiss, spacing=12, margins=(20, 6, 14, 6))
        line.setStretch(0, 1)
        self.setLayout(column(line, Divider(), spacing=0))
        self._tells_outcome = False
        checks.changed.connect(self._show_progress)
        checks.ended.connect(self._show_outcome)
        self.hide()

    def _show_progress(self) -> None:
        if (check := self._checks.current) and check.progress:
            self._status.setText(str(check.progress))
            self._bar.show_progress(check.progress)
            self._show(PURPOSE.format(short_name(check.model)), is_outcome=False)
        elif not self._tells_outcome:
            self.hide()

    def _show_outcome(self, outcome: str) -> None:
        if outcome:
            self._show(outcome, is_outcome=True)

    def _show(self, text: str, is_outcome: bool) -> None:
        self._tells_outcome = is_outcome
        self._text.setText(text)
        for widget in (self._status, self._bar, self._skip):
            widget.setHidden(is_outcome)
        self._dismiss.setVisible(is_outcome)
        self.show()
