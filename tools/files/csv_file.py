"""Moved to sheets/csv_file.py."""

from tools.files.sheets.csv_file import SEPARATORS, SINGLE_COLUMN, QuoteError, parse_rows

__all__ = ["SEPARATORS", "SINGLE_COLUMN", "QuoteError", "parse_rows"]
