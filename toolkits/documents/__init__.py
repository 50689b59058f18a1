"""Reading the files that people have: as text, or as a table."""

from toolkits.documents.content import DocumentError
from toolkits.documents.reading import read_document
from toolkits.documents.tables import Row, Table, read_table

__all__ = ["DocumentError", "Row", "Table", "read_document", "read_table"]
