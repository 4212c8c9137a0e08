"""Put the words of a PDF page or of OCR in reading order: prose column by column, tables row by row."""

import itertools
import statistics
from collections import Counter
from collections.abc import Iterator

from tools.files.pdf_grids import ruled_tables
from tools.files.table import Table
from tools.files.values import looks_like_value
from tools.files.words import NO_ORDER, Box, Line, Word, flatten, join_justified, lines_of, phrases_of

_PROSE_CHARS = 22
_MIN_COLUMN_LINES = 3


def arrange(words: list[Word], rules: list[Box]) -> Iterator[str | Table]:
    """Yield a page's lines of text and its tables in reading order. `rules` are its drawn lines."""
    tables, words = ruled_tables(words, rules)
    # OCR gives whole phrases already, and its boxes can reach across the gap between two columns.
    phrases = words if _from_ocr(words) else flatten([phrases_of(line) for line in lines_of(words)])
    # An empty word stands in for each ruled table, to find the table's turn among the lines.
    by_placeholder = {id(placeholder): table for placeholder, table in tables}
    for placeholder, _ in tables:
        placeholder.bottom = placeholder.top + 1  # so that it shares a line with nothing
    for region in _regions(phrases + [placeholder for placeholder, _ in tables]):
        lines: list[Line] = []
        for line in region:
            for table in (by_placeholder[id(phrase)] for phrase in line if not phrase.text):
                yield from (*_text_and_tables(lines), table)
                lines = []
            if written := [phrase for phrase in line if phrase.text]:
                lines.append(phrases_of(written) if _from_ocr(written) else written)
        yield from _text_and_tables(lines)


def _from_ocr(words: list[Word]) -> bool:
    return any(word.order == NO_ORDER for word in words)


def _regions(phrases: list[Word]) -> Iterator[list[Line]]:
    """Yield the page's regions in reading order, splitting it at each gap between columns of prose."""
    lines = lines_of(phrases)
    starts = Counter(int(phrase.left) for phrase in phrases if len(phrase.text) > 2)
    best = (0, 0, 0)
    for gutter in sorted(left - 2 for left, count in starts.items() if count >= _MIN_COLUMN_LINES):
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
    above, beside, below = (flatten(part) for part in (lines[:first], lines[first:end], lines[end:]))
    left = [phrase for phrase in beside if phrase.left < gutter]
    right = [phrase for phrase in beside if phrase.left >= gutter]
    for part in (above, left, right, below):
        yield from _regions(part) if len(part) < len(phrases) else [lines_of(part)]


def _are_columns(lines: list[Line], gutter: float) -> bool:
    """Return whether the lines are two columns of prose, left and right of `gutter`, and not a table."""
    sides = [[[p for p in line if (p.left > gutter) == right] for line in lines] for right in (False, True)]
    shared = sum(bool(left and right) for left, right in zip(*sides, strict=True))
    left, right = ([line for line in side if line] for side in sides)
    if min(len(left), len(right)) < _MIN_COLUMN_LINES:
        return False
    if _from_ocr(lines[0]):  # there is no drawing order, so only the wording tells prose from a table
        return _is_running_text(left) and _is_running_text(right)
    drawn = sorted((phrase.order, phrase.left > gutter) for line in lines for phrase in line)
    crossings = sum(a[1] != b[1] for a, b in itertools.pairwise(drawn))
    if crossings > max(shared, 3):  # the file goes back and forth, as in a table
        return False
    flowing = _is_prose(left) + _is_prose(right)
    return flowing == 2 or (flowing == 1 and shared < 0.7 * min(len(left), len(right)))


def _is_prose(lines: list[Line]) -> bool:
    long = sum(len(line[0].text) >= _PROSE_CHARS and not looks_like_value(line[-1].text) for line in lines)
    return long >= max(_MIN_COLUMN_LINES, len(lines) / 3)


def _is_running_text(lines: list[Line]) -> bool:
    """Return whether the lines are long and, unlike a table's cells, often start in mid-sentence."""
    texts = [phrase.text for phrase in flatten(lines)]
    continued = sum(text[0].islower() and " " in text for text in texts)
    return statistics.median(len(text.split()) for text in texts) >= 4 and continued >= len(texts) / 5


def _is_close(upper: Line, lower: Line) -> bool:
    return lower[0].top - upper[0].bottom < lower[0].height / 2


def _is_far(upper: Line, lower: Line) -> bool:
    return lower[0].top - upper[0].bottom > 2 * max(upper[0].height, lower[0].height)


def _text_and_tables(lines: list[Line]) -> Iterator[str | Table]:
    lines, start = list(join_justified(lines)), 0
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
    """Return the index after the table that starts at `start`: a run of lines with several phrases."""
    end, row = start + 1, lines[start]
    for index in range(start + 1, len(lines) if len(lines[start]) > 1 else 0):
        above, line = lines[index - 1], lines[index]
        # Tables in pictures often have tall rows, so distance does not end them.
        if (_is_far(above, line) and not _from_ocr(line)) or index - end > 3:
            break
        if len(line) > 1:
            end, row = index + 1, line
        elif sum(line[0].overlap(phrase) > 0 for phrase in row) > 1:
            break
        elif line[0].left >= row[1].left - 1 and _is_close(above, line):  # a wrapped cell
            end = index + 1
        elif _from_ocr(line) and (len(line[0].text.split()) > 2 or _is_far(above, line)):  # a heading
            break
    return end


def _table(lines: list[Line]) -> Table:
    """Build a table. The fullest lines set its columns, so that a wide heading does not merge them."""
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
        for phrase in (part for whole in line for part in _split_by_column(whole, columns)):
            index = max(range(len(columns)), key=lambda i: phrase.overlap(columns[i]))
            row[index] = f"{row[index]} {phrase.text}".strip()
        close = last and _is_close(last, line)
        if close and len(line) == 1 and not row[0] and not looks_like_value(line[0].text):  # a wrapped cell
            row = [f"{upper} {lower}".strip() for upper, lower in zip(rows.pop(), row, strict=True)]
        rows.append(row)
    return Table(_move_stray_headings(rows))


def _split_by_column(phrase: Word, columns: list[Word]) -> Line:
    """Split a phrase that covers several columns at its wider spaces, as it may be several cells."""
    crowded = phrase.parts and sum(phrase.overlap(column) > 0 for column in columns) > 1
    return phrases_of(phrase.parts or [], widest_space=0.4) if crowded else [phrase]


def _move_stray_headings(rows: list[list[str]]) -> list[list[str]]:
    """Move a heading with nothing under it to the column beside it, if that one has no heading."""
    columns = [list(column) for column in zip(*rows, strict=True) if any(column)]
    for left, right in itertools.pairwise(columns):
        for stray, owner in ((left, right), (right, left)):
            if not any(stray[1:]) and not owner[0] and any(owner):
                owner[0], stray[0] = stray[0], ""
    return [list(row) for row in zip(*filter(any, columns), strict=True)]
