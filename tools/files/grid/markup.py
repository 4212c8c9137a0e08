"""Write a table's row as text, and take the Markdown off a cell's text."""

import re
from collections.abc import Iterable

from tools.support.links import LINK

_EMPHASIS = re.compile(r"(?<![\w*])(\*{1,3})(?=\S)([^*\n]++)(?<=\S)\1(?![\w*])")  # *a*, **a** or ***a***
_BOLD = re.compile(r"(?<![\w*])\*\*(?=\S)([^*]++)(?<=\S)\*\*(?!\w)")  # over lines, or as in **12***
_COLOURED = re.compile(r"\[([^\[\]]*+)\]\{[A-Za-z, ]++\}")  # [a]{red}


def row_text(cells: Iterable[str]) -> str:
    """Return a row on one line, as `|a|b|`. Inside a cell, `|` becomes `¦` and a line break `<br>`."""
    joined = "|".join([cell.replace("|", "¦") for cell in cells])
    return f"|{joined}|".replace("\n", "<br>")


def plain(markdown: str) -> str:
    """Return a cell's text without links, bold, italics and colours. What is struck out stays marked."""
    if "[" not in markdown and "*" not in markdown:
        return markdown.strip()
    text = LINK.sub(r"\1", markdown)
    text = LINK.sub(r"\1", text)  # one may have been inside another
    text = _COLOURED.sub(r"\1", text)
    text = _EMPHASIS.sub(r"\2", text)
    text = _EMPHASIS.sub(r"\2", text)  # likewise
    return _BOLD.sub(r"\1", text).strip()
