"""Shows the exact prompt of each step of a reply."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QComboBox, QDialog, QPlainTextEdit, QWidget

from desktop.widgets import STRETCH, Button, CopyButton, Label, column, row, run_task
from desktop.widgets.text_box import wrapping_for


class SentDialog(QDialog):
    def __init__(self, parent: QWidget, read_prompts: Callable[[], list[str]]) -> None:
        super().__init__(parent)
        self.setWindowTitle("What was sent")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(parent.window().size().boundedTo(self.screen().availableSize()) * 0.8)
        self._prompts: list[str] = []
        self.steps, self.text = QComboBox(), QPlainTextEdit(readOnly=True)
        self._note = Label("Reading…", "caption", wrap=True)
        self.steps.setAccessibleName("Step")
        self.steps.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.steps.currentIndexChanged.connect(self._show_step)
        self.text.setAccessibleName("Prompt")
        self.text.setProperty("role", "code")
        copy = CopyButton(lambda: self._prompts[self.steps.currentIndex()] if self._prompts else "")
        foot = row(self._note, copy, Button("Close", on_click=self.reject))
        foot.setStretch(0, 1)
        heading = row(Label("What was sent", "heading"), STRETCH, self.steps)
        self.setLayout(column(heading, self.text, foot, spacing=12, margins=20))
        self.steps.hide()
        run_task(self, lambda stop, report: read_prompts(), self._take, self._note.setText)

    def _take(self, prompts: list[str]) -> None:
        self._prompts = prompts
        self._note.setText("Nothing reached the model for this reply.")
        self.steps.addItems([f"Step {number} of {len(prompts)}" for number in range(1, len(prompts) + 1)])
        self.steps.setVisible(len(prompts) > 1)

    def _show_step(self, index: int) -> None:
        self.text.clear()  # or the last step's text would be laid out in this one's mode
        self.text.setWordWrapMode(wrapping_for(self._prompts[index]))
        self.text.setPlainText(self._prompts[index])
        self.text.moveCursor(QTextCursor.MoveOperation.End)  # where a step differs from the one before
        self._note.setText(f"{len(self._prompts[index]):,} characters")
