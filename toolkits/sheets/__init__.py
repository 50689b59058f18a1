"""A run's files: its input, and its export."""

from toolkits.sheets.export import EXPORT_SUFFIXES, check_destination, export_run
from toolkits.sheets.reading import INPUT_SUFFIXES, read_sheet, worksheets

__all__ = ["EXPORT_SUFFIXES", "INPUT_SUFFIXES", "check_destination", "export_run", "read_sheet", "worksheets"]
