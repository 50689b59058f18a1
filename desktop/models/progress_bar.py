"""The bar of a download or a check."""

from PySide6.QtWidgets import QProgressBar

from engine.models.progress import Progress


class ProgressBar(QProgressBar):
    def __init__(self, name: str) -> None:
        super().__init__(textVisible=False)
        self.setAccessibleName(name)

    def show_progress(self, progress: Progress) -> None:
        self.setRange(0, 1000 if progress.total else 0)  # sizes in bytes overflow Qt's integers
        self.setValue(1000 * progress.done // (progress.total or 1))
