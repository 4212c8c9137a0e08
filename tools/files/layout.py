"""Moved to pdf/layout.py."""

from tools.files.pdf.layout import arrange, untangle_columns

__all__ = ["arrange", "untangle_columns"]
