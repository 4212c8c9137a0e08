"""Moved to pdf/words.py."""

from tools.files.pdf.words import Word, lines_of

__all__ = ["Word", "lines_of"]
