"""From a file to its bytes, and from bytes to text."""

import io
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from engine.errors import ChainringError, Stopped

MAX_BYTES = 100_000_000
MAX_UNPACKED_BYTES = 500_000_000
SAVE_AS = {".doc": ".docx", ".odt": ".docx", ".pages": ".docx", ".xls": ".xlsx", ".ods": ".xlsx", ".numbers": ".xlsx"}


class DocumentError(ChainringError):
    pass


def read_bytes(path: Path) -> bytes:
    if better := SAVE_AS.get(path.suffix.lower()):
        raise DocumentError(f"Chainring cannot read {path.suffix} files. Save {path.name} as {better} and try again.")
    try:
        if not path.is_file():
            raise DocumentError(f"There is no file at {path}. Check its name.")
        if path.stat().st_size > MAX_BYTES:
            raise DocumentError(f"{path.name} is larger than {MAX_BYTES // 10**6} MB. Split it into smaller files.")
        return path.read_bytes()
    except OSError as error:
        raise DocumentError(f"Could not read {path}: {error.strerror}. Check that you can open it.") from error


def decode(data: bytes, name: str, declared: str | None = None, *, is_html: bool = False) -> str:
    from bs4 import UnicodeDammit

    usual = None if is_html else ["utf-8", "windows-1252"]  # these would come before a page's <meta>
    text = UnicodeDammit(data, [declared] if declared else [], is_html=is_html, user_encodings=usual).unicode_markup
    if text is None or "\0" in text:
        raise DocumentError(f"{name} is not text. Chainring reads text, PDF, Word, CSV and Excel.")
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


@contextmanager
def office_file(data: bytes, name: str) -> Iterator[io.BytesIO]:
    """Lend a Word or Excel file to its parser."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise DocumentError(f"{name} unpacks to more than {MAX_UNPACKED_BYTES // 10**6} MB. Split it.")
        yield io.BytesIO(data)
    except (ChainringError, Stopped):
        raise
    except Exception as error:  # the parsers raise every kind of error for a broken file
        raise DocumentError(f"{name} is damaged or has a password. Open it, and save a copy without one.") from error
