import re
import zipfile

import pytest

from tests.sample_documents import save_workbook
from toolkits.documents import DocumentError, read_document, read_table
from toolkits.sheets.reading import read_sheet

REFUSAL = "Cell A3 of sheet “Sales” in a.xlsx .* spreadsheet program"


@pytest.fixture
def uncalculated(tmp_path):
    return save_workbook(tmp_path / "a.xlsx", Sales=[["Amount"], [10], ["=5*4"]])


def rewritten(path, cell, calculated=True):
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, xml in parts.items():
            xml = re.sub('<c r="A3".*?</c>', f'<c r="A3"{cell}</c>', xml)
            archive.writestr(name, xml.replace('fullCalcOnLoad="1"', "") if calculated else xml)
    return path


@pytest.mark.parametrize("read", [read_table, read_document, read_sheet])
def test_a_formula_with_no_saved_value_is_named(uncalculated, read):
    with pytest.raises(DocumentError, match=REFUSAL):
        read(uncalculated)


@pytest.mark.parametrize(
    "cell", ["><f>5*4</f>", ' t="str"><f>5*4</f>', '><f t="shared" si="0"/><v/>', "><f>5*4</f><v>0</v>"]
)
def test_what_other_libraries_write_in_place_of_a_value_is_refused_too(uncalculated, cell):
    with pytest.raises(DocumentError, match=REFUSAL):
        read_table(rewritten(uncalculated, cell, calculated=False))


@pytest.mark.parametrize(
    ("cell", "shown"),
    [
        ("><f>5*4</f><v>20</v>", ["20"]),
        ('><f t="shared" si="0"/><v>0</v>', ["0"]),
        (' t="str"><f>""</f><v></v>', []),
        (' t="str"><f>""</f><v/>', []),
        (' t="inlineStr"><f>"a"</f><is><t>a</t></is>', ["a"]),
    ],
)
def test_a_saved_value_is_read_even_if_it_is_zero_or_empty(uncalculated, cell, shown):
    assert [row.cells["Amount"] for row in read_table(rewritten(uncalculated, cell)).rows] == ["10", *shown]
