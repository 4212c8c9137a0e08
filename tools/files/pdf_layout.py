"""A page's words in reading order: column by column, but tables row by row."""

import itertools
from collections import Counter
from collections.abc import Iterator

from tools.files.pdf_grids import ruled_tables
from tools.files.pdf_lines import lines_of, mended, phrases_of
from tools.files.pdf_marks import Box
from tools.files.source import Block
from tools.files.table import Table
from tools.files.values import looks_like_value
from tools.media.word import Line, Word, flat

_PROSE_CHARS = 22
_COLUMN_LINES = 3


def arrange(words: list[Word], rules: list[Box]) -> Iterator[Block]:
    tables, words = ruled_tables(words, rules)
    phrases = [phrase for line in lines_of(words) for phrase in phrases_of(line)]
    by_place = {id(place): table for place, table in tables}
    for place, _ in tables:
        place.bottom = place.top + 1  # so that it shares a line with nothing
    for region in _regions(phrases + [place for place, _ in tables]):
        lines: list[Line] = []
        for line in region:
            for table in (by_place[id(phrase)] for phrase in line if not phrase.text):
                yield from (*_blocks(lines), table)
                lines = []
            if written := [phrase for phrase in line if phrase.text]:
                lines.append(written)
        yield from _blocks(lines)


def _regions(phrases: list[Word]) -> Iterator[list[Line]]:
    """Cut along the tallest gutter between columns of prose, and do the same with each part."""
    lines = lines_of(phrases)
    starts = Counter(int(phrase.left) for phrase in phrases if len(phrase.text) > 2)
    best = (0, 0, 0)
    for gutter in sorted(left - 2 for left, count in starts.items() if count >= _COLUMN_LINES):
        clear = [not any(phrase.left < gutter < phrase.right for phrase in line) for line in lines]
        for is_clear, run in itertools.groupby(range(len(lines)), key=clear.__getitem__):
            first, *others = run
            end = first + len(others) + 1
            if is_clear and end - first > best[2] - best[1] and _are_columns(lines[first:end], gutter):
                best = (gutter, first, end)
    gutter, first, end = best
    if not end:
        yield lines
        return
    # A running head or a page number stands apart, and belongs to neither column.
    first += _is_far(lines[first], lines[first + 1])
    end -= _is_far(lines[end - 2], lines[end - 1])
    above, beside, below = (flat(part) for part in (lines[:first], lines[first:end], lines[end:]))
    left = [phrase for phrase in beside if phrase.left < gutter]
    right = [phrase for phrase in beside if phrase.left >= gutter]
    for part in (above, left, right, below):
        yield from _regions(part) if len(part) < len(phrases) else [lines_of(part)]


def _are_columns(lines: list[Line], gutter: float) -> bool:
    sides = [[[p for p in line if (p.left > gutter) == right] for line in lines] for right in (False, True)]
    shared = sum(bool(left and right) for left, right in zip(*sides, strict=True))
    left, right = ([line for line in side if line] for side in sides)
    if min(len(left), len(right)) < _COLUMN_LINES:
        return False
    drawn = sorted((phrase.order, phrase.left > gutter) for line in lines for phrase in line)
    crossings = sum(a[1] != b[1] for a, b in itertools.pairwise(drawn))
    if crossings > max(shared, 3):  # the file goes back and forth, as in a table
        return False
    flowing = _is_prose(left) + _is_prose(right)
    return flowing == 2 or (flowing == 1 and shared < 0.7 * min(len(left), len(right)))


def _is_prose(lines: list[Line]) -> bool:
    long = sum(len(line[0].text) >= _PROSE_CHARS and not looks_like_value(line[-1].text) for line in lines)
    return long >= max(_COLUMN_LINES, len(lines) / 3)


def _is_close(upper: Line, lower: Line) -> bool:
    return lower[0].top - upper[0].bottom < lower[0].height / 2


def _is_far(upper: Line, lower: Line) -> bool:
    return lower[0].top - upper[0].bottom > 2 * max(upper[0].height, lower[0].height)


def _blocks(lines: list[Line]) -> Iterator[Block]:
    lines, start = list(mended(lines)), 0
    while start < len(lines):
        end = _table_end(lines, start)
        if end - start > 1:
            yield _table(lines[start:end])
        else:
            text = lines[start][0].text
            for last, phrase in itertools.pairwise(lines[start]):
                apart = phrase.left - last.right > 2 * phrase.height or looks_like_value(phrase.text)
                text += (" | " if apart else " ") + phrase.text
            yield text
        start = end


def _table_end(lines: list[Line], start: int) -> int:
    """A table is a run of lines with gaps in them. Short lines between these are part of it."""
    end, row = start + 1, lines[start]
    for index in range(start + 1, len(lines) if len(lines[start]) > 1 else 0):
        line = lines[index]
        if _is_far(lines[index - 1], line) or index - end > 3:
            break
        if len(line) > 1:
            end, row = index + 1, line
        elif sum(line[0].overlap(phrase) > 0 for phrase in row) > 1:
            break
        elif line[0].left >= row[1].left - 1 and _is_close(lines[index - 1], line):
            end = index + 1
    return end


def _table(lines: list[Line]) -> Table:
    """The fullest lines set the columns, so that a heading across several does not fuse them."""
    columns: list[Word] = []
    for line in sorted(lines, key=len, reverse=True):
        touched = [[column for column in columns if phrase.overlap(column) > 0] for phrase in line]
        for phrase, under in zip(line, touched, strict=True):
            if not under:
                columns.append(Word("", phrase.left, 0, phrase.right, 0))
            elif len(under) == 1 and touched.count(under) == 1:
                under[0].left = min(under[0].left, phrase.left)
                under[0].right = max(under[0].right, phrase.right)
    columns.sort(key=lambda column: column.left)
    rows: list[list[str]] = []
    for last, line in zip([None, *lines], lines, strict=False):
        row = [""] * len(columns)
        for phrase in (part for whole in line for part in _by_column(whole, columns)):
            index = max(range(len(columns)), key=lambda i: phrase.overlap(columns[i]))
            row[index] = f"{row[index]} {phrase.text}".strip()
        close = last and _is_close(last, line)
        if close and len(line) == 1 and not row[0] and not looks_like_value(line[0].text):  # a wrapped cell
            row = [f"{upper} {lower}".strip() for upper, lower in zip(rows.pop(), row, strict=True)]
        rows.append(row)
    return Table(_without_strays(rows))


def _by_column(phrase: Word, columns: list[Word]) -> Line:
    """In a crowded table, a phrase that reaches into the next column may be two cells."""
    crowded = phrase.parts and sum(phrase.overlap(column) > 0 for column in columns) > 1
    return phrases_of(phrase.parts or [], widest_space=0.4) if crowded else [phrase]


def _without_strays(rows: list[list[str]]) -> list[list[str]]:
    """A heading with nothing under it belongs to the column beside it that has no heading."""
    columns = [list(column) for column in zip(*rows, strict=True) if any(column)]
    for left, right in itertools.pairwise(columns):
        for stray, owner in ((left, right), (right, left)):
            if not any(stray[1:]) and not owner[0] and any(owner):
                owner[0], stray[0] = stray[0], ""
    return [list(row) for row in zip(*filter(any, columns), strict=True)]
