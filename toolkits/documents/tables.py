"""A sheet as people save it, read as named columns."""

import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path

from toolkits.documents.content import DocumentError, decode, read_bytes
from toolkits.documents.grids import EXCEL_SUFFIXES, SAMPLE_ROWS, Grid, csv_grid, excel_grids

_TOTAL_LABEL = re.compile(r"(?i)(?:(?:grand |sub-?)?totale?s?|sum|summe|gesamt|totaal|suma|итого|合計|合计):?")


@dataclass(frozen=True)
class Row:
    number: int  # as a spreadsheet program shows it
    cells: dict[str, str]  # text as saved, so leading zeros stay
    problem: str = ""  # why its cells cannot be trusted; the other rows are not affected


@dataclass(frozen=True)
class Table:
    columns: list[str]
    rows: list[Row]
    decimal_mark: str = ""  # what the file's format implies; empty if nothing
    total_rows: tuple[int, ...] = ()  # the numbers of the sheet's own totals, which are not among `rows`
    worksheet: str = ""  # its title, in a workbook

    def column(self, name: str) -> str:
        """The real name of a column, whatever the case and spacing of `name`."""
        return _named(name, self.columns, "column")


def read_table(path: Path | str, sheet: str | None = None) -> Table:
    """Read a CSV, TSV or Excel file. A workbook with several tables needs `sheet`."""
    path = Path(path)
    data = read_bytes(path)
    if path.suffix.lower() in EXCEL_SUFFIXES:
        grids = excel_grids(data, path.name)
        title = _named(sheet, grids, "sheet") if sheet else _only_table(grids, path.name)
        return replace(_table(grids.get(title, []), path.name, ".", is_csv=False), worksheet=title)
    grid, separator = csv_grid(decode(data, path.name), path.name)
    return _table(grid, path.name, "." if separator == "," else "", is_csv=True)


def folded(text: str) -> str:
    """Without the differences that a reader ignores: case, spacing, character width, how an accent is stored."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def label_key(text: str) -> str:
    """The same for two cells that name one thing, such as "Acme Inc." and "ACME Inc"."""
    return folded(text).removesuffix(".") or text


def _only_table(grids: dict[str, Grid], name: str) -> str:
    """Beside a table, a worksheet of one column is taken for its notes."""
    wide = [title for title, grid in grids.items() if any(sum(map(bool, cells)) > 1 for _, cells in grid)]
    tables = wide or list(grids)
    if len(tables) > 1:
        raise DocumentError(f"{name} has several sheets. Name one of: {', '.join(grids)}.")
    return tables[0] if tables else ""


def _table(grid: Grid, name: str, decimal_mark: str, *, is_csv: bool) -> Table:
    if not grid:
        raise DocumentError(f"{name} is empty. Give it a header row and some data.")
    start = _header_index(grid)
    header_number, header = grid[start]
    if not any(character.isalpha() for cell in header for character in cell):
        raise DocumentError(f"Row {header_number} of {name} holds no column names. Put a header row above the data.")
    totals = {number for number, cells in grid[start + 1 :] if _is_total(cells)}
    body = [(number, cells) for number, cells in grid[start + 1 :] if cells != header and number not in totals]
    # In CSV, cells past the header usually mean a stray separator, which has shifted the row.
    width = len(header) if is_csv else max(len(cells) for _, cells in grid[start:])
    used = {index for _, cells in grid[start:] for index, cell in enumerate(cells[:width]) if cell}
    columns = _column_names(header, sorted(used))
    rows = [
        Row(
            number,
            {column: cells[index] if index < len(cells) else "" for column, index in columns.items()},
            f"Row {number} has {len(cells)} cells, but the header has {width}." if len(cells) > width else "",
        )
        for number, cells in body
    ]
    return Table(list(columns), rows, decimal_mark, tuple(sorted(totals)))


def _is_total(cells: list[str]) -> bool:
    """A label and nothing but figures."""
    label, *figures = filter(None, cells)
    return bool(_TOTAL_LABEL.fullmatch(label) and figures) and all(
        re.fullmatch(r"\D{0,4}\d[\d\W]*\D{0,3}", figure) for figure in figures
    )


def _header_index(grid: Grid) -> int:
    """Titles and notes above a header are narrower than the table."""
    filled = [sum(map(bool, cells)) for _, cells in grid[:SAMPLE_ROWS]]
    widest = sorted(filled)[-2:]
    width = widest[0] if widest[0] > 1 or filled.count(1) < len(filled) - 1 else widest[-1]  # one row may be bad
    for index, count in enumerate(filled[:-1]):
        (number, cells), (next_number, _) = grid[index : index + 2]
        stands_apart = next_number > number + 1 and count < filled[index + 1]
        is_label = cells[0].endswith(":") or cells[0].startswith("#")
        spans_table = len(cells) >= width and count >= width - 1
        if spans_table or not (count * 2 <= width or stands_apart or is_label):
            return index
    return len(filled) - 1


def _column_names(header: list[str], indexes: list[int]) -> dict[str, int]:
    columns: dict[str, int] = {}
    copies: dict[str, int] = {}
    for index in indexes:
        name = " ".join(header[index].split()) if index < len(header) and header[index] else f"Column {index + 1}"
        while (key := name.casefold()) in copies:
            copies[key] += 1
            name = f"{name} {copies[key]}"
        copies[key] = 1
        columns[name] = index
    return columns


def _named(name: str, names: Collection[str], kind: str) -> str:
    def loose(text: str) -> str:
        return re.sub(r"[\s_\"'`-]+", "", folded(text))

    matches = [name] if name in names else [real for real in names if loose(real) == loose(name)]
    if len(matches) != 1:
        raise DocumentError(f"There is no {kind} “{name}”. Use one of: {', '.join(names)}.")
    return matches[0]
