"""The tables in a converter's Markdown."""

import itertools
import re

from benchmarks.readers.tokens import Value
from benchmarks.tables.alignment import Given

_BAR = re.compile(r"(?<!\\)\|")
_RULE = re.compile(r"[\s|:]*-[-\s|:]*")  # | --- | --- |
_EMPTY = re.compile(r"NaN|NaT|Unnamed: \d+|")  # as pandas writes it


def markdown_tables(text: str) -> list[Given]:
    """Return each run of lines that start with a bar. Its first row that is not empty is the header."""
    tables = []
    for is_table, lines in itertools.groupby(text.splitlines(), lambda line: line.startswith("|")):
        if not is_table:
            continue
        rows = [_cells(line) for line in lines if not _RULE.fullmatch(line)]
        filled_rows = [row for row in rows if any(row)]
        if filled_rows:
            tables.append(Given(filled_rows[0], filled_rows[1:], notes=[]))
    return tables


def _cells(line: str) -> list[Value]:
    texts = [text.strip().replace("\\n", " ") for text in _BAR.split(line.rstrip())[1:-1]]
    return [None if _EMPTY.fullmatch(text) else text for text in texts]
