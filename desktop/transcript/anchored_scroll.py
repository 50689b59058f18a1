"""A scrolling column that follows its end, or else keeps still what the user is reading."""

from PySide6.QtCore import QCoreApplication, QEvent, QPoint, Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QScrollArea, QWidget
from shiboken6 import isValid

from desktop.widgets import STRETCH, IconButton, column
from desktop.widgets.frames import centered

LAYOUT_PASSES = 12


class AnchoredScroll(QScrollArea):
    moved = Signal()

    def __init__(self) -> None:
        super().__init__(widgetResizable=True)
        self.following = True
        self.items = column(spacing=26)
        self._anchor: tuple[QWidget, int] | None = None  # an item, and how far below its top the viewport starts
        self._restoring = False
        content = QWidget()
        content.setLayout(column(self.items, STRETCH, spacing=0))
        self.setWidget(centered(content, margins=(28, 22, 18, 20)))
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)  # or text would re-wrap as it appears
        self.to_end = IconButton("arrow-down", "Go to the end", "plain", self.follow, shape="round")
        self.to_end.setParent(self)
        self.to_end.hide()
        self.verticalScrollBar().valueChanged.connect(self._note_position)
        self.verticalScrollBar().rangeChanged.connect(self._restore_position)

    def follow(self) -> None:
        self.following = True
        self._restore_position()

    def turn_page(self, direction: int) -> None:
        bar = self.verticalScrollBar()
        bar.setValue(bar.value() + direction * bar.pageStep() * 9 // 10)

    def hold_position(self) -> None:
        """Stop following, so that what opens next grows downwards."""
        self.following = False
        self._drop_anchor()

    def place(self, item: QWidget, top: int) -> None:
        """Scroll the item's top to this height in the viewport, and keep it there while the layout settles."""
        self.following, self._anchor = False, (item, -top)
        self._restore_position()

    def finish_layout(self) -> None:
        """Qt lays out one level of nesting for each turn of the event loop, and would paint the stages between."""
        for _ in range(LAYOUT_PASSES):
            QCoreApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)

    def top_of(self, item: QWidget) -> int:
        """Relative to the viewport."""
        return item.mapTo(self.viewport(), QPoint()).y()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.to_end.move((self.width() - self.to_end.width()) // 2, self.height() - self.to_end.height() - 10)

    def _drop_anchor(self) -> None:
        self._anchor = None
        for index in range(self.items.count()):
            entry = self.items.itemAt(index)
            item = entry.widget() if entry else None
            if item and item.isVisible() and self.top_of(item) + item.height() > 0:
                self._anchor = item, -self.top_of(item)
                return

    def _note_position(self) -> None:
        if not self._restoring:
            self._drop_anchor()
            self._settle()

    def _restore_position(self) -> None:
        bar = self.verticalScrollBar()
        self._restoring = True
        if self.following:
            bar.setValue(bar.maximum())
        elif self._anchor and isValid(self._anchor[0]):
            bar.setValue(bar.value() + self.top_of(self._anchor[0]) + self._anchor[1])
        self._restoring = False
        self._settle()

    def _settle(self) -> None:
        bar = self.verticalScrollBar()
        self.following = bar.value() >= bar.maximum() - 2
        self.to_end.setVisible(not self.following)
        self.moved.emit()
