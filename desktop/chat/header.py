"""The bar above the chat."""

from desktop.models.picker import ModelPicker
from desktop.widgets import STRETCH, Divider, IconButton, Surface, column, row


class Header(Surface):
    def __init__(self) -> None:
        super().__init__()
        self.picker = ModelPicker()
        self.sidebar_button = IconButton("panel-left", "Show or hide the chats")
        self.tools_button = IconButton("panel-right", "Show or hide the tools")
        self.controls = row(self.sidebar_button, self.picker, STRETCH, self.tools_button, margins=(14, 11, 14, 11))
        self.setLayout(column(self.controls, Divider(), spacing=0))
