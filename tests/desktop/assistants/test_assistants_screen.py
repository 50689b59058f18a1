from contextlib import closing
from dataclasses import replace

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QFileDialog, QPushButton

from desktop.assistants import screen as screen_module
from desktop.assistants.picker import AssistantPicker
from desktop.assistants.screen import AssistantsScreen
from desktop.assistants.tool_chooser import ToolChooser
from desktop.widgets import join_tasks
from desktop.workspace import Workspace
from engine.assistants import Assistant
from toolkits.registry import ToolRegistry


@pytest.fixture
def workspace():
    with closing(Workspace(ToolRegistry())) as workspace:
        workspace.tools.load()
        yield workspace


@pytest.fixture
def screen(qtbot, workspace):
    qtbot.addWidget(screen := AssistantsScreen(workspace))
    screen.show()
    yield screen
    screen.hide()
    join_tasks()


def press(parent, text):
    next(button for button in parent.findChildren(QPushButton) if button.text() == text and button.isVisible()).click()


def item(chooser, name):
    return chooser.tree.findItems(name, Qt.MatchFlag.MatchExactly | Qt.MatchFlag.MatchRecursive)[0]


def test_a_new_assistant_is_saved_with_what_was_chosen(screen, workspace, qtbot):
    press(screen, "New assistant")
    editor = screen.editor
    editor.name.setText("Scout")
    editor.instructions.setPlainText("Look around.")
    editor.all_tools.click()
    for name in ("Calculator", "web_search"):
        item(editor.tools, name).setCheckState(0, Qt.CheckState.Checked)
    editor.helpers["sales-brief"].click()
    editor.settings["context_length"][0].click()
    with qtbot.waitSignal(screen.assistants_changed):
        press(screen, "Save")
    chosen = {"toolkits": ["Calculator"], "tools": ["web_search"], "assistants": ["sales-brief"]}
    assert workspace.assistants.get("scout") == Assistant("Scout", "Look around.", context_length=8192, **chosen)
    assert "Scout" in screen.rows


def test_a_click_on_a_toolkits_name_or_box_ticks_it_and_one_on_its_arrow_does_not(screen, qtbot):
    press(screen, "New assistant")
    screen.editor.all_tools.click()
    chooser = screen.editor.tools
    place = chooser.tree.visualItemRect(item(chooser, "Calculator"))
    name, box, arrow = 60, 12, -10
    for offset, ticked in [(name, True), (box, False), (box, True), (arrow, True), (name, False)]:
        point = QPoint(place.left() + offset, place.center().y())
        qtbot.mouseClick(chooser.tree.viewport(), Qt.MouseButton.LeftButton, pos=point)
        assert chooser.chosen() == (("Calculator",) if ticked else (), ())
    assert item(chooser, "Calculator").isExpanded()


def test_a_refused_name_keeps_the_form_and_its_text(screen):
    screen.edit("sales-brief")
    screen.editor.name.setText("web summariser")
    press(screen, "Save")
    assert ("already named" in screen.banner.label.text(), screen.editor.name.text()) == (True, "web summariser")


def test_editing_keeps_the_tools_and_assistants_that_are_not_here(screen, workspace):
    workspace.assistants.save(Assistant("far", toolkits=["Fleet"], tools=["refuel"], assistants=["ghost"]))
    screen.edit("far")
    item(screen.editor.tools, "Web").setCheckState(0, Qt.CheckState.Checked)
    press(screen, "Save")
    saved = workspace.assistants.get("far")
    assert (saved.toolkits, saved.tools, saved.assistants) == (("Web", "Fleet"), ("refuel",), ("ghost",))
    assert "Fleet, refuel" in screen.rows["far"].needs[-1].problem


def test_export_delete_import_and_duplicate(screen, workspace, monkeypatch, tmp_path):
    for dialog in ("getSaveFileName", "getOpenFileName"):
        monkeypatch.setattr(QFileDialog, dialog, lambda *_: (str(tmp_path / "brief.toml"), ""))
    monkeypatch.setattr(screen_module, "confirm", lambda *_: True)
    original = workspace.assistants.get("sales-brief")
    screen.rows["sales-brief"].buttons["Export…"].click()
    screen.rows["sales-brief"].buttons["Delete…"].click()
    assert "sales-brief" not in screen.rows
    press(screen, "Import…")
    screen.rows["sales-brief"].buttons["Duplicate"].click()
    assert screen.editor.edited() == replace(original, name="sales-brief 2")


def test_a_toolkit_that_is_off_can_be_switched_on_from_the_row(screen, qtbot):
    row = screen.rows["web-summariser"]
    assert [need.problem for need in row.needs] == ["Web is off."]
    press(row, "Switch on")
    qtbot.waitUntil(lambda: not row.needs)
    with qtbot.waitSignal(screen.chat_requested) as requested:
        row.buttons["Chat"].click()
    assert requested.args == ["web-summariser"]


def test_one_tool_among_two_thousand_is_found_and_ticked(workspace, qtbot):
    view = workspace.tools.toolkits()[0]
    many = replace(view, tools=tuple(replace(view.tools[0], name=f"tool_{number}") for number in range(2000)))
    qtbot.addWidget(chooser := ToolChooser(Assistant("a", tools=[]), [many]))
    chooser.search.setText("tool_1999")
    assert (item(chooser, "tool_1999").isHidden(), item(chooser, "tool_7").isHidden()) == (False, True)
    item(chooser, "tool_1999").setCheckState(0, Qt.CheckState.Checked)
    assert chooser.chosen() == ((), ("tool_1999",))


def test_the_picker_tells_of_the_users_choice_and_follows_a_rename_or_deletion(workspace, qtbot):
    qtbot.addWidget(picker := AssistantPicker(workspace))
    picker.menu().aboutToShow.emit()
    with qtbot.waitSignal(picker.assistant_changed) as changed:
        next(action for action in picker.menu().actions() if action.text() == "sales-brief").trigger()
    assert changed.args == ["sales-brief"]
    workspace.assistants.save(Assistant("brief"), replacing="sales-brief")
    picker.refresh()
    assert picker.current() == "brief"
    workspace.assistants.delete("brief")
    picker.refresh()
    assert picker.current() == ""


def test_a_toolkit_that_needs_setup_can_be_opened_from_the_row(screen, workspace, qtbot):
    row = screen.rows["application-screener"]
    press(row, "Switch on")
    qtbot.waitUntil(lambda: [need.problem for need in row.needs] == ["Email is not set up."])
    qtbot.waitUntil(lambda: any(b.text() == "Open" and b.isVisible() for b in row.findChildren(QPushButton)))
    with qtbot.waitSignal(screen.toolkit_requested) as requested:
        press(row, "Open")
    assert requested.args == ["builtin:email"]


def test_a_cancelled_duplicate_leaves_no_copy(screen, workspace):
    before = workspace.assistants.all()
    screen.rows["sales-brief"].buttons["Duplicate"].click()
    press(screen, "Cancel")
    assert workspace.assistants.all() == before


def test_a_refusal_comes_into_view_from_the_foot_of_a_long_form(screen, qtbot):
    screen.resize(600, 400)
    screen.edit("sales-brief")
    screen.editor.name.setText("general")
    bar = screen.scroll_area.verticalScrollBar()
    qtbot.waitUntil(lambda: bar.maximum() > 400)
    bar.setValue(bar.maximum())
    press(screen, "Save")
    qtbot.waitUntil(lambda: not screen.banner.visibleRegion().isEmpty())
