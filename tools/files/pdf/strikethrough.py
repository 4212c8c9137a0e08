"""Mark the words of a PDF page that are struck out. The file only has a line that happens to cross them."""

from bisect import bisect
from collections.abc import Callable

from tools.files.pdf.graphics import THIN
from tools.files.pdf.words import Box, Word, join_side_by_side

# Only the words whose middles are this near to a line, in points, are looked at.
_REACH_UP = 8
_REACH_DOWN = 4
# How far down a word the line is, as a share of its height. An underline is lower.
_HIGHEST_STRIKE = 0.4
_LOWEST_STRIKE = 0.68


def mark_struck_words(words: list[Word], rules: list[Box], text_in: Callable[[Box], str]) -> None:
    """Put `~~` around the text that a rule runs through. `text_in` returns the characters in a box."""
    top_to_bottom = sorted(words, key=lambda word: word.middle)
    middles = [word.middle for word in top_to_bottom]
    for rule in rules:
        if rule.bottom - rule.top >= THIN:
            continue
        y = (rule.top + rule.bottom) / 2
        nearby = top_to_bottom[bisect(middles, y - _REACH_UP) : bisect(middles, y + _REACH_DOWN)]
        line = Word("", rule.left, y, rule.right, y)
        crossed = [word for word in nearby if _runs_through(line, word)]
        if crossed and _fits_the_words(line, crossed):
            for word in crossed:
                word.text = _marked_text(word, line, text_in)


def _runs_through(line: Word, word: Word) -> bool:
    height = word.height
    is_at_middle = _HIGHEST_STRIKE < (line.top - word.top) / height < _LOWEST_STRIKE
    return is_at_middle and word.overlap(line) > height / 4


def _fits_the_words(line: Word, crossed: list[Word]) -> bool:
    """Return whether a line is mostly on the words, and starts and ends at them, unlike a chart's line."""
    width_on_words = sum(word.overlap(line) for word in crossed)
    if width_on_words < line.width / 2:
        return False
    phrase = join_side_by_side(crossed)
    overhang = line.width - phrase.overlap(line)
    return overhang < phrase.height


def _marked_text(word: Word, line: Word, text_in: Callable[[Box], str]) -> str:
    """Return a word's text with the part under the line marked, as in `~~30~~60`."""
    margin = word.height / 8
    starts_inside = line.left > word.left + margin
    ends_inside = line.right < word.right - margin

    struck = word.text
    if starts_inside or ends_inside:
        # The box is kept small, so that it touches no letter beside it, above it or below it.
        under_line = Box(
            left=max(line.left, word.left) + margin,
            top=word.top + 3 * margin,
            right=min(line.right, word.right) - margin,
            bottom=word.bottom - 2 * margin,
        )
        struck = text_in(under_line).strip()
    if not struck or struck not in word.text or f"~~{struck}~~" in word.text:
        return word.text

    if ends_inside:
        before, _, after = word.text.partition(struck)
    else:
        before, _, after = word.text.rpartition(struck)
    return f"{before}~~{struck}~~{after}".replace("~~~~", "")
