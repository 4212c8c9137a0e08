"""Reads files of every kind. Start at `_reading`; `_kinds` picks the parser, and `_views` runs it."""
