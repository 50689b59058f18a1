"""One part of a form."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from desktop.widgets.layouts import Item, column
from desktop.widgets.text import Label
from engine.errors import ChainringError


class Field(QWidget):
    """A title, a hint, the controls, and under them what is wrong with them."""

    def __init__(self, title: str, hint: str, *controls: Item) -> None:
        super().__init__()
        self.problem = Label(role="error", wrap=True, selectable=True)
        self.problem.setAccessibleName(f"Problem with: {title}")
        hints = [Label(hint, "caption", wrap=True)] if hint else []
        self.body = column(Label(title, "heading"), *hints, *controls, self.problem, spacing=6, margins=(0, 0, 0, 6))
        self.setLayout(self.body)
        self.problem.hide()

    def show_problem(self, text: str = "") -> None:
        self.problem.setText(text)
        self.problem.setAccessibleDescription(text)
        self.problem.setVisible(bool(text))

    def passes(self, check: Callable[[], object]) -> bool:
        """Show the ChainringError that `check` raises, or else no problem."""
        try:
            check()
        except ChainringError as error:
            self.show_problem(str(error))
            return False
        self.show_problem()
        return True
