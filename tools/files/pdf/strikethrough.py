"""Mark the words of a PDF page that are struck out. The file only has a line that happens to cross them.

A chart's lines cross words too. What tells a strike is that it stands alone, and starts and ends with
letters. Distances are in heights of the text.
"""

from bisect import bisect

from tools.files.pdf.graphics import THIN, PageGraphics, is_solid_ink
from tools.files.pdf.runs import Characters
from tools.files.pdf.words import Box, Word, join_side_by_side

# Only the words whose middles are this near to a line, in points, are looked at.
_REACH_UP = 8
_REACH_DOWN = 4
_TOUCHING = 0.75  # points
# How far down a word the line is. An underline is lower.
_HIGHEST_STRIKE = 0.4
_LOWEST_STRIKE = 0.68
# How far a line's end may be from a letter's edge
_OFF_EDGE = 0.08
_OVERHANG = 0.5  # past whole words, as when a space is struck out with them


def mark_struck_words(words: list[Word], graphics: PageGraphics, characters: Characters) -> None:
    """Put `~~` around the text that is struck out."""
    if not graphics.lone_lines:
        return
    top_to_bottom = sorted(words, key=lambda word: word.middle)
    middles = [word.middle for word in top_to_bottom]
    struck_letters: dict[Word, set[int]] = {}
    for rule, path in graphics.lone_lines.items():
        if rule.bottom - rule.top >= THIN:
            continue
        y = (rule.top + rule.bottom) / 2
        nearby = top_to_bottom[bisect(middles, y - _REACH_UP) : bisect(middles, y + _REACH_DOWN)]
        line = Word("", rule.left, y, rule.right, y)
        crossed = [word for word in nearby if _runs_through(line, word)]
        if not crossed or not _fits_the_words(line, crossed) or not _touches_ink(line, crossed, characters):
            continue
        letters = {word: _letters_under(line, word, characters) for word in crossed}
        if all(letters.values()) and is_solid_ink(path) and not _meets_upright(line, graphics.rules):
            for word, positions in letters.items():
                struck_letters.setdefault(word, set()).update(positions)
    for word, struck in struck_letters.items():
        word.text = _marked_text(word.text, struck)


def _runs_through(line: Word, word: Word) -> bool:
    height = word.height
    is_at_middle = _HIGHEST_STRIKE < (line.top - word.top) / height < _LOWEST_STRIKE
    return is_at_middle and word.overlap(line) > min(height / 4, word.width / 2)


def _fits_the_words(line: Word, crossed: list[Word]) -> bool:
    """Return whether a line is mostly on the words, and reaches little past them."""
    width_on_words = sum(word.overlap(line) for word in crossed)
    if width_on_words < line.width / 2:
        return False
    phrase = join_side_by_side(crossed)
    has_whole_word = any(_is_whole(line, word) for word in crossed)
    overhang = _OVERHANG if has_whole_word else _OFF_EDGE
    return max(phrase.left - line.left, line.right - phrase.right) < overhang * phrase.height


def _touches_ink(line: Word, crossed: list[Word], characters: Characters) -> bool:
    """Return whether a line is level with the letters themselves. Some fonts claim twice their height."""
    for word in crossed:
        for index in (word.index, word.index + len(word.text) // 2):
            ink = characters.ink(index).turned_back(characters.turns)
            if ink.top < line.top < ink.bottom:
                return True
    return False


def _is_whole(line: Word, word: Word) -> bool:
    """Return whether a line runs through a word from end to end."""
    margin = word.height / 8
    return line.left < word.left + margin and line.right > word.right - margin


def _letters_under(line: Word, word: Word, characters: Characters) -> range:
    """Return the positions in a word's text that a line covers, or none if it ends amid a letter."""
    length = len(word.text)
    if _is_whole(line, word):
        return range(length)
    indexes = range(word.index, min(word.index + length, len(characters.text)))
    boxes = [characters.box(index) for index in indexes]
    covered = [position for position, box in enumerate(boxes) if line.left < box.centre < line.right]
    if not covered:
        return range(0)
    tolerance = _OFF_EDGE * word.height
    starts_at_edge = line.left < word.left or abs(line.left - boxes[covered[0]].left) < tolerance
    ends_at_edge = line.right > word.right or abs(line.right - boxes[covered[-1]].right) < tolerance
    if starts_at_edge and ends_at_edge:
        return range(covered[0], covered[-1] + 1)
    return range(0)


def _meets_upright(line: Word, rules: list[Box]) -> bool:
    """Return whether a line ends on a vertical one, as a tick does on its axis."""
    for rule in rules:
        is_beside = (
            rule.bottom - rule.top >= THIN and rule.top - _TOUCHING < line.top < rule.bottom + _TOUCHING
        )
        if is_beside and min(abs(rule.centre - line.left), abs(rule.centre - line.right)) < _TOUCHING:
            return True
    return False


def _marked_text(text: str, struck: set[int]) -> str:
    """Return a word with the letters at those positions marked, as in `~~30~~60`."""
    parts = []
    for position, letter in enumerate(text):
        if (position in struck) != (position - 1 in struck):
            parts.append("~~")
        parts.append(letter)
    if len(text) - 1 in struck:
        parts.append("~~")
    return "".join(parts)
