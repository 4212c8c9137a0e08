"""What a reader yields: blocks, each of which is some text, a table, or a picture or recording."""

from collections.abc import Iterable
from typing import NamedTuple

from tools.files.grid import Grid
from tools.files.grid.as_text import grid_text
from tools.files.input_file import InputFile

SCRIPTS_NOTE = "Scripts may build this page"
"""How the note begins that a web page's text has if it may be incomplete. The web tools look for it."""


class Media(NamedTuple):
    """An image, audio or video file. The parent process reads it, because that may need a model."""

    name: str
    kind: str


Block = str | Grid | Media


def cell_text(blocks: Iterable[Block], inner_tables: list[Block], source: InputFile) -> str:
    """Return a cell's blocks as text. A table among them goes to `inner_tables`, to follow the outer one."""
    kept: list[Block] = []
    for block in blocks:
        if not isinstance(block, Grid):
            kept.append(block)
            continue
        if not block.label:  # else it is from a cell further in
            block.label = f"[Inner table {next(source.table_numbers)}]"
            kept.append(block.label)
        inner_tables.append(block)
    return blocks_text(kept).strip()


def blocks_text(blocks: Iterable[Block]) -> str:
    """Return blocks as one text, each starting on a new line."""
    texts = []
    for block in blocks:
        if isinstance(block, str):
            text = block
        elif isinstance(block, Media):
            text = block.name
        else:
            text = grid_text(block)
        if text:
            texts.append(text)
    return "\n".join(texts)
