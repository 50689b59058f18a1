"""The part of the form that chooses the assistant, and says what it lacks."""

from collections.abc import Callable

from PySide6.QtGui import QShowEvent

from desktop.assistants.needs import Need, needs_of
from desktop.settings.fields import Choice
from desktop.widgets import STRETCH, Button, Label, row
from desktop.widgets.field import Field
from desktop.workspace import Workspace
from engine.assistants import GENERAL
from engine.errors import ChainringError
from engine.turn import Attachment


class AssistantField(Field):
    def __init__(self, workspace: Workspace, above: Callable[[], str]) -> None:
        """`above` names the one in the window's header. A new choice there is taken over."""
        self._workspace, self._above, self._last_above = workspace, above, above()
        self.tools: tuple[str, ...] = ()  # of a job from the command line
        self.files: tuple[Attachment, ...] = ()  # likewise
        self.choice, self._about = Choice({}), Label(role="caption", wrap=True)
        self.choice.setAccessibleName("Assistant")
        super().__init__("Assistant", "", self.choice, self._about)
        self._switch_on = Button("Switch on", "link", lambda: self.passes(self._switch_toolkits_on))
        self.body.addLayout(row(self._switch_on, STRETCH))
        self.setFocusProxy(self.choice)
        self.choice.edited.connect(lambda _: self.is_ready())
        self.choose(self._last_above)

    @property
    def name(self) -> str:
        """Empty for the general assistant."""
        return str(self.choice.currentData() or "")

    def choose(self, name: str) -> None:
        self._last_above = self._above()
        self.choice.clear()
        self.passes(self._list)
        self.choice.setCurrentIndex(max(self.choice.findData(name), 0))

    def is_ready(self) -> bool:
        """If not, it says why."""
        return self.passes(self._check)

    def showEvent(self, event: QShowEvent) -> None:
        self.choose(self.name if self._above() == self._last_above else self._above())

    def _list(self) -> None:
        for assistant in self._workspace.assistants.all():
            self.choice.addItem(assistant.name, "" if assistant.is_named(GENERAL) else assistant.name)

    def _needs(self) -> list[Need]:
        assistant = self._workspace.assistants.get(self.name)
        return [] if self.tools else needs_of(assistant, self._workspace.tools.toolkits())

    def _check(self) -> None:
        tools = f"Tools: {', '.join(self.tools)}." if self.tools else ""
        files = f"Every row is given {', '.join(file.name for file in self.files)}." if self.files else ""
        about = self._workspace.assistants.get(self.name).description
        self._about.setText(" ".join(filter(None, (about, tools, files))))
        needs = self._needs()
        self._switch_on.setVisible(any(need.toolkit_off for need in needs))
        if needs:
            raise ChainringError(" ".join(need.problem if need.toolkit_off else str(need) for need in needs))

    def _switch_toolkits_on(self) -> None:
        for key in filter(None, (need.toolkit_off for need in self._needs())):
            self._workspace.tools.set_toolkit_on(key, True)
        self._check()
