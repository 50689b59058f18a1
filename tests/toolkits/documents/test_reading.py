import pytest

from tests.sample_documents import pdf_bytes, save_word, save_workbook
from toolkits.documents import DocumentError, content, read_document


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "windows-1252"])
def test_text_reads_the_same_however_it_was_saved(tmp_path, encoding):
    (tmp_path / "a.py").write_bytes("café = 5  # €\r\n    more\r\n".encode(encoding))
    assert read_document(tmp_path / "a.py") == "café = 5  # €\n    more\n"


def test_an_empty_file_is_empty_text(tmp_path):
    (tmp_path / "a.txt").touch()
    assert read_document(tmp_path / "a.txt") == ""


def test_a_pdf_gives_its_text(tmp_path):
    (tmp_path / "a.PDF").write_bytes(pdf_bytes("Rent is due"))
    assert read_document(tmp_path / "a.PDF") == "Rent is due"


def test_word_keeps_tables_and_tracked_insertions_but_not_deletions(tmp_path):
    cells = "".join(f"<tc><p><r><t>{text}</t></r></p></tc>" for text in ("Tea", "4"))
    body = f"<p><ins><r><t>New</t></r></ins><del><r><delText>Old</delText></r></del></p><tbl><tr>{cells}</tr></tbl>"
    assert read_document(save_word(tmp_path / "a.docx", body)).replace(" ", "").startswith("New\n\nTea|4\n")


def test_a_workbook_gives_every_filled_sheet(tmp_path):
    path = save_workbook(tmp_path / "a.xlsx", May=[["Tea", 4.5]], June=[["Jam", 2]])
    assert read_document(path) == "# May\nTea,4.5\n\n# June\nJam,2\n"


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("scan.pdf", pdf_bytes(""), "has no text"),
        ("a.pdf", b"nonsense", "damaged"),
        ("a.docx", b"nonsense", "damaged"),
        ("a.xlsx", b"PK\x05\x06" + bytes(18), "damaged"),
        ("a.xls", b"", r"as \.xlsx"),
        ("a.png", b"\x89PNG\0\0\0", "not text"),
        ("big.txt", b"a" * 2001, "larger than"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unreadable_file_names_the_cause(tmp_path, monkeypatch, name, data, message):
    monkeypatch.setattr(content, "MAX_BYTES", 2000)
    (tmp_path / name).write_bytes(data)
    with pytest.raises(DocumentError, match=message):
        read_document(tmp_path / name)
