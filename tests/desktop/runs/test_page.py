import csv

from PySide6.QtCore import Qt

from desktop.runs.rows import PAGE_ROWS, PAGES_HELD
from engine.runs import Job, RowState, Sheet, SheetRow
from tests.desktop.runs.user import Clerk
from tests.desktop.test_window import answer_dialog


def test_a_failed_row_says_why_and_is_retried_alone(user, sheet, monkeypatch):
    clerk, me = Clerk(monkeypatch, fails=["A2"]), user()
    me.start(sheet("A1", "A2", "A3"), typed=True)
    me.see_states("Done", "Failed", "Done")
    assert me.column("verdict")[0] == "keep"
    assert "maybe" in me.column("verdict")[1]
    me.press("Failed rows: 1")
    me.wait(lambda: me.column("Size") == ["A2"])
    clerk.fails.clear()
    clerk.seen.clear()
    me.press("Retry 1 failed row")
    me.see("No row is in this state now.")
    me.press("All rows: 3")
    me.see_states("Done", "Done", "Done")
    assert set(clerk.seen) == {"A2"}


def test_a_run_pauses_resumes_is_cancelled_and_deleted(user, sheet, monkeypatch):
    clerk, me = Clerk(monkeypatch, holds=["A2", "A3"]), user()
    me.start(sheet("A1", "A2", "A3"))
    me.see_states("Done", "Running", "Queued")
    me.see("1 running")
    me.press("Pause")
    me.see_states("Done", "Queued", "Queued")
    clerk.holds.remove("A2")
    me.press("Resume")
    me.see_states("Done", "Done", "Running")
    answer_dialog("Cancel the run")
    me.press("Cancel…")
    me.see_states("Done", "Done", "Cancelled")
    answer_dialog("Delete")
    me.press("Delete this run")
    me.see("Set an assistant to work on a sheet")


def test_the_selection_stays_with_its_row_while_a_filter_moves_it(user, sheet, monkeypatch):
    clerk, me = Clerk(monkeypatch, holds=["A1", "A2"]), user()
    table = me.start(sheet("A1", "A2", "A3", "A4")).table
    me.press("Queued rows: 3")
    me.wait(lambda: me.column("Size") == ["A2", "A3", "A4"])
    table.grid.selectRow(2)
    clerk.holds.remove("A1")
    me.wait(lambda: me.column("Size") == ["A3", "A4"])
    assert table.grid.currentIndex().row() == 1
    me.see("Size: A4")


def test_a_row_opens_as_a_chat_that_can_be_continued(user, sheet, monkeypatch):
    Clerk(monkeypatch)
    me = user()
    me.start(sheet("A1", "A2"))
    me.see_states("Done", "Done")
    assert me.column("answer")[1] == "<b>A2</b> is paper."
    assert "&lt;b&gt;" in me.screen.page.table.rows.index(1, 3).data(Qt.ItemDataRole.ToolTipRole)
    me.open_row(1)
    me.app.see("What is A2?")
    me.app.ask("And B5?")
    assert [turn.message for turn in me.app.saved] == ["What is A2?", "And B5?"]
    assert "B5" in me.app.saved[1].answer


def test_export_keeps_the_columns_and_spares_the_input(user, sheet, monkeypatch, tmp_path):
    Clerk(monkeypatch)
    me, source = user(), sheet("A1", "A2")
    page = me.start(source, typed=True)
    me.see_states("Done", "Done")
    page.export_to(source)
    me.see("never overwritten")
    page.export_to(out := tmp_path / "out.csv")
    me.see("Saved")
    assert [(row["Code"], row["verdict"]) for row in csv.DictReader(out.read_text().splitlines())] == [
        ("000", "keep"),
        ("001", "keep"),
    ]


def test_a_long_table_holds_only_the_pages_in_view(user, monkeypatch):
    Clerk(monkeypatch)
    me = user()
    rows = [SheetRow(number, {"Size": f"S{number}"}) for number in range(5000)]
    me.app.workspace.runs.create(Job("{size}"), Sheet(["Size"], rows, "/long.csv"))
    me.key(Qt.Key.Key_R)
    me.press("Open: long.csv")
    table = me.screen.page.table
    for state in (None, RowState.QUEUED):
        table.show_only(state)
        me.wait(lambda: table.rows.rowCount() == 5000)
        table.grid.scrollToBottom()
        me.wait(lambda: table.rows.index(4999, 2).data() == "S4999")
        assert len(table.rows._shown.rows) <= PAGE_ROWS * PAGES_HELD


def test_the_row_whose_text_is_shown_is_the_one_that_is_marked(user, sheet, monkeypatch):
    Clerk(monkeypatch)
    me = user()
    grid = me.start(sheet("A1", "A2")).table.grid
    me.see_states("Done", "Done")
    grid.clearFocus()
    grid.setFocus(Qt.FocusReason.TabFocusReason)
    me.see("Row 2 · Done")
    assert [index.row() for index in grid.selectionModel().selectedRows()] == [0]


def test_the_answer_takes_the_room_that_the_other_columns_leave(user, sheet, monkeypatch):
    Clerk(monkeypatch)
    me = user()
    me.window.resize(1500, 700)
    grid = me.start(sheet("A1", "A2")).table.grid
    me.see_states("Done", "Done")
    (answer,) = grid.cells.prose_columns()
    me.wait(lambda: grid.columnWidth(answer) > grid.width() / 2)
    me.window.resize(1000, 700)
    me.wait(lambda: grid.horizontalHeader().length() == grid.viewport().width() < 1000)
