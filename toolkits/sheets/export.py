"""A run's rows and results as a CSV, Excel or JSONL file."""

import csv
import errno
import io
import json
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import date
from pathlib import Path
from tempfile import gettempdir
from typing import Any
from zipfile import ZipFile

from engine.errors import ChainringError
from engine.paths import replacing
from engine.runs import Row, RowState, Run, cell_text
from engine.runs.template import loose
from toolkits.documents.grids import EXCEL_SUFFIXES
from toolkits.sheets.reading import FILE

EXPORT_SUFFIXES = (".csv", ".xlsx", ".jsonl")
LONGEST_EXCEL_CELL = 32_767
MOST_EXCEL_COLUMNS = 16_384

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
_PLAIN_NUMBER = re.compile(r"-\d[\d.,]*(?:[eE][+-]?\d+)?%?")
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")

Record = dict[str, Any]


def check_destination(path: Path | str, source: str) -> Path:
    """Refuse a file that cannot be written, or that is the input."""
    path = Path(path).expanduser().resolve()
    if path.suffix.lower() not in EXPORT_SUFFIXES:
        raise ChainringError(f"Cannot tell the format of {path.name}. End its name in {', '.join(EXPORT_SUFFIXES)}.")
    if source and Path(source).exists() and path.exists() and path.samefile(source):
        raise ChainringError(f"{path.name} is the input, which is never overwritten. Choose another name.")
    if source and path.is_relative_to(source):
        raise ChainringError(f"{path.name} would be a part of the input. Choose a place outside {source}.")
    if path.is_dir() or not path.parent.is_dir() or not os.access(path.parent, os.W_OK):
        raise ChainringError(f"Cannot write {path}. Choose a file in a folder that exists and that you may write to.")
    return path


def export_run(run: Run, rows: Iterable[Row], path: Path | str) -> None:
    """The file is replaced whole or not at all."""
    path = check_destination(path, run.path)
    kept = [FILE] if run.path and Path(run.path).is_dir() else list(run.input_columns)
    added = _unused_names([*run.job.result_names, "status", "error"], kept)
    write = {".csv": _write_csv, ".xlsx": _write_excel, ".jsonl": _write_jsonl}[path.suffix.lower()]
    records: Iterable[Record] = _records(run, rows, kept, added)
    if write is _write_excel and Path(run.path).suffix.lower() in EXCEL_SUFFIXES:
        records = _retyped(list(records), kept)
    try:
        with replacing(path) as draft:
            write(draft, [*kept, *added], records)
    except OSError as error:
        is_full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        advice = "Make room on the disk" if is_full else "Close any program that has it open"
        raise ChainringError(f"Could not write {path}: {error.strerror}. {advice}, and export again.") from error


def _unused_names(wanted: Sequence[str], taken: Sequence[str]) -> list[str]:
    names = list(taken)
    for name in wanted:
        while loose(name) in map(loose, names):
            name = f"run_{name}"
        names.append(name)
    return names[len(taken) :]


def _records(run: Run, rows: Iterable[Row], kept: Sequence[str], added: Sequence[str]) -> Iterator[Record]:
    results = run.job.result_names
    for row in rows:
        state = RowState.QUEUED if row.state is RowState.RUNNING else row.state
        outcome = [*map(row.values.get, results), str(state), row.error]
        yield {name: row.record[name] for name in kept if name in row.record} | dict(zip(added, outcome, strict=True))


def _retyped(records: list[Record], names: Sequence[str]) -> list[Record]:
    """A workbook's columns of numbers or dates were read as text, which Excel would neither add up nor sort."""
    for name in names:
        with suppress(ValueError):
            values = [_typed(record[name]) for record in records]
            for record, value in zip(records, values, strict=True):
                record[name] = value
    return records


def _typed(text: str) -> float | date | None:
    """Raises ValueError if anything would be lost, such as a leading zero."""
    if not text:
        return None
    if re.fullmatch(r"(19|[2-9]\d)\d\d-\d\d-\d\d", text):
        return date.fromisoformat(text)
    if f"{(number := float(text)):.15g}" != text or not abs(number) < 10**15:
        raise ValueError
    return number


def _write_jsonl(path: Path, header: Sequence[str], records: Iterable[Record]) -> None:
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="\n") as file:
        file.writelines(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def _write_csv(path: Path, header: Sequence[str], records: Iterable[Record]) -> None:
    with path.open("w", encoding="utf-8", errors="replace", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(map(_csv_cell, header))
        writer.writerows([_csv_cell(record.get(name)) for name in header] for record in records)


def _csv_cell(value: object) -> str:
    text = cell_text(value)
    return f"'{text}" if _FORMULA.match(text) and not _PLAIN_NUMBER.fullmatch(text) else text


def _write_excel(path: Path, header: Sequence[str], records: Iterable[Record]) -> None:
    import openpyxl
    from lxml.etree import LxmlError
    from openpyxl.cell import WriteOnlyCell

    if len(header) > MOST_EXCEL_COLUMNS:
        raise ChainringError(f"Excel holds at most {MOST_EXCEL_COLUMNS:,} columns. Export to .csv or .jsonl.")
    workbook = openpyxl.Workbook(write_only=True)
    sheet = workbook.create_sheet("Results")
    sheet.freeze_panes = "A2"

    def cell(name: str, value: object) -> object:
        if isinstance(value, date | None) or (isinstance(value, int | float) and abs(value) < 10**15):
            return value
        if len(text := _NOT_IN_XML.sub("\ufffd", cell_text(value))) > LONGEST_EXCEL_CELL:
            raise ChainringError(
                f"A cell of {name} is longer than the {LONGEST_EXCEL_CELL:,} characters that Excel holds. "
                "Export to .csv or .jsonl."
            )
        written = WriteOnlyCell(sheet, text or None)
        written.data_type = "s"  # never a formula
        return written

    packed = io.BytesIO()  # a save that meets a full disk leaves parts open, which print tracebacks later
    try:
        try:
            sheet.append([cell(name, name) for name in header])
            for record in records:
                sheet.append([cell(name, record.get(name)) for name in header])
        finally:
            sheet.close()
            workbook.save(packed)  # which also removes the library's own temporary file
        _require_whole(packed, sheet.path)
    except (OSError, LxmlError) as error:
        raise ChainringError(
            f"Could not build the workbook in {gettempdir()}. Make room there, or export to .csv or .jsonl."
        ) from error
    path.write_bytes(packed.getbuffer())


def _require_whole(workbook: io.BytesIO, sheet: str) -> None:
    """lxml says nothing if the last write to its temporary file fails."""
    ending = b"</worksheet>"
    with ZipFile(workbook) as archive, archive.open(sheet.lstrip("/")) as xml:
        xml.seek(-len(ending), os.SEEK_END)
        if xml.read() != ending:
            raise OSError("the worksheet was cut short")
