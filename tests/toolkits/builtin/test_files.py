import errno
import shutil
import sys
from pathlib import Path

import pytest

from engine.errors import ToolError
from tests.sample_documents import pdf_bytes
from toolkits.builtin import files
from toolkits.builtin.files import history

SALES = """Sales 2024;;;

Team;Region;Day;Amount
Research and Development;North;13.01.2024;1.000,10
Sales;north;01.02.2024;0,20
Sales;South;01.03.2024;50
Sales;South;02.03.2024;
Total;;;1.050,30
"""


@pytest.fixture(autouse=True)
def folder(tmp_path):
    granted = tmp_path / "work"
    (granted / "old").mkdir(parents=True)
    (granted / "notes.txt").write_text("Call the plumber")
    (granted / "old" / "lease.pdf").write_bytes(pdf_bytes("Rent is due"))
    (granted / "sales.csv").write_text(SALES)
    (granted / ".env").write_text("secret")
    (tmp_path / "secret.txt").write_text("secret")
    (granted / "link.txt").symlink_to(tmp_path / "secret.txt")
    (granted / "up").symlink_to(tmp_path)
    files.Settings(folders=[granted]).save()
    return granted


def test_files_are_listed_searched_and_read(folder):
    assert files.list_files() == ["notes.txt", "old/", "sales.csv"]
    assert files.search_files("RENT") == [{"path": "old/lease.pdf", "text": "Rent is due"}]
    assert files.search_files("*.txt") == [{"path": "notes.txt"}]
    assert files.search_files("secret") == []
    assert {files.read_file(path) for path in ("notes.txt", "work/notes.txt", str(folder / "notes.txt"))} == {
        "Call the plumber"
    }


def test_a_search_names_the_documents_that_it_could_not_read(folder):
    (folder / "broken.xlsx").write_bytes(b"PK\x03\x04\0")
    (folder / "photo.png").write_bytes(b"\x89PNG\0\0\0")
    assert files.search_files("turnover") == [{"note": "Could not be searched: broken.xlsx"}]


def test_a_search_names_the_text_that_is_too_large_even_if_it_stops_early(folder, monkeypatch):
    monkeypatch.setattr("toolkits.builtin.files.browsing.MAX_SEARCHED_BYTES", 5000)
    monkeypatch.setattr("toolkits.builtin.files.browsing.MAX_MATCHES", 1)
    (folder / "a.log").write_text("plumber " * 1000)
    (folder / "a.mp4").write_bytes(bytes(8000))
    assert files.search_files("plumber")[1:] == [
        {"note": "The search stopped early, so there may be more."},
        {"note": "Could not be searched: a.log"},
    ]


@pytest.mark.parametrize("path", ["../secret.txt", "link.txt", "up/secret.txt", "up/new.txt", ".env"])
@pytest.mark.parametrize(
    "use",
    [
        files.read_file,
        files.count_rows,
        lambda path: files.write_file(path, "x"),
        lambda path: files.move_file(path, "taken.txt"),
        lambda path: files.move_file("notes.txt", path),
    ],
)
def test_nothing_outside_the_granted_folder_is_reached(use, path):
    with pytest.raises(ToolError, match="outside the granted folders"):
        use(path)


def test_chainrings_own_data_is_out_of_reach_inside_a_granted_folder(tmp_path):
    files.Settings(folders=[tmp_path]).save()
    with pytest.raises(ToolError, match="outside"):
        files.write_file("user/toolkit-settings.json", "{}")


def test_with_several_folders_paths_start_with_the_folders_name(folder, tmp_path):
    (tmp_path / "home").mkdir()
    files.Settings(folders=[folder, tmp_path / "home"]).save()
    with pytest.raises(ToolError, match=r"work/new\.txt or home/new\.txt"):
        files.write_file("new.txt", "x")
    files.write_file("home/new.txt", "x")
    assert files.list_files() == ["work/notes.txt", "work/old/", "work/sales.csv", "home/new.txt"]
    assert files.read_file("new.txt") == "x"


def test_changes_are_undone_in_reverse_order(folder):
    files.write_file("notes.txt", "Buy milk", append=True)
    files.move_file("notes.txt", "old")
    files.write_file("new/plan.md", "Plan")
    assert files.read_file("old/notes.txt") == "Call the plumber\nBuy milk"
    undone = [files.undo_file_change(), files.undo_file_change(), files.Settings.load().undo()]
    assert undone == ["Removed plan.md.", "Moved notes.txt back.", "Restored notes.txt."]
    assert (folder / "notes.txt").read_text() == "Call the plumber"
    with pytest.raises(ToolError, match="no change to undo"):
        files.undo_file_change()


def test_undo_leaves_a_file_that_the_user_has_edited_since(folder):
    files.write_file("notes.txt", "The model's")
    (folder / "notes.txt").write_text("Mine")
    with pytest.raises(ToolError, match="left as it is"):
        files.undo_file_change()
    assert (folder / "notes.txt").read_text() == "Mine"


def contents(*folders):
    return {path: path.read_bytes() for folder in folders for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("change", "full_at"),
    [
        (lambda: files.write_file("notes.txt", "More", append=True), "changes.json"),
        (lambda: files.write_file("notes.txt", "More", append=True), "notes.txt"),
        (lambda: files.move_file("notes.txt", "old"), "changes.json"),
        (files.undo_file_change, "changes.json"),
        (files.undo_file_change, "notes.txt"),
    ],
)
def test_a_change_that_meets_a_full_disk_changes_nothing(change, full_at, folder, user_folder, monkeypatch):
    def write_whole(path, content, write=history.write_whole):
        if path.name == full_at:
            raise OSError(errno.ENOSPC, "No space left on device")
        write(path, content)

    files.write_file("notes.txt", "First")
    before = contents(folder, user_folder)
    monkeypatch.setattr(history, "write_whole", write_whole)
    with pytest.raises(ToolError, match=r"notes\.txt: No space"):
        change()
    assert contents(folder, user_folder) == before


@pytest.mark.parametrize("source", ["notes.txt", "old"])
def test_a_move_to_another_disk_is_made_whole_or_not_at_all(source, folder, monkeypatch):
    def rename(path, target, rename=Path.rename):
        if path == folder / source:
            raise OSError(errno.EXDEV, "Invalid cross-device link")
        return rename(path, target)

    def half_a_copy(path, target, **options):
        Path(target).write_text("Ha")
        raise OSError(errno.ENOSPC, "No space left on device")

    before = contents(folder)
    monkeypatch.setattr(Path, "rename", rename)
    with monkeypatch.context() as full:
        full.setattr(shutil, "copyfile", half_a_copy)
        with pytest.raises(ToolError, match="No space"):
            files.move_file(source, "moved")
    assert contents(folder) == before
    files.move_file(source, "moved")
    assert not (folder / source).exists()
    files.undo_file_change()
    assert contents(folder) == before


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such permissions")
def test_only_the_latest_earlier_versions_are_kept_and_only_for_their_owner(user_folder, monkeypatch):
    monkeypatch.setattr(history, "KEPT_CHANGES", 2)
    for text in "abc":
        files.write_file("notes.txt", text)
    kept = {(path.read_text(), path.stat().st_mode & 0o777) for path in user_folder.rglob("*-notes.txt")}
    assert kept == {("a", 0o600), ("b", 0o600)}


def test_no_file_is_overwritten_by_a_move_or_ruined_by_text():
    with pytest.raises(ToolError, match="exists already"):
        files.move_file("notes.txt", "sales.csv")
    with pytest.raises(ToolError, match="not a text file"):
        files.write_file("old/lease.pdf", "x")


def test_a_formula_written_to_a_sheet_stays_text():
    files.write_file("out.csv", '=1+1,-5,"@SUM(A1)",+47 (0) 123')
    assert files.read_file("out.csv") == "'=1+1,-5,\"'@SUM(A1)\",+47 (0) 123"


def test_a_total_is_exact_and_leaves_out_the_sheets_own():
    result = files.total_column("sales.csv", "amount")
    assert (result["total"], result["count"], result["blank_cells"]) == (1050.3, 3, 1)
    assert "row 8" in result["note"]
    assert files.total_column("sales.csv", "Amount", group_by="region")["North"]["total"] == 1000.3
    assert files.count_rows("sales.csv", group_by="Region")["groups"] == {"North": 2, "South": 2}


@pytest.mark.parametrize(
    ("where", "count"),
    [
        ("region = NORTH", 2),
        ("Team = Research and Development and Amount >= 1000", 1),
        ("Team == 'Sales' AND Region != South or Amount = 50.0", 2),
        ("Day < 2024-02-02", 2),
        ("Day = 2024-03-01", 1),
        ("Team contains develop", 1),
        ("Amount =", 1),
    ],
)
def test_rows_are_filtered(where, count):
    assert len(files.find_rows("sales.csv", where)["rows"]) == count


@pytest.mark.parametrize(
    ("where", "message"),
    [("City = Oslo", "Team, Region"), ("North", "column = value"), ("Region = North or South", "several values")],
)
def test_a_condition_that_is_not_understood_is_an_error_and_not_zero_rows(where, message):
    with pytest.raises(ToolError, match=message):
        files.count_rows("sales.csv", where)


def test_different_currencies_are_not_added(folder):
    (folder / "mixed.csv").write_text("Item,Cost\nTea,$4\nJam,£2\n", encoding="utf-8")
    with pytest.raises(ToolError, match=r"mixes \$ and £"):
        files.total_column("mixed.csv", "Cost")


def test_labels_that_read_alike_are_one_group(folder):
    labels = ["Café Inc", "Cafe\u0301 Inc", "Ｃａｆé  INC", "café inc."]
    (folder / "firms.csv").write_text("Firm,Amount\n" + "".join(f"{label},1\n" for label in labels), "utf-8")
    assert files.total_column("firms.csv", "Amount", group_by="Firm")["Café Inc"]["total"] == 4
    for condition in ("Firm = Café Inc", "Firm contains café"):
        assert files.count_rows("firms.csv", condition) == {"count": 4}
