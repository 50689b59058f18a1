import os

import openpyxl
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QAbstractButton, QComboBox, QLineEdit

from tests.desktop.driver import shown, text_of
from tests.desktop.runs.user import Clerk


def test_a_window_with_no_run_leaves_the_engine_alone_until_the_screen_opens(user):
    me = user()
    assert me.app.workspace._runs is None
    me.key(Qt.Key.Key_R)
    me.see("Set an assistant to work on a sheet")


def test_a_dropped_sheet_is_previewed_and_its_columns_can_be_inserted(user, sheet):
    me = user()
    me.key(Qt.Key.Key_R)
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(sheet("A3", "A4"))])
    actions = Qt.DropAction.MoveAction | Qt.DropAction.CopyAction
    drop = QDropEvent(QPointF(), actions, data, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ShiftModifier)
    me.screen.dropEvent(drop)
    assert drop.dropAction() == Qt.DropAction.CopyAction
    me.see("2 rows · 2 columns")
    form = me.screen.form
    assert form.source.preview.cells.index(1, 1).data() == "001"
    me.press("Insert Code")
    assert form.prompt.toPlainText() == "{Code}"
    assert all(button.text() or button.accessibleName() for button in shown(form, QAbstractButton))
    assert all(field.accessibleName() for kind in (QLineEdit, QComboBox) for field in shown(form, kind))


def test_each_mistake_is_named_beside_its_field_and_nothing_starts(user, sheet):
    me = user()
    form = me.fill(sheet("A3"), "What is {colour}?", typed=True)
    form.results.lines[0].choices.setText("keep")
    me.press("Start")
    assert "{Size}, {Code}" in form.prompt_field.problem.text()
    assert "2 to 200 choices" in form.results.problem.text()
    assert form.prompt.hasFocus()
    form.results.lines[0].choices.setText("keep|drop")
    form.results.lines[0].name.setText("code")
    me.press("Start")
    assert "already a column" in form.results.problem.text()
    assert me.app.workspace.runs.runs() == []


def test_a_workbook_with_several_tables_asks_which(user, tmp_path):
    workbook = openpyxl.Workbook()
    for title, count in (("March", 1), ("April", 3)):
        worksheet = workbook.create_sheet(title)
        for cells in [("Size", "Code"), *[("A3", "x")] * count]:
            worksheet.append(cells)
    workbook.save(path := tmp_path / "year.xlsx")
    me = user()
    form = me.fill(path)
    assert "several sheets" in text_of(form.source)
    form.source.worksheet.setCurrentText("April")
    me.see("3 rows · 2 columns")
    assert form.source.problem.isHidden()


def test_a_trial_stops_after_three_rows_and_the_rest_goes_on_without_redoing_them(user, sheet, monkeypatch):
    clerk, me = Clerk(monkeypatch), user()
    me.start(sheet("A1", "A2", "A3", "A4", "A5"), button="Try the first 3 rows")
    me.see_states("Done", "Done", "Done", "Queued", "Queued")
    me.press("Change the setup")
    assert me.screen.form.prompt.toPlainText() == "What is {size}?"
    me.key(Qt.Key.Key_Left, Qt.KeyboardModifier.AltModifier)
    me.press("Open: orders.csv")
    me.press("Start the other 2 rows")
    me.see_states(*["Done"] * 5)
    assert clerk.seen == ["A1", "A2", "A3", "A4", "A5"]


def test_the_same_job_again_says_that_its_results_are_old_and_can_run_anew(user, sheet, monkeypatch):
    clerk, me = Clerk(monkeypatch), user()
    me.start(sheet("A1"))
    me.see_states("Done")
    me.start(sheet("A1"))
    me.press("Run all anew")
    me.wait(lambda: clerk.seen == ["A1", "A1"])


def test_a_file_that_changed_after_its_preview_is_read_again_before_it_runs(user, sheet, monkeypatch):
    clerk, me = Clerk(monkeypatch), user()
    me.fill(sheet("A1"))
    os.utime(sheet("B1", "B2"), (1, 1))
    me.press("Start")
    me.see("2 rows · 2 columns")
    me.press("Start")
    me.wait(lambda: clerk.seen == ["B1", "B2"])


def test_a_toolkit_that_the_assistant_lacks_holds_the_run_back_until_it_is_switched_on(user, sheet, monkeypatch):
    Clerk(monkeypatch)
    me = user()
    me.app.workspace.assistants.get_or_create("adder", toolkits=("Calculator",))
    me.window.header.show_assistant("adder")
    calculator = next(view for view in me.app.workspace.tools.toolkits() if view.title == "Calculator")
    me.app.workspace.tools.set_toolkit_on(calculator.key, False)
    me.fill(sheet("A1"))
    me.press("Start")
    me.see("Calculator is off.")
    assert me.app.workspace.runs.runs() == []
    me.press("Switch on")
    me.press("Start")
    me.see("Done · 1 row")


def test_tab_walks_the_form_from_top_to_bottom(user, sheet):
    me = user()
    form = me.fill(sheet("A1"))
    me.press("Add a column")
    me.wait(form.results.lines[1].isVisible)
    form.prompt.setFocus()
    names = []
    for _ in range(12):
        me.key(Qt.Key.Key_Tab, Qt.KeyboardModifier.NoModifier)
        names.append((focused := me.window.focusWidget()).accessibleName() or focused.text())
    columns = ["Column name", "Column type", "Remove this column"] * 2
    assert names == [
        "Insert Size",
        "Insert Code",
        *columns,
        "Add a column",
        "Assistant",
        "Try the first 3 rows",
        "Start",
    ]


def test_a_follow_up_may_name_a_result_column(user, sheet, monkeypatch):
    clerk, me = Clerk(monkeypatch), user()
    me.start(sheet("A1"), "What is {size}?\n{if verdict = keep}\nAnd B2, if we {verdict} it?", typed=True)
    me.see_states("Done")
    assert clerk.seen[-1] == "B2"


def test_a_folder_and_json_lines_go_through_the_form(user, tmp_path, monkeypatch):
    (folder := tmp_path / "letters").mkdir()
    (folder / "one.txt").write_text("A1")
    (lines := tmp_path / "sizes.jsonl").write_text('{"Text": "A2"}\n{oops\n')
    clerk, me = Clerk(monkeypatch), user()
    me.start(folder, "What is {text}?")
    me.see_states("Done")
    me.start(lines, "What is {text}?")
    me.see_states("Done", "Failed")
    assert clerk.seen == ["A1", "A2"]
