"""Fill a page's tagged tables with their words. Tags are believed unless the page itself belies them."""

from collections import Counter, defaultdict
from itertools import pairwise

from tools.files.grid.addresses import Position
from tools.files.pdf.cells import Cells, FoundTable, WordCell, has_stacked_values, hides_columns
from tools.files.pdf.tags import TaggedTable
from tools.files.pdf.words import Word, box_around


def fill_tables(
    tables: list[TaggedTable], words_by_content_id: dict[int, list[Word]], page_words: list[Word]
) -> list[FoundTable]:
    """Return the tables whose tags fit the page. Headings are marked as such in the others too."""
    unused = dict(words_by_content_id)  # a word is in one cell, even if two tags claim it
    found = []
    for rows in tables:
        cells, widths = _placed_cells(rows, unused)
        if not cells:
            continue
        words = [word for cell in cells.values() for word in cell.words]
        table = FoundTable(cells, box_around(words))
        if (
            len(widths) == 1
            and _is_table(cells)
            and _is_in_order(cells)
            and _has_all_words(table, page_words)
        ):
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


def _placed_cells(rows: TaggedTable, unused: dict[int, list[Word]]) -> tuple[Cells, set[int]]:
    """Return the cells, each in the next free place, and the different widths of the rows."""
    cells: Cells = {}
    widths = set()
    taken_until: dict[int, int] = {}  # by column, the last row that a cell from above covers
    for row, tagged_cells in enumerate(rows, 1):
        column = 1
        for tagged in tagged_cells:
            while taken_until.get(column, 0) >= row:
                column += 1
            words = []
            for content_id in tagged.content_ids:
                words += unused.pop(content_id, [])
            for word in words:
                word.is_heading = tagged.is_heading
            down = min(tagged.down, len(rows) - row + 1)
            if words:
                cells[row, column] = WordCell(words, tagged.across, down)
            taken_until |= dict.fromkeys(range(column, column + tagged.across), row + down - 1)
            column += tagged.across
        widths.add(sum(last_row >= row for last_row in taken_until.values()))
    return cells, widths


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
