"""A table from a document or a web page, and helpers for the Markdown that all readers write."""

import itertools
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from tools.files.source import Block, Media, Source, check_table_size
from tools.files.values import looks_like_value, typed_table
from tools.support.links import LINK

_EMPHASIS = re.compile(r"(?<![\w*])(\*{1,3})(?=\S)([^*\n]++)(?<=\S)\1(?![\w*])")
_COLOURED = re.compile(r"\[([^\[\]]*+)\]\{[A-Za-z, ]++\}")
_PERIOD = re.compile(r"(1[89]|2[01])\d\d(-\d\d-\d\d)?")


class Cell(NamedTuple):
    text: str
    across: int = 1
    down: int = 1
    fill: str = ""


@dataclass
class Table:
    """Rows of Markdown text. A cell that spans several places is repeated in each."""

    rows: list[list[str]]
    name: str = ""
    header_rows: int | None = None
    """How many rows the header has, or None if the file does not say."""
    continues: "Table | None" = field(default=None, repr=False, compare=False)
    """The part of this table that is on the page before."""
    place: str = ""
    """Where the table is, such as its slide."""
    fills: list[list[str]] = field(default_factory=list)
    """The name of each cell's background colour, if the file gives them."""
    label: str = ""
    """What stands for this table in the cell of another."""

    @classmethod
    def from_cells(
        cls,
        rows: list[list[Cell]],
        name: str = "",
        header_rows: int | None = None,
        column_fills: Sequence[str] = (),
    ) -> "Table":
        """Build a table from cells that may span several rows or columns. A cell's own fill comes first."""
        grid: list[dict[int, Cell]] = [{} for _ in rows]
        size = characters = 0
        for top, row in enumerate(rows):
            left = 0
            for cell in row:
                while left in grid[top]:
                    left += 1
                for line in grid[top : top + cell.down]:
                    size, characters = size + cell.across, characters + cell.across * len(cell.text)
                    check_table_size(size, characters)
                    line.update(dict.fromkeys(range(left, left + cell.across), cell))
        filled = [[line.get(index, Cell("")) for index in range(max(line) + 1)] for line in grid if line]
        behind = dict(enumerate(column_fills))
        fills = [[cell.fill or behind.get(at, "") for at, cell in enumerate(row)] for row in filled]
        return cls([[cell.text for cell in row] for row in filled], name, header_rows, fills=fills)

    def first(self) -> "Table":
        """Return the first part of a table that runs over several pages."""
        table = self
        while table.continues:
            table = table.continues
        return table

    def text(self) -> str:
        """Return the table as Markdown. A fill that a whole row or column shares is written only once."""
        titles, header, body = self._split()
        fills = self.fills or [[] for _ in self.rows]
        in_body = fills[len(fills) - len(body) :]
        columns = itertools.zip_longest(*in_body) if len(body) > 2 else ()
        shared = {at: column[0] for at, column in enumerate(columns) if column[0] and len({*column}) == 1}
        lines = [*titles, *[_filled_row(header, fills[len(titles)], shared)] * bool(header)] if fills else []
        for row, own in zip(body, in_body, strict=True):
            lines.append(_filled_row(row[:1] if _is_title_row(row) else row, own, shared))
        for fill in dict.fromkeys(shared.values()):
            lines.append(
                f"{{fill {fill}: column {', '.join(str(at + 1) for at in shared if shared[at] == fill)}}}"
            )
        return blocks_text([self.label, *lines]) if any(map(any, self.rows + fills)) else ""

    def data(self) -> dict[str, Any]:
        titles, header, body = self._split()
        width = max(map(len, self.rows), default=0)
        grid = [[*map(plain, row), *[""] * (width - len(row))] for row in [header, *filter(any, body)]]
        names, *rows = _join_split_numbers(grid)
        name = plain(" / ".join(filter(None, (self.place, self.name))))
        return typed_table(name, names, rows, [*map(plain, titles)])

    def _split(self) -> tuple[list[str], list[str], list[list[str]]]:
        """Return the title rows, the header with its stacked rows joined, and the other rows."""
        titles = [*itertools.takewhile(_is_title_row, self.rows[:-1])]
        rows = self.rows[len(titles) :]
        if self.header_rows is not None:
            count = max(self.header_rows - len(titles), 0)
        else:
            labels = [is_header(*pair) for pair in itertools.pairwise([*map(plain, r)] for r in rows[:3])]
            count = 2 if labels == [True, True] and _is_stacked(*rows[:3]) else sum(labels[:1])
        stacks = itertools.zip_longest(*rows[:count], fillvalue="")
        header = [" / ".join(dict.fromkeys(filter(None, stack))) for stack in stacks]
        return [row[0] for row in titles], header, rows[count:]


def _filled_row(texts: list[str], fills: list[str], of_columns: dict[int, str]) -> str:
    """Return a row with each fill that is not its column's: in the cell, or after a row that has only one."""
    notes = [
        f" {{fill {fill}}}" if fill and fill != of_columns.get(at) else "" for at, fill in enumerate(fills)
    ]
    if len({*fills}) == 1 and fills[0]:
        return row_text(texts) + max(notes)
    cells = ((text + note).strip() for text, note in zip(texts, [*notes, *[""] * len(texts)], strict=False))
    return re.sub(r"(?<!\|)\|{4,}+$", "||", row_text(cells))


def cell_text(blocks: Iterable[Block], inner_tables: list[Block], source: Source) -> str:
    """Return a cell's blocks as text. A table among them goes to `inner_tables`, to follow the outer one."""
    kept: list[Block] = []
    for block in blocks:
        if not isinstance(block, Table):
            kept.append(block)
            continue
        if not block.label:  # else it is from a cell further in
            block.label = f"[Inner table {next(source.table_numbers)}]"
            kept.append(block.label)
        inner_tables.append(block)
    return blocks_text(kept).strip()


def _join_split_numbers(grid: list[list[str]]) -> list[list[str]]:
    """Join `$`, `(733` and `)`, which accounts set in separate cells. The first row is the header."""
    emptied = set()
    for step, signs in ((-1, {")", "%", ")%", "%)"}), (1, {"$", "€", "£", "¥", "(", "$("})):
        for at in range(step < 0, len(grid[0]) - (step > 0)):
            to = at + step
            rest = [row for row in grid if row[at] not in ("", row[to]) and row[at] not in signs]
            rest += grid[:1] if grid[0][at] in signs else []
            for row in grid[1:]:
                if row[at] not in signs:
                    continue
                joined = row[to] + row[at].replace(")%", "%)") if step < 0 else row[at] + row[to]
                # A column with a name or values of its own, such as a currency's, gives up only a bracket.
                if looks_like_value(joined) and (not rest or ")" in row[at]):
                    row[at], row[to] = "", joined
                    emptied |= set() if rest else {at}
            if at in emptied:
                for row in grid:
                    row[at], row[to] = "", row[to] or row[at]
    return [[cell for at, cell in enumerate(row) if at not in emptied] for row in grid]


def _is_stacked(first: list[str], second: list[str], third: list[str]) -> bool:
    """Return whether the second row of labels is a part of the header, and not the first row of data."""
    groups = [at for at, (a, b) in enumerate(itertools.pairwise(first)) if a and a == b]
    if not groups or len({*first}) == 1:
        return False
    below = [plain(cell) for at in groups for cell in third[at : at + 2] if cell]
    return first[:1] in ([""], second[:1]) or sum(map(looks_like_value, below)) > len(below) / 2


def _is_title_row(row: list[str]) -> bool:
    """Return whether one cell runs across the whole row, as a title or a note does."""
    return len(row) > 1 == len(set(row)) and len(row[0]) > 10 and not looks_like_value(row[0])


def is_header(row: Sequence[Any], below: Sequence[Any] = ()) -> bool:
    """Return whether a row can name columns: its only numbers are years, dates or 1, 2, 3."""
    values = {index: str(cell).strip() for index, cell in enumerate(row) if looks_like_value(cell)}
    if not values:
        return any(row)
    if all(map(_PERIOD.fullmatch, values.values())) and len(set(values.values())) == len(values):
        under = [str(below[index]).strip() for index in values if index < len(below)]
        return not any(map(_PERIOD.fullmatch, under)) if under else len(values) > 1
    counts_up = [*values.values()] == [str(number) for number in range(1, len(values) + 1)]
    return counts_up and len(values) > 2 and 0 not in values


def row_text(cells: Iterable[str]) -> str:
    return f"|{'|'.join(cell.replace('|', '¦') for cell in cells)}|".replace("\n", "<br>")


def plain(markdown: str) -> str:
    """Return a cell's text without links, bold, italics and colours. What is struck out stays marked."""
    text = _COLOURED.sub(r"\1", LINK.sub(r"\1", LINK.sub(r"\1", markdown)))
    return _EMPHASIS.sub(r"\2", _EMPHASIS.sub(r"\2", text)).strip()


def blocks_text(blocks: Iterable[Block]) -> str:
    """Return blocks as one text, each starting on a new line."""
    texts = (b if isinstance(b, str) else b.name if isinstance(b, Media) else b.text() for b in blocks)
    return "\n".join(filter(None, texts))
