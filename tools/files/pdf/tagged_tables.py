"""Fill a page's tagged tables with their words. Tags are believed unless the page itself belies them."""

from bisect import bisect_left
from collections import Counter, defaultdict
from itertools import pairwise

from tools.files.grid.addresses import Position
from tools.files.pdf.cells import Cells, FoundTable, WordCell, has_stacked_values, hides_columns
from tools.files.pdf.tags import TaggedCell, TaggedTable
from tools.files.pdf.words import Box, Word, box_around


def fill_tables(
    tables: list[TaggedTable], words_by_content_id: dict[int, list[Word]], page_words: list[Word]
) -> list[FoundTable]:
    """Return the tables whose tags fit the page. Headings are marked as such in the others too."""
    unused = dict(words_by_content_id)  # a word is in one cell, even if two tags claim it
    found = []
    for tagged_rows in tables:
        rows = []
        for tagged_row in tagged_rows:
            rows.append([_with_words(cell, unused) for cell in tagged_row])
        cells = _without_spacers(_placed(rows))
        if not cells:
            continue
        words = [word for cell in cells.values() for word in cell.words]
        table = FoundTable(cells, box_around(words))
        if _is_table(cells) and _is_in_order(cells) and _has_all_words(table, page_words):
            found.append(table)
    return found


def adds_to(tagged: FoundTable, ruled: FoundTable) -> bool:
    """Return whether tags show words, columns or full rows that a table's rules do not.

    If not, the rules say more. Word tags no spans and no repeated header, and tags that a program guessed
    often make a row of each line of a cell.
    """
    ruled_place: dict[Word, Position] = {}
    for at, cell in ruled.cells.items():
        ruled_place |= dict.fromkeys(cell.words, at)
    cells_in_row = Counter(row for row, _ in tagged.cells)
    half_a_row = max(cells_in_row.values()) / 2

    tagged_places = defaultdict(list)
    for at, cell in tagged.cells.items():
        if cell.words[0] not in ruled_place:
            return True
        tagged_places[ruled_place[cell.words[0]]].append(at)
    for places in tagged_places.values():
        columns = {column for _, column in places}
        full_rows = [row for row, _ in places if cells_in_row[row] > half_a_row]
        if len(columns) > 1 or len(full_rows) > 1:
            return True
    return False


def _with_words(cell: TaggedCell, unused: dict[int, list[Word]]) -> WordCell:
    words = []
    for content_id in cell.content_ids:
        words += unused.pop(content_id, [])
    for word in words:
        word.is_heading = cell.is_heading
    return WordCell(words, cell.across, cell.down)


def _placed(rows: list[list[WordCell]]) -> Cells:
    """Return the cells by place. The full rows guide those that lack some: Chrome tags no empty cell."""
    cells, widths = _flowed(rows, set(), {})
    short_rows = {row for row, width in enumerate(widths, 1) if width < max(widths)}
    if not short_rows:
        return cells
    words_by_column: dict[int, list[Word]] = defaultdict(list)
    for (row, column), cell in cells.items():
        if row not in short_rows and cell.across == 1:
            words_by_column[column] += cell.words
    columns = {column: box_around(words) for column, words in sorted(words_by_column.items())}
    cells, new_widths = _flowed(rows, short_rows, columns)
    return cells if columns and max(new_widths) <= max(widths) else {}


def _flowed(
    rows: list[list[WordCell]], short_rows: set[int], columns: dict[int, Box]
) -> tuple[Cells, list[int]]:
    """Return the cells, each in the next free place, and the width of each row.

    A cell of one of the `short_rows` moves on to the `columns` that it stands in.
    """
    cells: Cells = {}
    widths = []
    taken_until: dict[int, int] = {}  # by column, the last row that a cell from above covers
    for row, row_cells in enumerate(rows, 1):
        column = 1
        for words, across, down in row_cells:
            if row in short_rows and words and columns and across == 1:
                under = _columns_under(box_around(words), columns)
                column = max(column, under[0])
                across = max(under[-1] - column + 1, 1)
            while taken_until.get(column, 0) >= row:
                column += 1
            last_row = min(row + down - 1, len(rows))
            if words:
                cells[row, column] = WordCell(words, across, last_row - row + 1)
            taken_until |= dict.fromkeys(range(column, column + across), last_row)
            column += across
        taken = [column for column, last_row in taken_until.items() if last_row >= row]
        widths.append(max(taken, default=0) if short_rows else len(taken))
    return cells, widths


def _columns_under(box: Box, columns: dict[int, Box]) -> list[int]:
    """Return the numbers of the columns that a box overlaps, or else of the nearest."""
    overlaps = {
        number: min(box.right, other.right) - max(box.left, other.left) for number, other in columns.items()
    }
    return [number for number, overlap in overlaps.items() if overlap > 0] or [
        max(overlaps, key=overlaps.__getitem__)
    ]


def _without_spacers(cells: Cells) -> Cells:
    """Return the cells without the rows and columns in which none starts."""
    rows = sorted({row for row, _ in cells})
    columns = sorted({column for _, column in cells})
    packed = {}
    for (row, column), (words, across, down) in cells.items():
        top = bisect_left(rows, row)
        left = bisect_left(columns, column)
        across = bisect_left(columns, column + across) - left
        down = bisect_left(rows, row + down) - top
        packed[top + 1, left + 1] = WordCell(words, across, down)
    return packed


def _is_table(cells: Cells) -> bool:
    """Return whether the cells make rows and columns, and do not each hold several of those."""
    row_count = len({row for row, _ in cells})
    if row_count < 2 or len(cells) < row_count + 2:
        return False
    contents = [cell.words for cell in cells.values()]
    stacked_count = sum(map(has_stacked_values, contents))
    return stacked_count < len(cells) / 10 and not hides_columns(contents)


def _is_in_order(cells: Cells) -> bool:
    """Return whether each column's cells lie to the left of the next column's, or all to the right."""
    cells_in_row = Counter(row for row, _ in cells)
    boxes_by_column = defaultdict(list)
    for (row, column), cell in cells.items():
        if cell.across == 1 and cells_in_row[row] > 1:  # a title may run past its cell
            boxes_by_column[column].append(box_around(cell.words))

    columns = [boxes_by_column[column] for column in sorted(boxes_by_column)]
    if columns and columns[0][0].left > columns[-1][0].left:  # as in Arabic
        columns.reverse()
    for left_column, right_column in pairwise(columns):
        if max(box.centre for box in left_column) > min(box.left for box in right_column):
            return False
    return True


def _has_all_words(table: FoundTable, page_words: list[Word]) -> bool:
    """Return whether no word that the tags leave out lies inside the table."""
    own_words = table.words()
    left, top, right, bottom = table.box
    strays = [word for word in page_words if word not in own_words]
    return not any(top < word.middle < bottom and left < word.centre < right for word in strays)
