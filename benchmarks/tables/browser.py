"""The tables of a web page, or of a journal's XML, as Chromium shows them."""

import re
from typing import Any, NamedTuple

from benchmarks.tables.reference import Cell, Content

_TEXT_AND_TABLES = """() => {
    for (const raised of document.querySelectorAll("sup")) { raised.before("^"); raised.after("^"); }
    const tables = [...document.querySelectorAll("table")]
        .filter(table => table.checkVisibility() && !table.querySelector("table"));
    const cells = row => [...row.cells].filter(cell => cell.checkVisibility())
        .map(cell => [cell.innerText, cell.colSpan, cell.rowSpan]);
    return [
        document.body.innerText + " " + document.body.textContent,
        tables.map(table => [table.tHead?.rows.length ?? 0, [...table.rows].map(cells)]),
    ];
}"""
_SELF_CLOSED_CELL = re.compile(r"<(t[dh])\b([^<>]*)/>")  # XML allows <td/>
_TABLE = re.compile(r"<table[ >].*?</table>", re.DOTALL)
_BEFORE_A_NUMBER = ("$", "£", "€")
_AFTER_A_NUMBER = (")", "%", ")%", "%)")


class Page(NamedTuple):
    content: Content
    head_rows: list[int]
    """For each table, how many rows its `thead` has."""


def web_page(html: str, tab: Any) -> Page:
    """Return a page's visible tables, except those that hold other tables."""
    tab.set_content(html, wait_until="domcontentloaded")
    text, tables = tab.evaluate(_TEXT_AND_TABLES)
    grids = [_with_signs_joined(_placed(rows)) for _, rows in tables]
    return Page(Content(grids, text), [count for count, _ in tables])


def article(xml: str, tab: Any) -> Page:
    """Return the tables of an article in JATS, which writes them almost as HTML does."""
    html = "".join(_TABLE.findall(xml)).replace("<break/>", "<br>")
    return web_page(_SELF_CLOSED_CELL.sub(r"<\1\2></\1>", html), tab)


def _placed(rows: list[list[tuple[str, int, int]]]) -> list[Cell]:
    """Put each cell in the first place of its row that no earlier cell spans."""
    cells = []
    taken = set()
    for row, row_cells in enumerate(rows, start=1):
        column = 1
        for text, across, down in row_cells:
            while (row, column) in taken:
                column += 1
            words = text.replace("\N{ZERO WIDTH SPACE}", "").split()
            cell = Cell(row, column, " ".join(words), across, down)
            for spanned_row in cell.rows:
                taken.update((spanned_row, spanned_column) for spanned_column in cell.columns)
            if cell.text:
                cells.append(cell)
    return cells


def _with_signs_joined(cells: list[Cell]) -> list[Cell]:
    """Join `$`, `(12` and `)`, which a company's report puts in three cells and a person reads as one."""
    joined: list[Cell] = []
    for cell in cells:
        left = joined[-1] if joined else None
        touches = left and (left.row, left.columns.stop) == (cell.row, cell.column)
        has_number = touches and any(character.isdigit() for character in left.text + cell.text)
        if has_number and (left.text in _BEFORE_A_NUMBER or cell.text in _AFTER_A_NUMBER):
            joined[-1] = left._replace(text=left.text + cell.text, across=left.across + cell.across)
        else:
            joined.append(cell)
    return joined
