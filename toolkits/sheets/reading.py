"""A CSV, Excel or JSONL file, or a folder of documents, as the rows of a run."""

import json
import re
from pathlib import Path

from engine.runs import Sheet, SheetRow
from engine.stop import current_stop
from toolkits.documents import DocumentError, read_document, read_table
from toolkits.documents.content import decode, read_bytes
from toolkits.documents.grids import EXCEL_SUFFIXES, excel_grids

JSONL_SUFFIXES = (".jsonl", ".ndjson", ".json")
INPUT_SUFFIXES = (".csv", ".tsv", ".txt", *EXCEL_SUFFIXES, *JSONL_SUFFIXES)
FILE, TEXT = "file", "text"  # a folder's columns
MAX_DOCUMENTS = 100_000
MAX_FOLDER_CHARACTERS = 500_000_000
MAX_JSON_KEYS = 1000

_SYSTEM_FILE = re.compile(r"(?i)\.|~\$|__MACOSX$|thumbs\.db$|desktop\.ini$")


def worksheets(path: Path | str) -> list[str]:
    """The titles of a workbook's worksheets that hold anything; empty for any other input. It reads the whole file."""
    path = Path(path)
    return list(excel_grids(read_bytes(path), path.name)) if path.suffix.lower() in EXCEL_SUFFIXES else []


def read_sheet(path: Path | str, worksheet: str = "") -> Sheet:
    """Blocks. Raises DocumentError with the cause, as for a workbook with several tables and no `worksheet`."""
    path = Path(path).expanduser().resolve()
    if worksheet and path.suffix.lower() not in EXCEL_SUFFIXES:
        raise DocumentError(f"{path.name} is no Excel file, so it has no sheet “{worksheet}”. Leave the sheet out.")
    if path.is_dir():
        sheet = Sheet((FILE, TEXT), _documents(path), str(path))
    elif path.suffix.lower() in JSONL_SUFFIXES:
        sheet = _json_lines(path)
    else:
        table = read_table(path, worksheet or None)
        rows = [SheetRow(row.number, row.cells, row.problem) for row in table.rows]
        notes = [f"Row {number} is a total, and is left out." for number in table.total_rows[:10]]
        sheet = Sheet(table.columns, rows, str(path), table.worksheet, notes)
    if not sheet.rows:
        raise DocumentError(f"{path.name} holds no {'documents' if path.is_dir() else 'rows'}. Check that it is right.")
    return sheet


def _json_lines(path: Path) -> Sheet:
    text = decode(read_bytes(path), path.name)
    array = _parsed(text) if text.lstrip().startswith("[") else None
    lines = map(json.dumps, array) if isinstance(array, list) else text.split("\n")
    rows = []
    for number, line in enumerate(lines, 1):
        current_stop().raise_if_stopped()
        if isinstance(record := _parsed(line), dict):
            rows.append(SheetRow(number, record))
        elif line.strip():
            rows.append(SheetRow(number, {}, f"Line {number} is not a JSON object: {line.strip():.80}"))
    columns = list(dict.fromkeys(key for row in rows for key in row.record))
    if rows and not 0 < len(columns) <= MAX_JSON_KEYS:
        raise DocumentError(f"Give {path.name} one JSON object on each line, with 1 to {MAX_JSON_KEYS:,} keys in all.")
    return Sheet(columns, rows, str(path))


def _parsed(text: str) -> object:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def _documents(folder: Path) -> list[SheetRow]:
    names = []
    for path in folder.rglob("*"):
        current_stop().raise_if_stopped()
        name = path.relative_to(folder)
        if not any(map(_SYSTEM_FILE.match, name.parts)) and path.is_file():
            names.append(name.as_posix())
        if len(names) > MAX_DOCUMENTS:
            raise DocumentError(f"{folder.name} holds more than {MAX_DOCUMENTS:,} files. Choose a smaller folder.")
    rows, characters = [], 0
    for number, file in enumerate(sorted(names, key=_as_listed), 1):
        current_stop().raise_if_stopped()
        try:
            text = read_document(folder / file).strip()
            problem = "" if text else f"{file} holds no text."
        except DocumentError as error:
            text, problem = "", str(error)
        if (characters := characters + len(text)) > MAX_FOLDER_CHARACTERS:
            raise DocumentError(f"{folder.name} holds more than {MAX_FOLDER_CHARACTERS:,} characters. Split it.")
        rows.append(SheetRow(number, {FILE: file, TEXT: text}, problem))
    return rows


def _as_listed(name: str) -> tuple[str, str]:
    """As a file manager sorts: 2 before 10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name.casefold()), name
