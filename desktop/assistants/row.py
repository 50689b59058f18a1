"""One assistant in the list."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from PySide6.QtCore import Signal

from desktop.assistants.needs import Need, listed, needs_of
from desktop.widgets import STRETCH, Button, Card, ElidedLabel, Label, clear, column, row
from engine.assistants import Assistant
from toolkits.views import ToolkitView


class AssistantRow(Card):
    chat_requested = Signal(str)
    edit_requested = Signal(str)
    switch_on_requested = Signal(str)  # a toolkit's key
    toolkit_requested = Signal(str)

    def __init__(self, assistant: Assistant, actions: Mapping[str, Callable[[], object]]) -> None:
        super().__init__(margins=(16, 12, 12, 10), spacing=4)
        self._assistant, name = assistant, assistant.name
        self.needs: list[Need] = []
        self._needs = column(spacing=0)
        self.buttons = {title: Button(title, "quiet", action) for title, action in actions.items()}
        edit = Button("Edit", on_click=partial(self.edit_requested.emit, name))
        chat = Button("Chat", on_click=partial(self.chat_requested.emit, name))
        words = column(ElidedLabel(name, "heading"), spacing=2)
        if assistant.description:
            words.addWidget(Label(assistant.description[:300], "muted", wrap=True))
        top, bottom = row(words, 8, edit, chat), row(ElidedLabel(_equipment(assistant), "caption"), spacing=0)
        for button in self.buttons.values():
            bottom.addWidget(button)
        for line in (top, self._needs, bottom):
            self.body.addLayout(line)
        top.setStretch(0, 1)
        bottom.setStretch(0, 1)
        self.buttons |= {"Edit": edit, "Chat": chat}
        for title, button in self.buttons.items():
            button.setAccessibleName(f"{title.rstrip('…')}: {name}")

    def show_needs(self, toolkits: Sequence[ToolkitView]) -> None:
        needs = needs_of(self._assistant, toolkits)
        if needs == self.needs:
            return
        self.needs = needs
        clear(self._needs)
        for need in needs:
            if need.toolkit_off:
                self._offer(need, "Switch on", partial(self.switch_on_requested.emit, need.toolkit_off))
            elif need.toolkit_page:
                self._offer(need, "Open", partial(self.toolkit_requested.emit, need.toolkit_page))
            else:
                self._needs.addLayout(row(Label(str(need), "warning", wrap=True), margins=(0, 3, 0, 3)))

    def _offer(self, need: Need, title: str, mend: Callable[[], object]) -> None:
        link = Button(title, "link", mend)
        link.setAccessibleDescription(need.problem)
        self._needs.addLayout(row(ElidedLabel(need.problem, "warning"), link, STRETCH, spacing=4))


def _equipment(assistant: Assistant) -> str:
    tools = listed([*(assistant.toolkits or ()), *(assistant.tools or ())]) or "No tools"
    parts = ["Every tool that is on" if assistant.uses_all_tools else tools, assistant.model]
    parts += [f"Can ask {listed(assistant.assistants)}"] if assistant.assistants else []
    return "  ·  ".join(filter(None, parts))
