"""Moved to sheets/csv_file.py."""

from tools.files.rows import SEPARATORS, SINGLE_COLUMN, QuoteError, parse_rows

__all__ = ["SEPARATORS", "SINGLE_COLUMN", "QuoteError", "parse_rows"]
