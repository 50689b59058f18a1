"""What a file would add, for the user to agree to before any of it runs."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem, QWidget

from desktop.theme import theme
from desktop.tools.parts import EFFECTS, EnvironmentField, FormDialog, counted, group
from desktop.widgets import STRETCH, Button, Label, plain_tooltip, row
from desktop.widgets.text_box import TextBlock
from toolkits.registry import ToolRegistry
from toolkits.scripts.inspection import Inspection
from toolkits.scripts.provider import script_key
from toolkits.views import Permission

FUNCTIONS_IN_VIEW = 8
SIBLINGS_NAMED = 12


class ConsentDialog(FormDialog):
    added = Signal(str)

    def __init__(self, parent: QWidget, registry: ToolRegistry, found: Inspection) -> None:
        super().__init__(parent, f"Add {found.path.name}?", "Add toolkit")
        self._registry, self._found = registry, found
        earlier = registry.toolkit(script_key(found.path))
        self._earlier = {tool.name: tool.permission for tool in earlier.tools} if earlier else {}
        self.functions, self.environment = self._function_list(), EnvironmentField(earlier.python if earlier else "")
        self._packages = Label(wrap=True, selectable=True)
        self.body.addWidget(TextBlock(str(found.path), "code"))
        warning = "Adding it runs its code with your rights, now and after each save. Add only code that you trust."
        self.body.addWidget(Label(warning + _siblings(found), "muted", wrap=True))
        if found.problem:
            self.body.addWidget(Label(found.problem.summary, "error", wrap=True, selectable=True))
        self.body.addWidget(self._function_section())
        self.body.addWidget(self._packages)
        self.body.addWidget(self.environment)
        self.environment.path.textChanged.connect(self._describe_packages)
        self._describe_packages()
        self.cancel_button.setDefault(True)  # an Enter meant for the message box must not run a stranger's code
        self.cancel_button.setFocus()
        self.resize(680, self.sizeHint().height())

    def submit(self) -> None:
        allowed, doubted = [], []
        for function, item in zip(self._found.functions, self._items, strict=True):
            ticked = item.checkState(0) == Qt.CheckState.Checked
            if ticked and (function.effect.may_change or self._earlier.get(function.name) is Permission.ALLOW):
                allowed.append(function.name)
            elif not ticked and not function.effect.may_change:
                doubted.append(function.name)
        key = self._registry.add_path(self._found.path, allowed, self.environment.path.text(), doubted)
        self.added.emit(key)
        self.accept()

    def _function_list(self) -> QTreeWidget:
        tree = QTreeWidget()
        tree.setAccessibleName("Functions that may run unasked")
        tree.setColumnCount(3)
        tree.setHeaderHidden(True)
        tree.setRootIsDecorated(False)
        tree.setUniformRowHeights(True)
        tree.setSelectionMode(QTreeWidget.SelectionMode.NoSelection)
        self._items = []
        for function in self._found.functions:
            item = QTreeWidgetItem([function.name, EFFECTS[function.effect], function.description.partition("\n")[0]])
            default = Permission.ASK if function.effect.may_change else Permission.DECLARED
            asks = self._earlier.get(function.name, default) is Permission.ASK
            item.setCheckState(0, Qt.CheckState.Unchecked if asks else Qt.CheckState.Checked)
            item.setFont(0, theme.font("code", mono=True))
            item.setForeground(1, theme.color("warning" if function.effect.may_change else "muted"))
            item.setToolTip(2, plain_tooltip(function.description))
            self._items.append(item)
        tree.addTopLevelItems(self._items)
        tree.header().resizeSections(QHeaderView.ResizeMode.ResizeToContents)
        tree.setColumnWidth(0, tree.columnWidth(0) + 24)  # the measure leaves out the styled tick box
        tree.setColumnWidth(2, 0)  # the last column stretches
        tree.setFixedHeight(max(tree.sizeHintForRow(0), 0) * min(len(self._items), FUNCTIONS_IN_VIEW) + 4)
        return tree

    def _function_section(self) -> QWidget:
        if not self._items:
            return Label("No public functions were found. Those that you add appear when you save.", wrap=True)
        title = Label(f"{counted(len(self._items), 'function')}. Tick those that may run unasked.", "heading")
        everything = Button("All", "link", lambda: self._tick_all(Qt.CheckState.Checked))
        nothing = Button("None", "link", lambda: self._tick_all(Qt.CheckState.Unchecked))
        note = "What a function says of itself is its author's word, and is not checked. Untick it to be asked."
        return group(row(title, STRETCH, everything, nothing), self.functions, Label(note, "caption", wrap=True))

    def _tick_all(self, state: Qt.CheckState) -> None:
        for item in self._items:
            item.setCheckState(0, state)

    def _describe_packages(self) -> None:
        names = ", ".join(self._found.dependencies)
        verb = "Your environment must have" if self.environment.path.text().strip() else "Installs, with uv"
        self._packages.setText(f"{verb}: {names}" if names else "It lists no packages to install.")


def _siblings(found: Inspection) -> str:
    root = found.path if found.path.is_dir() else found.path.parent
    names = [str(file.relative_to(root)) for file in found.files if file != found.path]
    more = f" and {len(names) - SIBLINGS_NAMED} more" if len(names) > SIBLINGS_NAMED else ""
    return f" These files run too: {', '.join(names[:SIBLINGS_NAMED])}{more}." if names else ""
