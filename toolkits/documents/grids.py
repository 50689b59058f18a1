"""The cells of a CSV or Excel file, as text, before anything is known of its header."""

import csv
import io
import re
import warnings
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import datetime, time
from itertools import chain, dropwhile, islice
from typing import Any

from engine.stop import current_stop
from toolkits.documents.content import MAX_BYTES, DocumentError, office_file

EXCEL_SUFFIXES = (".xlsx", ".xlsm")
SEPARATORS = "\t;,|"  # a tie goes to the earlier, since commas also stand in numbers
ONE_COLUMN = "\x1f"  # a separator that no text holds
SAMPLE_ROWS = 200

_FORMULA_CELL = re.compile(
    rb"<(?:\w+:)?c\b(?P<attributes>[^<>]*)>\s*<(?:\w+:)?f\b[^<>]*(?:/>|>[^<]*</[\w:]+>)\s*"
    rb"(?:<(?:\w+:)?(?:v\b[^<>]*>\s*(?P<value>[^<]*)|(?P<inline>is)\b))?"
)

Grid = list[tuple[int, list[str]]]  # each row that is not empty, with its number in a spreadsheet program


def csv_grid(text: str, name: str) -> tuple[Grid, str]:
    """The rows and their separator."""
    csv.field_size_limit(MAX_BYTES)
    text = re.sub(r"(?s)\A```\w*\n(.*)```\s*\Z", r"\1", text)  # as copied from a chat
    if hint := re.match(r'(?i)"?sep=(.)"?\n', text):
        separator, text = hint[1], text[hint.end() :]
    else:
        separator = _separator(text[:1_000_000])
    return _grid(_csv_rows(text, separator, name)), separator


def excel_grids(data: bytes, name: str) -> dict[str, Grid]:
    """The visible worksheets that hold anything, by title."""
    import openpyxl

    grids = {}
    with office_file(data, name) as file, warnings.catch_warnings(action="ignore"):  # about styles that we do not read
        workbook = openpyxl.load_workbook(file, read_only=True, data_only=True)
        zero_is_unsaved = _awaits_calculation(file)
        for sheet in workbook.worksheets:
            if sheet.sheet_state == "visible":
                _require_saved_values(sheet, name, zero_is_unsaved)
                sheet.reset_dimensions()  # some programs write a wrong size
                grids[sheet.title] = _grid(map(_shown, row) for row in sheet.iter_rows())
    return {title: grid for title, grid in grids.items() if grid}


def _awaits_calculation(file: io.BytesIO) -> bool:
    """XlsxWriter saves 0 for every formula, and asks whoever opens the file to calculate it."""
    with zipfile.ZipFile(file) as archive:
        books = (archive.read(part) for part in archive.namelist() if part.endswith("workbook.xml"))
        return any(re.search(rb'fullCalcOnLoad="(?:1|true)"', book) for book in books)


def _require_saved_values(sheet: Any, name: str, zero_is_unsaved: bool) -> None:
    """openpyxl gives either formulas or values, and a search of the XML costs far less than a second reading."""
    with sheet._get_source() as source:
        xml = source.read()
    for cell in _FORMULA_CELL.finditer(xml) if b"<f" in xml or b":f" in xml else ():
        is_text = cell["inline"] or (cell["value"] is not None and b't="str"' in cell["attributes"])
        if not is_text and (not cell["value"] or (zero_is_unsaved and cell["value"] == b"0")):
            place = re.search(rb'\br="(\w+)"', cell["attributes"])
            raise DocumentError(
                f"{f'Cell {place[1].decode()}' if place else 'A cell'} of sheet “{sheet.title}” in {name} holds a "
                "formula with no saved value. Open the file in a spreadsheet program, and save it."
            )


def _csv_rows(text: str, separator: str, name: str) -> Iterator[list[str]]:
    """Line by line, since one call into C for the whole file would hold up every other thread."""
    lines = (line[0] for line in re.finditer(r".*\n|.+", text))
    # A quote that never closes swallows the rest of the file, and this last row with it.
    rows = csv.reader(chain(lines, ["\0"]), delimiter=separator, skipinitialspace=True)
    for number, row in enumerate(rows, 1):
        if row == ["\0"]:
            return
        if row and row[-1].endswith("\0"):
            raise DocumentError(f"A quotation mark in row {number} of {name} never closes. Close or remove it.")
        yield row


def _separator(sample: str) -> str:
    """The one that splits the most rows into equally many clean cells."""
    scores = {}
    for separator in SEPARATORS:
        reader = csv.reader(io.StringIO(sample), delimiter=separator, skipinitialspace=True)
        rows = list(islice(filter(None, reader), SAMPLE_ROWS))
        from_header = list(dropwhile(lambda row: len(row) == 1, rows))
        widths = Counter(len(row) for row in from_header if len(row) > 1)
        # Under what would be a title, a few split rows are only values with a comma in them.
        if widths and (len(rows[0]) > 1 or widths.total() > max(len(from_header) / 2, 1)):
            ((width, count),) = widths.most_common(1)
            unclosed = sum(cell.count('"') % 2 for row in rows for cell in row)
            scores[separator] = (len(rows[0]) == width and count == len(rows), count - unclosed, width)
    return max(scores, key=lambda separator: scores[separator], default=ONE_COLUMN)


def _grid(rows: Iterable[Iterable[str]]) -> Grid:
    stop, grid = current_stop(), []
    for number, row in enumerate(rows, 1):
        stop.raise_if_stopped()
        cells = [cell.replace("\xa0", " ").strip() for cell in row]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            grid.append((number, cells))
    return grid


def _shown(cell: Any) -> str:
    value = cell.value
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime):
        return str(value.date() if value.time() == time() else value)
    if not isinstance(value, int | float):
        return "" if value is None else str(value)
    if cell.number_format.endswith("0%"):
        return f"{value * 100:.15g}%"
    text = str(value) if isinstance(value, int) else f"{value:.15g}"
    return text.zfill(len(cell.number_format)) if set(cell.number_format) == {"0"} else text
