import csv
import io
from datetime import date
from decimal import Decimal

import openpyxl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.sample_documents import save_workbook
from toolkits.documents import DocumentError, read_table
from toolkits.documents.values import dates, numbers

CLEAN = 'Name,Zip,Note\nZoë,01234,"two\nlines"\nBo,99999,fine\n'
ROWS = [{"Name": "Zoë", "Zip": "01234", "Note": "two\nlines"}, {"Name": "Bo", "Zip": "99999", "Note": "fine"}]


@pytest.fixture
def table(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "a.csv").write_bytes(text.encode(encoding))
        return read_table(tmp_path / "a.csv")

    return read


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CLEAN, "utf-8-sig"),
        (CLEAN.replace(",", ";").replace("\n", "\r\n"), "windows-1252"),
        (CLEAN.replace(",", "\t"), "utf-16"),
        (f"```csv\n{CLEAN}Total,12,\n```\n", "utf-8"),
        ("sep=;\n" + CLEAN.replace(",", ";"), "utf-8"),
        ("Applications,,\nExported,2024-05-01,\n,,\n" + CLEAN + ",,\n\n", "utf-8"),
        ("Applications\n" + CLEAN.replace("\nBo", "\n\nName,Zip,Note\nBo"), "utf-8"),
        (',Name,Zip,Note,\n,Zoë, 01234, "two\nlines",\n,Bo,99999,fine,', "utf-8"),
    ],
)
def test_a_sheet_reads_the_same_however_it_was_saved(table, text, encoding):
    assert [row.cells for row in table(text, encoding).rows] == ROWS


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(*[st.text('xé1,"\n ').map("<{}>".format)] * 3), max_size=5), st.sampled_from(",;\t"))
def test_any_cells_survive_a_round_trip(table, rows, separator):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([("A", "B", "C"), *rows])
    assert [tuple(row.cells.values()) for row in table(text.getvalue()).rows] == rows


def test_one_bad_row_is_marked_alone(table):
    rows = table("Name,Age\nAl,3\nSmith, Bo,4\nCy\n").rows
    assert [row.problem for row in rows] == ["", "Row 3 has 3 cells, but the header has 2.", ""]


@pytest.mark.parametrize(
    ("text", "columns"),
    [("Name\nAl\nSmith; Bo\nCy\n", ["Name"]), (",Name,name\n1,a,b\n", ["Column 1", "Name", "name 2"])],
)
def test_every_column_gets_a_name_of_its_own(table, text, columns):
    assert table(text).columns == columns


@pytest.mark.parametrize(
    ("text", "message"), [("\n", "is empty"), ("1,2\n3,4\n", "no column names"), ('A,B\n"x,1\ny,2\n', "row 2.*never")]
)
def test_a_file_that_is_no_table_says_why(table, text, message):
    with pytest.raises(DocumentError, match=message):
        table(text)


def test_excel_cells_read_as_they_are_shown(tmp_path):
    workbook = openpyxl.Workbook()
    for row in [["Title"], [], ["Zip", "Day", "Share", "Sum"], [1234, date(2024, 5, 1), 0.15, 0.1 + 0.2]]:
        workbook.active.append(row)
    workbook.active["A4"].number_format, workbook.active["C4"].number_format = "00000", "0%"
    workbook.save(tmp_path / "a.xlsx")
    (row,) = read_table(tmp_path / "a.xlsx").rows
    assert (row.number, list(row.cells.values())) == (4, ["01234", "2024-05-01", "15%", "0.3"])


def test_several_worksheets_need_a_choice(tmp_path):
    path = save_workbook(tmp_path / "a.xlsx", May=[["A", "B"], [1, 2]], June=[["C", "D"], [3, 4]])
    with pytest.raises(DocumentError, match="May, June"):
        read_table(path)
    assert read_table(path, "june").columns == ["C", "D"]


def test_a_worksheet_of_notes_is_passed_over(tmp_path):
    path = save_workbook(tmp_path / "a.xlsx", Notes=[["Ask Jo first"]], May=[["A", "B"], [1, 2]])
    assert read_table(path).columns == ["A", "B"]


@pytest.mark.parametrize("cells", [("1,234.50", "-2"), ("1.234,5 €", "(2)"), ("1 234,50", "2-"), ("$1'234.5", "−2")])
def test_numbers_are_read_in_any_usual_spelling(table, cells):
    assert numbers(table("A;B\nx;{}\ny;{}\nz;n/a".format(*cells)), "B") == [Decimal("1234.5"), -2, None]


@pytest.mark.parametrize("cells", [("01/02/2024", "13/02/2024"), ("2/1/24", "2/13/24"), ("1 Feb 2024", "2024-02-13")])
def test_dates_are_read_in_the_light_of_their_column(table, cells):
    assert dates(table("A;B\nx;{}\ny;{}".format(*cells)), "B") == [date(2024, 2, 1), date(2024, 2, 13)]


@pytest.mark.parametrize(("read", "cell"), [(numbers, "1.234"), (numbers, "ten"), (dates, "01/02/2024"), (dates, "5")])
def test_an_unclear_value_is_named_with_its_row(table, read, cell):
    with pytest.raises(DocumentError, match=f"“{cell}” in row 2"):
        read(table(f"A;B\nx;{cell}"), "B")
