"""Files

Read, search, write and move files, and count and total tables, in the folders that you grant.
"""

from toolkits.builtin.files.browsing import list_files, read_file, search_files
from toolkits.builtin.files.changing import move_file, undo_file_change, write_file
from toolkits.builtin.files.folders import Settings
from toolkits.builtin.files.tables import count_rows, find_rows, total_column

__all__ = [
    "Settings",
    "count_rows",
    "find_rows",
    "list_files",
    "move_file",
    "read_file",
    "search_files",
    "total_column",
    "undo_file_change",
    "write_file",
]
