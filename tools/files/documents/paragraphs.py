"""What Word and OpenDocument paragraphs have in common."""

from collections.abc import Iterable

from tools.files.blocks import Block
from tools.files.marks import TextRun

ParagraphItem = TextRun | Block
"""A piece of a paragraph's text, or something to show after the paragraph, such as a picture."""

_DEEPEST_HEADING = 6  # in Markdown


def runs_and_blocks(items: Iterable[ParagraphItem]) -> tuple[list[TextRun], list[Block]]:
    """Separate a paragraph's own text from the blocks that are to follow it."""
    runs = []
    blocks = []
    for item in items:
        if isinstance(item, TextRun):
            runs.append(item)
        else:
            blocks.append(item)
    return runs, blocks


def heading(text: str, level: int) -> str:
    """Return a Markdown heading, such as `## Results` for level 2."""
    hashes = "#" * min(level, _DEEPEST_HEADING)
    return f"{hashes} {text}"
