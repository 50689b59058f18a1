"""Containers: surfaces, cards, banners, empty states and whole screens."""

from collections.abc import Callable
from typing import Literal

from PySide6.QtCore import QCoreApplication, QEvent, Qt, QTimer
from PySide6.QtWidgets import QFrame, QLayout, QScrollArea, QSizePolicy, QWidget

from desktop.widgets.buttons import Button, IconButton
from desktop.widgets.layouts import STRETCH, Item, Margins, clear, column, row
from desktop.widgets.text import Glyph, Label

Tone = Literal["plain", "accent", "warning", "error", "input", "raised", "drop"]
READING_WIDTH = 760


class Surface(QFrame):
    def __init__(self, surface: Literal["page", "panel", "line"] = "page") -> None:
        super().__init__()
        self.setProperty("surface", surface)


class Divider(Surface):
    def __init__(self) -> None:
        super().__init__("line")
        self.setFixedHeight(1)


class Card(QFrame):
    """A rounded box. Its items stand in the column `body`."""

    def __init__(self, *items: Item, tone: Tone = "plain", margins: Margins = 16, spacing: int = 8) -> None:
        super().__init__()
        self.setProperty("tone", tone)
        self.body = column(*items, margins=margins, spacing=spacing)
        self.setLayout(self.body)

    def set_tone(self, tone: Tone) -> None:
        self.setProperty("tone", tone)
        self.style().polish(self)


class Banner(Card):
    """A message with its ways forward. Hidden until it has something to say."""

    def __init__(self) -> None:
        super().__init__(tone="error", margins=(14, 8, 8, 8))
        self.label = Label(wrap=True, selectable=True)
        self.label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._actions = row()
        line = row(self.label, self._actions, IconButton("close", "Dismiss", on_click=self.hide))
        line.setStretch(0, 1)
        self.body.addLayout(line)
        self.hide()

    def show_message(
        self, text: str, tone: Tone = "error", actions: dict[str, Callable[[], object]] | None = None
    ) -> None:
        self.label.setText(text)
        self.set_tone(tone)
        clear(self._actions)
        for title, action in (actions or {}).items():
            button = Button(title, "link", self.hide)
            button.clicked.connect(lambda _checked=False, action=action: action())
            self._actions.addWidget(button)
        self.show()
        reveal(self)

    def withdraw(self, text: str) -> None:
        """Hide a message that is no longer true, and leave any other."""
        if self.label.text() == text:
            self.hide()


def reveal(widget: QWidget) -> None:
    """Scroll to it, once the page around it has been laid out."""

    def scroll() -> None:
        area = widget.parentWidget()
        while area and not isinstance(area, QScrollArea):
            area = area.parentWidget()
        if isinstance(area, QScrollArea) and widget.isVisible():
            QCoreApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
            area.ensureWidgetVisible(widget, 0, 24)

    QTimer.singleShot(0, widget, scroll)


class EmptyState(QWidget):
    """What a view says while it has nothing to list."""

    def __init__(self, title: str, hint: str = "", *actions: QWidget, icon: str = "") -> None:
        super().__init__()
        self.title, self.hint = Label(title, "title" if icon else "heading", wrap=True), Label(hint, "muted", wrap=True)
        for label in (self.title, self.hint):
            label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        layout = column(STRETCH, self.title, self.hint, 8, row(STRETCH, *actions, STRETCH), STRETCH, margins=16)
        if icon:
            layout.insertLayout(1, row(STRETCH, Glyph(icon, "accent", 48), STRETCH, margins=(0, 0, 0, 8)))
        self.setLayout(layout)


def centered(content: QWidget, margins: Margins = 0) -> QWidget:
    """Holds `content` in the middle, no wider than is comfortable to read."""
    content.setMaximumWidth(READING_WIDTH)
    holder, layout = QWidget(), row(STRETCH, content, STRETCH, spacing=0, margins=margins)
    layout.setStretch(1, 1000)
    holder.setLayout(layout)
    return holder


class Screen(Surface):
    """A scrolling page under a title. Add content to `body`, and buttons beside the title to `header`."""

    def __init__(self, title: str, subtitle: str = "") -> None:
        super().__init__()
        self.setAccessibleName(title)
        self.title, self.subtitle = Label(title, "title"), Label(subtitle, "muted", wrap=True)
        self.header = row(self.title, STRETCH)
        self.banner = Banner()
        self.body = column(spacing=12)
        content = QWidget()
        content.setLayout(column(self.header, self.subtitle, 4, self.banner, self.body, STRETCH))
        self.subtitle.setVisible(bool(subtitle))
        self.scroll_area = QScrollArea(widgetResizable=True)
        self.scroll_area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.scroll_area.setWidget(centered(content, margins=(32, 28, 32, 28)))
        self._frame = column(self.scroll_area, spacing=0)
        self.setLayout(self._frame)

    def add_foot(self, controls: QLayout) -> QWidget:
        """A bar that stays in reach, however long the page grows."""
        foot, holder = QWidget(), QWidget()
        holder.setLayout(controls)
        foot.setLayout(column(Divider(), centered(holder, margins=(32, 12, 32, 12)), spacing=0))
        self._frame.addWidget(foot)
        return foot
