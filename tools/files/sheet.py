"""Moved to sheets/sheet.py."""

from tools.files.rows import simplify, value_text

__all__ = ["simplify", "value_text"]
