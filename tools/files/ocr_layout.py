"""Put the phrases that OCR found in reading order, by the rules that are used for a PDF's words."""

import itertools
import math
import statistics

from tools.files.grid import Grid
from tools.files.pdf.layout import arrange, untangle_columns
from tools.files.pdf.leaders import split_at_leader
from tools.files.pdf.words import Word, lines_of

__all__ = ["Word", "phrases_text"]

_LINE_POINTS = 14  # the height of a usual line in a PDF
# These are in heights of the text.
_PADDING = 0.2  # what OCR adds at each end of a box; it adds half as much above and below
_MARGIN_TOLERANCE = 1 / 3  # phrases that start this close together share a margin


def phrases_text(phrases: list[Word]) -> str:
    """Return the phrases that OCR found as lines in reading order, with table rows as `| a | b |`."""
    if not phrases:
        return ""
    parts = itertools.chain.from_iterable(map(split_at_leader, _like_pdf_words(phrases)))
    lines = untangle_columns(lines_of(parts))
    words = list(itertools.chain.from_iterable(lines))
    texts = []
    for block in arrange(words):
        if isinstance(block, Grid):
            for row in block.texts():
                texts.append(f"| {' | '.join(row)} |")
        else:
            texts.append(block)
    return "\n".join(texts)


def _like_pdf_words(phrases: list[Word]) -> list[Word]:
    """Return OCR's boxes as a PDF would give them: in points, without padding, and with even margins."""
    usual_height = statistics.median(phrase.height for phrase in phrases)
    scale = _LINE_POINTS / usual_height
    side_padding = usual_height * _PADDING
    margin = -math.inf
    words = []
    for phrase in sorted(phrases, key=lambda phrase: phrase.left):
        if phrase.left - margin > usual_height * _MARGIN_TOLERANCE:
            margin = phrase.left
        left = margin + side_padding
        right = max(phrase.right - side_padding, left)
        vertical_padding = phrase.height * _PADDING / 2
        top = phrase.top + vertical_padding
        bottom = phrase.bottom - vertical_padding
        words.append(Word(phrase.text, left * scale, top * scale, right * scale, bottom * scale))
    return words
