"""Tables in documents and pages, and the Markdown that all readers write."""

import itertools
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from tools.files._source import MAX_CELLS, Block, Media, too_big
from tools.files._values import looks_like_value, typed_table

_LINK = re.compile(r"!?\[((?:[^\[\]]|\[[^\[\]]*\])*)\]\(\S*?\)")


class Cell(NamedTuple):
    text: str
    across: int = 1
    down: int = 1


@dataclass
class Table:
    """Rows of Markdown text. A cell that spans several places is repeated in each."""

    rows: list[list[str]]
    name: str = ""
    header_rows: int | None = None
    """None if the file does not say."""
    continues: "Table | None" = field(default=None, repr=False, compare=False)
    """Its part on the page before."""

    @classmethod
    def from_cells(cls, rows: list[list[Cell]], name: str = "", header_rows: int | None = None) -> "Table":
        grid: list[dict[int, str]] = [{} for _ in rows]
        room = MAX_CELLS
        for top, row in enumerate(rows):
            left = 0
            for cell in row:
                while left in grid[top]:
                    left += 1
                for line in grid[top : top + cell.down]:
                    if (room := room - cell.across) < 0:
                        raise too_big(f"has a table of more than {MAX_CELLS:,} cells")
                    line.update(dict.fromkeys(range(left, left + cell.across), cell.text))
        filled = [[line.get(index, "") for index in range(max(line) + 1)] for line in grid if line]
        return cls(filled, name, header_rows)

    def first(self) -> "Table":
        """The start of a table that runs over several pages."""
        table = self
        while table.continues:
            table = table.continues
        return table

    def text(self) -> str:
        titles, header, body = self._split()
        # A long cell across a whole row is a heading or a note, and once is enough.
        rows = [row[:1] if len(set(row)) == 1 and len(row[0]) > 15 else row for row in body]
        return "\n".join([*titles, *(row_text(row) for row in [header, *rows] if any(row))])

    def data(self) -> dict[str, Any]:
        titles, header, body = self._split()
        names = itertools.zip_longest(range(1, max(map(len, self.rows), default=0) + 1), header)
        columns = [plain(name or "") or f"column {number}" for number, name in names]
        rows = [[*map(plain, row)] for row in body if any(row)]
        return typed_table(plain(self.name), columns, rows, [*map(plain, titles)])

    def _split(self) -> tuple[list[str], list[str], list[list[str]]]:
        """Titles across the top, the header with its stacked rows joined, and the rest."""
        titles = [*itertools.takewhile(lambda row: len(row) > 1 == len(set(row)), self.rows[:-1])]
        rows = self.rows[len(titles) :]
        if self.header_rows is not None:
            count = max(self.header_rows - len(titles), 0)
        else:
            labels = [is_header([*map(plain, row)]) for row in rows[:-1][:2]]
            stacked = labels == [True, True] and any(a and a == b for a, b in itertools.pairwise(rows[0]))
            count = sum(labels[: 1 + stacked])
        stacks = itertools.zip_longest(*rows[:count], fillvalue="")
        header = [" / ".join(dict.fromkeys(filter(None, stack))) for stack in stacks]
        return [row[0] for row in titles], header, rows[count:]


def is_header(row: list[Any]) -> bool:
    """Whether a row can name columns: it holds labels, and no values other than a run of years or dates."""
    filled = [cell for cell in row if cell not in (None, "")]
    values = [str(cell).strip() for cell in filled if looks_like_value(cell)]
    periods = all(re.fullmatch(r"(1[89]|2[01])\d\d(-\d\d-\d\d)?", value) for value in values)
    return bool(filled) and (not values or (periods and len(set(values)) == len(values) > 1))


def row_text(cells: Iterable[str]) -> str:
    return f"|{'|'.join(cell.replace('|', '¦') for cell in cells)}|".replace("\n", "<br>")


def plain(markdown: str) -> str:
    """A cell without the links, emphasis and fill that a reader marked in it."""
    text = _LINK.sub(r"\1", markdown)
    text = re.sub(r"(?<![\w*])(\*{1,3}|~~)(?=\S)(.+?)(?<=\S)\1(?![\w*])", r"\2", text)
    return re.sub(r" ?\{fill [^}]*\}", "", text).strip()


def marked(text: str, before: str, after: str) -> str:
    """Text between two marks, with its outer spaces left outside."""
    core = text.strip()
    return text.replace(core, f"{before}{core}{after}", 1) if core else text


def joined(blocks: Iterable[Block]) -> str:
    """Blocks as one text, for a place such as a cell that cannot hold a table."""
    texts = (b if isinstance(b, str) else b.name if isinstance(b, Media) else b.text() for b in blocks)
    return "\n".join(filter(None, texts))
