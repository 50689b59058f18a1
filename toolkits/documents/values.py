"""A column's numbers and dates. Each cell is read in the light of the others, and a real ambiguity is an error."""

import re
import unicodedata
from datetime import date, datetime
from decimal import Decimal

from toolkits.documents.content import DocumentError
from toolkits.documents.tables import Table

BLANKS = frozenset({"", "-", "–", "—", "n/a", "na", "#n/a", "null", "none", "nan"})

_UNIT = re.compile(r"[$¢-¥\u20a0-\u20c0%]|^[A-Z]{3}(?= )|(?<= )[A-Z]{3}$")
_SPELLINGS = {
    mark: re.compile(
        rf"[+-]?(?=.*\d)(?:\d*|[1-9]\d{{0,2}}(?:[{group}]\d{{2,3}})*[{group}]\d{{3}})(?:[{mark}]\d*)?(?:[eE][+-]?\d{{1,3}})?"
    )
    for mark, group in (".,", ",.")
}
# dateutil fills in the parts that a date lacks, which two different defaults give away.
_DEFAULTS = datetime.fromisoformat("2000-01-01"), datetime.fromisoformat("2004-03-03")
_DAY_AND_MONTH = re.compile(r"(\d{1,2})([./-])(\d{1,2})[./-]\d{2,4}\b")


def parse_number(text: str, decimal_mark: str) -> Decimal | None:
    plain = re.sub(r"[\s'’]", "", _UNIT.sub("", unicodedata.normalize("NFKC", text))).replace("−", "-")
    plain = re.sub(r"^\((.*)\)$|^(.*\d)-$", r"-\1\2", plain)  # accountants' negatives
    if not _SPELLINGS[decimal_mark].fullmatch(plain):
        return None
    return Decimal(plain.replace("," if decimal_mark == "." else ".", "").replace(",", "."))


def numbers(table: Table, column: str) -> list[Decimal | None]:
    """One for each row; None where the cell is blank."""
    cells = _filled(table, column)
    readings = {mark: {text: parse_number(text, mark) for text in cells} for mark in ".,"}
    failures = {mark: [text for text in cells if reading[text] is None] for mark, reading in readings.items()}
    fitting = [mark for mark in readings if not failures[mark]]
    if not fitting:
        text = min(failures.values(), key=len)[0]
        raise DocumentError(f"“{text}” in row {cells[text]} of {column} is not a number like the others. Correct it.")
    if len(fitting) == 2 and not table.decimal_mark:
        for text, row in cells.items():
            if readings["."][text] != readings[","][text]:
                raise DocumentError(
                    f"“{text}” in row {row} of {column} could hold decimals or thousands. Save the file as .xlsx."
                )
    reading = readings[table.decimal_mark if table.decimal_mark in fitting else fitting[0]]
    return [reading.get(row.cells[column]) for row in table.rows]


def units(cells: list[str]) -> set[str]:
    """The currencies and percent signs among some numbers."""
    return {unit for text in cells for unit in _UNIT.findall(text)}


def parse_date(text: str, *, day_first: bool = False) -> date | None:
    """None unless the text names a year, a month and a day."""
    from dateutil.parser import parse

    day_first = day_first and bool(_DAY_AND_MONTH.match(text))
    try:
        first, second = (
            parse(text, default=default, ignoretz=True, dayfirst=day_first).date() for default in _DEFAULTS
        )
    except (ValueError, OverflowError):
        return None
    return first if first == second else None


def dates(table: Table, column: str) -> list[date | None]:
    """One for each row; None where the cell is blank."""
    cells = _filled(table, column)
    numeric = [found for text in cells if (found := _DAY_AND_MONTH.match(text))]
    day_first = any(int(found[1]) > 12 or found[2] == "." for found in numeric)
    month_first = any(int(found[3]) > 12 for found in numeric)
    unclear = next((found.string for found in numeric if int(found[1]) != int(found[3])), None)
    if unclear and day_first == month_first:
        raise DocumentError(
            f"“{unclear}” in row {cells[unclear]} of {column} could start with the day or the month. "
            "Write the dates as 2024-12-31, or save the file as .xlsx."
        )
    reading = {text: parse_date(text, day_first=day_first) for text in cells}
    for text, day in reading.items():
        if day is None:
            raise DocumentError(f"“{text}” in row {cells[text]} of {column} is not a date. Write it as 2024-12-31.")
    return [reading.get(row.cells[column]) for row in table.rows]


def _filled(table: Table, column: str) -> dict[str, int]:
    """Each distinct text with the first row that holds it."""
    cells: dict[str, int] = {}
    for row in table.rows:
        if row.cells[column].casefold() not in BLANKS:
            cells.setdefault(row.cells[column], row.number)
    return cells
