"""Pieces that the pages and dialogs of the Tools screen share."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QEvent, Qt, QTimer, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QDialog, QFileDialog, QLineEdit, QScrollArea, QVBoxLayout, QWidget

from desktop.widgets import STRETCH, Banner, Button, Label, column, row
from desktop.widgets.layouts import Item
from engine.errors import ChainringError
from engine.tools.effect import Effect

EFFECTS = {
    Effect.READS: "Says it only reads",
    Effect.NETWORK: "Says it uses the network",
    Effect.CHANGES: "Changes something",
    Effect.UNDECLARED: "May change something",
}


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def say(label: Label, text: str) -> None:
    """A label with nothing to say takes no room."""
    label.setText(text)
    label.setHidden(not text)


def attempt(banner: Banner, change: Callable[[], object]) -> bool:
    try:
        change()
    except ChainringError as error:
        banner.show_message(str(error))
        return False
    banner.hide()
    return True


def group(*items: Item, spacing: int = 8) -> QWidget:
    """A column that can be hidden as a whole."""
    widget = QWidget()
    widget.setLayout(column(*items, spacing=spacing))
    return widget


def section(title: str, *items: Item) -> QWidget:
    return group(10, Label(title, "heading"), *items)


def labelled(title: str, field: QWidget, hint: str = "") -> QVBoxLayout:
    field.setAccessibleName(title)
    field.setAccessibleDescription(hint)
    return column(Label(title), field, *([Label(hint, "caption", wrap=True)] if hint else []), spacing=4)


def choose_folder(parent: QWidget, title: str) -> Path | None:
    chosen = QFileDialog.getExistingDirectory(parent, title)
    return Path(chosen) if chosen else None


class Page(QScrollArea):
    """The right side of the Tools screen. Add content to `body`."""

    def __init__(self) -> None:
        super().__init__(widgetResizable=True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.banner, self.body = Banner(), column(spacing=10)
        content = QWidget()
        content.setLayout(column(self.banner, self.body, STRETCH, margins=(0, 2, 14, 20)))
        self.setWidget(content)


class FormDialog(QDialog):
    """Stays open, with what was typed, until `submit` accepts it."""

    def __init__(self, parent: QWidget, title: str, action: str) -> None:
        super().__init__(parent.window())
        self.setWindowTitle(title)
        self.setMinimumWidth(560)
        self.banner, self.body = Banner(), column(spacing=12)
        self.cancel_button = Button("Cancel", on_click=self.reject)
        self.submit_button = Button(action, "primary", lambda: attempt(self.banner, self.submit))
        buttons = row(STRETCH, self.cancel_button, self.submit_button)
        layout = column(Label(title, "heading", wrap=True), self.body, self.banner, buttons, spacing=14, margins=22)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.submit_button.setDefault(True)
        self.finished.connect(self.deleteLater)

    def event(self, event: QEvent) -> bool:
        handled = super().event(event)
        if event.type() == QEvent.Type.LayoutRequest and self.height() < self.heightForWidth(self.width()):
            self.fit()  # Qt makes too little room for an error or a field that grows
        return handled

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.fit()

    def fit(self) -> None:
        """Wrapped text has its true height only once it is laid out."""
        QTimer.singleShot(0, self, lambda: self.resize(self.width(), self.heightForWidth(self.width())))

    def submit(self) -> None:
        raise NotImplementedError


class EnvironmentField(QWidget):
    """Which Python runs a file."""

    edited = Signal(str)

    def __init__(self, python: str) -> None:
        super().__init__()
        self.path = QLineEdit(python, placeholderText="Automatic")
        hint = (
            "Automatic installs the packages that the file lists. Nothing is installed in an environment of your own."
        )
        self.setLayout(
            labelled("Python environment", group(row(self.path, Button("Choose…", on_click=self._browse))), hint)
        )
        self.path.setAccessibleName("Python environment")
        self.path.editingFinished.connect(lambda: self.edited.emit(self.path.text()))

    def _browse(self) -> None:
        if folder := choose_folder(self, "Choose an environment's folder"):
            self.path.setText(str(folder))
            self.edited.emit(str(folder))
