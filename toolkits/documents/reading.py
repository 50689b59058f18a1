"""Any supported file as text."""

import csv
import io
import threading
from pathlib import Path

from engine.stop import current_stop
from toolkits.documents.content import DocumentError, decode, office_file, read_bytes
from toolkits.documents.grids import EXCEL_SUFFIXES, Grid, excel_grids
from toolkits.documents.html import html_text

_pdfium_lock = threading.Lock()  # PDFium crashes if two threads are in it, even with different files


def read_document(path: Path | str) -> str:
    """The text of a text, code, CSV, PDF, Word or Excel file. Raises DocumentError with the cause."""
    path = Path(path)
    return document_text(read_bytes(path), path.name)


def document_text(data: bytes, name: str, encoding: str | None = None) -> str:
    suffix = Path(name).suffix.lower()
    if suffix == ".pdf" or data.startswith(b"%PDF-"):
        return _pdf_text(data, name)
    if suffix == ".docx":
        return _word_text(data, name)
    if suffix in EXCEL_SUFFIXES:
        return "\n".join(f"# {title}\n{_as_csv(grid)}" for title, grid in excel_grids(data, name).items())
    return decode(data, name, encoding)


def _pdf_text(data: bytes, name: str) -> str:
    import pypdfium2

    pages: list[str] = []
    try:
        with _pdfium_lock, pypdfium2.PdfDocument(data) as document:
            for page in document:
                current_stop().raise_if_stopped()
                pages.append(page.get_textpage().get_text_bounded().replace("\r\n", "\n").replace("\x02", "-").strip())
                page.close()
    except pypdfium2.PdfiumError as error:
        raise DocumentError(f"{name} is damaged or has a password. Open it, and save a copy without one.") from error
    if not any(pages):
        raise DocumentError(f"{name} has no text: it is probably a scan. Run text recognition (OCR) on it first.")
    if len(pages) == 1:
        return pages[0]
    return "\n\n".join(f"[Page {number}]\n{text or '(no text)'}" for number, text in enumerate(pages, 1))


def _word_text(data: bytes, name: str) -> str:
    import mammoth

    with office_file(data, name) as file:
        return html_text(mammoth.convert_to_html(file, convert_image=lambda image: []).value)


def _as_csv(grid: Grid) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(cells for _, cells in grid)
    return text.getvalue()
