"""A table as a program other than the compared readers sees it. Rows and columns count from 1."""

from typing import NamedTuple


class Cell(NamedTuple):
    """A cell that is not empty. It spans `across` columns and `down` rows, and `^2^` is a superscript."""

    row: int
    column: int
    text: str
    across: int = 1
    down: int = 1
    stored: str = ""
    """In a sheet, the number or ISO date behind the text."""

    @property
    def rows(self) -> range:
        return range(self.row, self.row + self.down)

    @property
    def columns(self) -> range:
        return range(self.column, self.column + self.across)


class Table(NamedTuple):
    """A table that is scored, without its titles and notes."""

    header: list[Cell]
    body: list[Cell]
    brackets_mean_minus: bool = False


class Reference(NamedTuple):
    """A file's scored tables, and all its text. A number that is nowhere in the text has been added."""

    tables: list[Table]
    text: str


class Content(NamedTuple):
    """A file's grids, before labels say which of their rows are a header and a body, and all its text."""

    grids: list[list[Cell]]
    text: str
