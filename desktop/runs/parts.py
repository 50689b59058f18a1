"""What the pages of the Runs screen have in common."""

from collections.abc import Callable

from PySide6.QtWidgets import QProgressBar, QWidget

from desktop.runs.wording import progress_line, run_mark
from desktop.widgets import ElidedLabel, Glyph, IconButton, column, row
from engine.runs import Run


def back_button(go_back: Callable[[], object]) -> IconButton:
    return IconButton("chevron-left", "Back", on_click=go_back)


class RunProgress(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._mark, self._line, self._bar = Glyph("clock", size=14), ElidedLabel(role="aside"), QProgressBar()
        self._bar.setTextVisible(False)
        self._bar.setAccessibleName("Rows finished")
        line = row(self._mark, self._line, spacing=7)
        line.setStretch(1, 1)
        self.setLayout(column(line, self._bar))

    def show_run(self, run: Run) -> None:
        mark = run_mark(run)
        self._mark.set_icon(mark.icon, mark.color)
        self._line.setText(progress_line(run))
        self._bar.setRange(0, run.total)
        self._bar.setValue(run.finished)
        self._bar.setVisible(bool(run.path) and run.finished < run.total)
