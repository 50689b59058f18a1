"""Adding the user's own files: dropped, chosen, or made from the template."""

from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFileDialog, QLineEdit, QWidget

from desktop.tools.consent import ConsentDialog
from desktop.tools.parts import FormDialog, labelled
from desktop.widgets import choose, run_task
from toolkits.registry import ToolRegistry
from toolkits.scripts.inspection import Inspection, inspect_path
from toolkits.scripts.template import create_toolkit


def add_toolkits(
    parent: QWidget, registry: ToolRegistry, paths: Sequence[Path], on_added: Callable[[str], object] | None = None
) -> None:
    """Ask about each file or folder in turn. Returns at once; nothing is imported or installed before a yes."""
    if not paths:
        return

    def go_on() -> None:
        add_toolkits(parent, registry, paths[1:], on_added)

    def ask(found: Inspection) -> None:
        dialog = ConsentDialog(parent, registry, found)
        if on_added:
            dialog.added.connect(on_added)
        dialog.finished.connect(go_on)
        dialog.open()

    def refuse(reason: str) -> None:
        choose(parent, f"{paths[0].name} cannot be added", reason, [], "Close")
        go_on()

    run_task(parent, lambda stop, report: inspect_path(paths[0]), ask, refuse)


def choose_files(parent: QWidget) -> list[Path]:
    names, _ = QFileDialog.getOpenFileNames(parent, "Add Python files", filter="Python files (*.py)")
    return list(map(Path, names))


class NewToolkitDialog(FormDialog):
    created = Signal(str, Path)

    def __init__(self, parent: QWidget, registry: ToolRegistry) -> None:
        super().__init__(parent, "New toolkit", "Create and open")
        self._registry = registry
        self.name = QLineEdit(placeholderText="My tools")
        hint = "A file with one example function opens in your editor. Each save reloads it."
        self.body.addLayout(labelled("Name", self.name, hint))
        self.name.setFocus()

    def submit(self) -> None:
        path = create_toolkit(self.name.text() or self.name.placeholderText())
        self.created.emit(self._registry.add_path(path), path)
        self.accept()
