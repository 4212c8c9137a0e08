"""Make a `Grid` of a PDF table's words, however its cells were found: by tags, rules or gaps."""

from collections.abc import Iterable
from itertools import chain, pairwise
from typing import NamedTuple

from tools.files.grid import Cell, Grid
from tools.files.grid.addresses import Position
from tools.files.grid.values import looks_like_value
from tools.files.pdf.words import Box, Word, group_neighbours, join_text

_COLUMN_GAP = 0.75  # in heights of the text; two numbers this far apart are not one
_BETWEEN_NUMBERS = " | "
_MOST_HEADER_ROWS = 8
_LONGEST_EXAMPLE = 40  # characters


class WordCell(NamedTuple):
    """A cell's words in reading order. It spans `across` columns and `down` rows."""

    words: list[Word]
    across: int = 1
    down: int = 1


Cells = dict[Position, WordCell]
"""The cells that have words, by the row and column of their top left. Those count from 1."""


class FoundTable(NamedTuple):
    cells: Cells
    box: Box

    def words(self) -> set[Word]:
        return set(chain.from_iterable(cell.words for cell in self.cells.values()))


def with_table(words: list[Word], table: FoundTable) -> list[Word]:
    """Return the words without a table's own, and with one `Word` that holds it where its first was."""
    own_words = table.words()
    first = next(index for index, word in enumerate(words) if word in own_words)
    after = [word for word in words[first:] if word not in own_words]
    return [*words[:first], Word("", *table.box, table=grid_of(table.cells)), *after]


def grid_of(cells: Cells) -> Grid:
    """Return the cells as a grid, which says so if one of them seems to hold two."""
    places = {at: Cell(cell_text(cell.words), cell.across, cell.down) for at, cell in cells.items()}
    grid = Grid.from_places(places, header_rows=_tagged_header_rows(cells))
    fused = [cell.text for cell in places.values() if _BETWEEN_NUMBERS in cell.text]
    if fused:
        grid.facts.append(f"Columns may be run together, as in {fused[0][:_LONGEST_EXAMPLE]!r}")
    return grid


def cell_text(words: list[Word]) -> str:
    """Return a cell's words as one line, but keep apart two numbers that would read as one, as 12 150."""
    if len(words) == 1:
        return words[0].text
    text = ""
    follows_value = False
    for line in group_neighbours(words, Word.is_level):
        phrases = group_neighbours(line, lambda word, following: not are_two_numbers(word, following))
        line_text = _BETWEEN_NUMBERS.join(join_text(phrase) for phrase in phrases)
        is_value = line_text[0].isdigit() and looks_like_value(line_text)
        if text:
            text += "\n" if follows_value and is_value else " "
        text += line_text
        follows_value = line_text[-1].isdigit() and looks_like_value(line_text)
    return text.replace("~~ ~~", " ")


def are_two_numbers(word: Word, following: Word) -> bool:
    """Return whether two neighbours on a line are numbers with the gap of two columns between them."""
    if following.left - word.right < _COLUMN_GAP * following.height:
        return False
    return looks_like_value(word.text) and looks_like_value(following.text) and following.text[0] != "("


def hides_columns(cells: Iterable[list[Word]]) -> bool:
    """Return whether the cells often have a value after a wide gap, where a further column must start."""
    line_count = 0
    gap_count = 0
    for words in cells:
        if len(words) == 1:
            line_count += 1
            continue
        for line in group_neighbours(words, Word.is_level):
            line_count += 1
            for word, following in pairwise(line):
                if following.left - word.right > following.height and looks_like_value(following.text):
                    gap_count += word.text not in "$€£"
    return gap_count >= line_count / 10


def has_stacked_values(words: list[Word]) -> bool:
    """Return whether several lines of a cell are each a value."""
    if len(words) < 2:
        return False
    lines = group_neighbours(words, Word.is_level)
    return len(lines) > 1 and sum(looks_like_value(join_text(line)) for line in lines) > 1


def _tagged_header_rows(cells: Cells) -> int | None:
    """Return the last row of the header, if the file's tags name one. A title may stand above it."""
    heading_rows = {row for (row, _), cell in cells.items() if cell.words[0].is_heading}
    other_rows = {row for (row, _), cell in cells.items() if not cell.words[0].is_heading}
    header = heading_rows - other_rows
    if not header:
        return None
    last = min(header)
    while last + 1 in header:
        last += 1
    has_body = max(other_rows, default=0) > last
    return last if has_body and last <= _MOST_HEADER_ROWS else None
