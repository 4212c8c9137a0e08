"""Put the words of a PDF page or of OCR in reading order, and find the tables that have no ruled lines.

The order in which a file draws its words is nearly always the reading order, so it is the starting point.
A paragraph is joined into one block before tables are looked for, so that none can shuffle its words.
Distances are in heights of the text.

liteparse and pdf-inspector do this too, but keep fewer words and cells of the benchmark's files.
"""

import re
import statistics
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, pairwise

from tools.files.pdf.words import Line, Word, join, lines_of, runs
from tools.files.table import Table
from tools.files.values import looks_like_value

_BULLET = re.compile(r"[^\w\s]|\(?\w{1,2}\)|\w{1,3}\.|\[\w+\]")
_LEADER = re.compile(r"(?: ?\.){6,} ?")
_MAX_JUMPS = 300  # a page with more is a map or a plot, and stays in the order drawn


def arrange(words: list[Word]) -> Iterator[str | Table]:
    """Yield a page's text and tables in reading order, given its words in the order drawn."""
    lines = runs(words, lambda a, b: a.is_level(b) and not (a.table or b.table))
    for region in _regions([*_blocks(untangle_columns([*_phrases(lines)]))]):
        yield from _text_and_tables(_rows(region))


def _phrases(lines: list[Line]) -> Iterator[Line]:
    """Split each line at its wide gaps, unless they are justified prose's: equal, and not lined up."""
    split = [[], *map(_split, lines), []]
    for line, above, cells, below in zip(lines, split, split[1:], split[2:], strict=False):
        if len(cells) > 1 and sum(looks_like_value(word.text) for word in line) < len(line) / 2:
            gaps = [-a.overlap(b) for a, b in pairwise(line)]
            space, edges = statistics.median_low(gaps), set().union(*map(_edges, above + below))
            equal = max(map(len, runs(gaps, lambda a, b: abs(a - b) < a / 5))) > (1 if len(gaps) < 4 else 2)
            lined_up = sum(bool(edges & _edges(cell)) for cell in cells[1:-1]) >= (len(cells) - 1) / 2
            if equal and not lined_up and space < 4 * line[0].height:
                cells = _split(line, min(3 * space, space + line[0].height * 1.2))
        yield cells


def _edges(word: Word) -> set[tuple[int, int]]:
    return set(enumerate(map(round, (word.left, (word.left + word.right) / 2, word.right))))


def _split(line: Line, space: float = 0) -> Line:
    """Join the words that are less than `space` or an ordinary space apart, and a bullet to its item."""

    def together(a: Word, b: Word) -> bool:
        if b.left - a.right < 0.4 * b.height and a.lines == b.lines == 1 and a.left < b.right:  # most words
            return True
        if b.text == a.text[-1:] == "." and b.left - a.right < 3 * (b.right - b.left):  # a row of dots
            return True
        bullet = a is line[0] and b.text[0].isalpha() and _BULLET.fullmatch(a.text)
        numbers = a.text[-1].isdigit() and looks_like_value(b.text)
        widest = 3 if bullet else 9 if a.text in "$€£" else 0.4 if numbers else 0.75
        return a.lines == b.lines == 1 and -a.overlap(b) < max(space, widest * max(a.height, b.height))

    return [join(words) for words in runs(line, together)]


def untangle_columns(lines: list[Line]) -> list[Line]:
    """Where lines run across two columns of prose, as OCR's do, put the left column before the right."""
    starts = Counter(int(phrase.left) - 1 for line in lines for phrase in line[1:] if " " in phrase.text)
    for gutter, _ in starts.most_common(4):
        clear = {line[0] for line in lines if not any(p.left < gutter < p.right for p in line)}
        stretches, lines = runs(lines, lambda a, b: {a[0], b[0]} <= clear and _gap(a, b) < 3), []  # noqa: B023
        for stretch in stretches:
            left = [part for line in stretch if (part := [p for p in line if p.left < gutter])]
            right = [part for line in stretch if (part := [p for p in line if p.left >= gutter])]
            sides = [[*chain(*left)], [*chain(*right)]]
            tangled = len(left + right) > len(stretch) + 1 and all(map(_runs_on, sides))
            lines += left + right if tangled and any(map(_is_long, sides)) else stretch
    return lines


def _runs_on(phrases: list[Word]) -> bool:
    """Return whether the phrases, unlike a table's cells, often start in mid-sentence."""
    return sum(p.text[:1].islower() and " " in p.text for p in phrases) >= len(phrases) / 4


def _is_long(phrases: list[Word]) -> bool:
    """Return whether most of the phrases are as long as a line of prose."""
    return statistics.median_high((p.right - p.left) / p.height for p in phrases) > 8


def _gap(upper: list[Word], lower: list[Word]) -> float:
    """Return how far `lower` starts below the end of `upper`."""
    height = min(upper[0].height, lower[0].height, 20)  # a ruled table has no height of text
    return (min(word.top for word in lower) - max(word.bottom for word in upper)) / height


def _blocks(lines: list[Line]) -> Iterator[Word]:
    """Join the phrases that were drawn one under the other, if they are a paragraph or a wrapped cell."""
    before = {line[-1]: line[-2] for line in lines if len(line) > 1}
    row_starts = set()
    for index, line in enumerate(lines):
        if len(line) > 1 and not any(
            line[0].is_beside(cell[-1]) for cell in lines[max(index - 5, 0) : index]
        ):
            row_starts.add(line[0])

    def wraps(a: Word, b: Word) -> bool:
        if b in row_starts or a.table or b.table or (a in before and b.left < before[a].right):
            return False
        spacing = 1.3 if _is_long([a]) and a.right > b.right - 4 * b.height else 0.5
        number = " " not in b.text and looks_like_value(b.text) and not _is_long([a])
        return a.overlap(b) > 0 and -0.5 < _gap([a], [b]) < spacing and not number

    stacks = {join(stack, "\n"): stack for stack in runs(chain(*lines), wraps)}
    for row, following in pairwise([*runs(stacks, Word.is_beside), []]):
        has_cells = len(row) > 1 and min(block.lines for block in row) <= 3  # taller ones are whole columns
        for block in row:
            widths = [phrase.right - phrase.left for phrase in stacks[block]]
            paragraph = (
                block.lines > 2 and _is_long([block]) and statistics.median(widths) > max(widths) * 0.8
            )
            cell = has_cells and not any(map(block.is_level, following[:1]))
            yield from [block] if paragraph or cell else stacks[block]


def _regions(blocks: list[Word]) -> list[list[Word]]:
    """Split the blocks where the drawing jumps, as it does to a new column, and put the parts in order.

    A part that fills in the one before, such as a table's next column or a form's values, is added to it.
    """

    def follows(a: Word, b: Word) -> bool:
        next_cell = a.is_beside(b) and b.top > a.top - 2 * b.height and a.lines + b.lines < 16
        return next_cell or -3 < _gap([a], [b]) < 30

    if len(parts := runs(blocks, follows)) > _MAX_JUMPS:
        return parts
    regions: list[list[Word]] = []
    for part in parts:
        place = len(regions)
        while place and _gap(part, regions[place - 1]) > 0:
            place -= 1
        if place and _fills_in(part, regions[place - 1]):
            regions[place - 1] += part
        else:
            regions.insert(place, part)
    return regions


def _fills_in(part: list[Word], region: list[Word]) -> bool:
    """Return whether `part` mostly fits in the region's gaps, and puts no prose beside other text."""
    top, bottom = min(block.top for block in region), max(block.bottom for block in region)
    beside = [block for block in part if block.top < bottom and block.bottom > top]
    paragraphs = [block for block in region if block.table or block.lines > 2]
    prose = [b for b in beside if any(map(b.is_level, region if _is_long([b]) else paragraphs))]
    return sum(len(block.text) for block in prose) <= sum(len(block.text) for block in beside) / 2


def _rows(blocks: list[Word]) -> list[Line]:
    """Group blocks into rows: those that were drawn side by side, and those whose first lines are level."""
    drawn = {}
    for row in runs(blocks, Word.is_beside):
        first = min(row, key=lambda block: block.top)
        drawn[replace(first, bottom=first.top + (0 if first.table else first.height), lines=1)] = row
    rows = ([block for first in line for block in drawn[first]] for line in lines_of(drawn))
    return [_split(sorted(row, key=lambda block: block.left)) for row in rows]


def _text_and_tables(rows: list[Line]) -> Iterator[str | Table]:
    """Yield each run of rows with several cells as a table, and the other rows as text."""
    start = 0
    while start < len(rows):
        end, first = start + 1, rows[start]
        for index in range(end, len(rows) if len(first) > 1 else 0):
            row, last = rows[index], rows[end - 1]
            across = len(row) == 1 and sum(row[0].overlap(cell) > 0 for cell in last) > 1
            far = _gap(rows[index - 1], row) > (7 if len(row) == len(last) else 2)
            if across or far or row[0].table or index - end > 2:
                break
            end = index + 1 if len(row) > 1 else end
        if all(len(row) == 2 and _BULLET.fullmatch(row[0].text) and _is_long(row) for row in rows[start:end]):
            yield from (f"{bullet.text} {item.text}" for bullet, item in rows[start:end])
        elif end - start > 1:
            yield _table(rows[start:end])
        else:
            space = 0 if any(looks_like_value(block.text) for block in first) else 3 * first[0].height
            separator = " | " if all(block.lines == 1 for block in first) else "\n"
            yield first[0].table or _LEADER.sub(" … ", separator.join(b.text for b in _split(first, space)))
        start = end


def _table(rows: list[Line]) -> Table:
    """Build a table. The fullest rows set its columns, so that a wide heading does not merge them."""
    columns: list[Word] = []
    for row in sorted(rows, key=len, reverse=True):
        touched = [[i for i, column in enumerate(columns) if cell.overlap(column) > 0] for cell in row]
        for cell, under in zip(row, touched, strict=True):
            if not under:
                columns.append(replace(cell, text=""))
            elif len(under) == 1 and touched.count(under) == 1:
                columns[under[0]] = join([columns[under[0]], replace(cell, text="")], "")
    columns.sort(key=lambda column: column.left)
    texts = [[""] * len(columns) for _ in rows]
    for row, text in zip(rows, texts, strict=True):
        for cell in row:
            index = columns.index(max(columns, key=cell.overlap))
            text[index] = " ".join(f"{text[index]} {_LEADER.sub(' ', cell.text)}".split())
    return Table(texts)
