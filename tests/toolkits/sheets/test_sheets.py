import csv
import json
from datetime import datetime

import openpyxl
import pytest

from engine.errors import ChainringError
from engine.runs import Column, Job, Row, RowState, Run, RunState
from toolkits.sheets import export_run, read_sheet, worksheets

CELLS = [{"id": "007", "note": "Café\nau lait"}, {"id": "008", "note": "=1+1"}]


def export(source, out, value="@risk"):
    sheet = read_sheet(source)
    job = Job("x", (Column.parse("why:text"), Column.parse("score:int")))
    run = Run("1", "", 0, job, sheet.path, tuple(sheet.columns), RunState.DONE, {})
    done = {"index": 0, "state": RowState.DONE, "values": {"why": value, "score": -3}}
    export_run(run, [Row(row.number, row.record, **done) for row in sheet.rows], out)
    return out


@pytest.fixture
def source(tmp_path):
    path = tmp_path / "in.csv"
    path.write_bytes('Applicants\r\n\r\nid;note\r\n007;"Café\nau lait"\r\n;\r\n008;=1+1\r\n'.encode("cp1252"))
    return path


def test_a_sheet_as_excel_saves_it_is_read_like_a_clean_one(source):
    assert [row.cells for row in read_sheet(source).rows] == CELLS


def test_csv_is_utf8_with_the_header_first_and_no_formula(source, tmp_path):
    with export(source, tmp_path / "out.csv").open(encoding="utf-8", newline="") as file:
        assert list(csv.reader(file)) == [
            ["id", "note", "why", "score", "status", "error"],
            ["007", "Café\nau lait", "'@risk", "-3", "done", ""],
            ["008", "'=1+1", "'@risk", "-3", "done", ""],
        ]


def test_excel_keeps_text_as_text_and_numbers_as_numbers(source, tmp_path):
    row = openpyxl.load_workbook(export(source, tmp_path / "out.xlsx", "a\x00b")).active[3]
    assert [(cell.value, cell.data_type) for cell in row[:4]] == [
        ("008", "s"),
        ("=1+1", "s"),
        ("a\ufffdb", "s"),
        (-3, "n"),
    ]


def test_an_export_that_fails_leaves_the_old_file(source, tmp_path):
    before = export(source, tmp_path / "out.xlsx").read_bytes()
    with pytest.raises(ChainringError, match="longer than"):
        export(source, tmp_path / "out.xlsx", "x" * 40_000)
    assert ((tmp_path / "out.xlsx").read_bytes(), len(list(tmp_path.glob("*.xlsx")))) == (before, 1)


@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize("name", ["out.xlsx", "out.csv"])
@pytest.mark.parametrize("length", [1000, 30_000])
def test_an_export_that_runs_out_of_room_says_so_and_leaves_the_old_file(name, length, source, tmp_path):
    resource = pytest.importorskip("resource")
    before, limits = export(source, tmp_path / name).read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1900, limits[1]))
    try:
        with pytest.raises(ChainringError, match="Make room"):
            export(source, tmp_path / name, "x" * length)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (tmp_path / name).read_bytes() == before


def test_more_columns_than_excel_holds_are_refused(source, tmp_path, monkeypatch):
    monkeypatch.setattr("toolkits.sheets.export.MOST_EXCEL_COLUMNS", 5)
    with pytest.raises(ChainringError, match="at most 5 columns"):
        export(source, tmp_path / "out.xlsx")


def test_the_input_is_never_overwritten(source, tmp_path):
    (tmp_path / "link.csv").hardlink_to(source)
    for out in (source, tmp_path / "link.csv", tmp_path / "none" / ".." / "in.csv"):
        with pytest.raises(ChainringError, match="is the input"):
            export(source, out)


def test_jsonl_keeps_its_values_and_a_bad_line_fails_alone(tmp_path):
    (source := tmp_path / "in.jsonl").write_text('\ufeff{"n": 1, "status": [null]}\n\n{oops\n{"n": null}', "utf-8")
    assert [(row.number, bool(row.problem)) for row in read_sheet(source).rows] == [(1, False), (3, True), (4, False)]
    first = json.loads(export(source, tmp_path / "out.jsonl").read_text("utf-8").split("\n")[0])
    assert first == {"n": 1, "status": [None], "why": "@risk", "score": -3, "run_status": "done", "error": ""}


def test_a_folder_is_a_row_for_each_document(tmp_path):
    for name, data in {"cv10.txt": b"Ten", "cv2.txt": b"Two", ".DS_Store": b"x", "old.doc": b"x"}.items():
        (tmp_path / name).write_bytes(data)
    rows = read_sheet(tmp_path).rows
    assert [(row.cells["file"], row.cells["text"], bool(row.problem)) for row in rows] == [
        ("cv2.txt", "Two", False),
        ("cv10.txt", "Ten", False),
        ("old.doc", "", True),
    ]
    with pytest.raises(ChainringError, match="part of the input"):
        export(tmp_path, tmp_path / "out.csv")


def test_of_several_worksheets_one_must_be_named(tmp_path):
    workbook, path = openpyxl.Workbook(), tmp_path / "in.xlsx"
    for title in ("May", "June"):
        workbook.create_sheet(title).append(["id", "month"])
        workbook[title].append([1, title])
    workbook.save(path)
    with pytest.raises(ChainringError, match="May, June"):
        read_sheet(path)
    assert (worksheets(path), read_sheet(path, "june").worksheet) == (["May", "June"], "June")


def test_a_json_array_is_read_like_json_lines(tmp_path):
    (tmp_path / "in.json").write_text(json.dumps(CELLS, indent=2))
    assert [row.cells for row in read_sheet(tmp_path / "in.json").rows] == CELLS


def test_a_workbooks_numbers_and_dates_are_still_such_in_its_export(tmp_path):
    workbook, day = openpyxl.Workbook(), datetime.fromisoformat("2024-03-01")
    rows = [("zip", "hours", "since"), ("01234", 37.5, day), ("10115", 40, None)]
    for row in rows:
        workbook.active.append(row)
    workbook.save(source := tmp_path / "in.xlsx")
    assert [row[:3] for row in openpyxl.load_workbook(export(source, tmp_path / "out.xlsx")).active.values] == rows
