"""Moved to blocks.py, input_file.py and size_limits.py."""

from tools.files.blocks import Block, Media, Tabular
from tools.files.input_file import InputFile as Source
from tools.files.input_file import InputFile, check_in_workspace, password_error
from tools.files.size_limits import (
    MAX_CELLS,
    MAX_NESTING,
    MAX_PAGES,
    MAX_TEXT_BYTES,
    check_file_size,
    check_table_size,
    limit_error,
)

__all__ = [
    "MAX_CELLS",
    "MAX_NESTING",
    "MAX_PAGES",
    "MAX_TEXT_BYTES",
    "Block",
    "InputFile",
    "Media",
    "Source",
    "Tabular",
    "check_file_size",
    "check_in_workspace",
    "check_table_size",
    "limit_error",
    "password_error",
]
