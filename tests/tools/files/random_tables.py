"""A random table, what it means, and the same table saved in each format."""

import csv
import io
import random
from dataclasses import dataclass, field
from html import escape
from typing import NamedTuple

import docx
import openpyxl
from reportlab.platypus import Table

from tests.tools.files.pdfs import GRID, flowed

TITLES = ["Table 4: Sales by shop", "Harbour traffic in 2019", "Results of the survey (all regions)"]
NOTES = ["Source: the annual survey of 2021.", "Note: figures are not adjusted for 53 weeks."]
LABELS = [
    "Bergen",
    "Green tea",
    "Total Catering Ltd",
    "Peña & Sons",
    "Route 66",
    "Sum Up Inc",
    "Oats",
    "Figs",
]
HEADINGS = ["Cost", "Weight", "Units sold", "Rate", "Staff"]
GROUPS = ["North", "South", "East", "West"]


class Written(NamedTuple):
    """A cell, as it is shown. A workbook stores its `number` instead, if it has one."""

    text: str
    across: int = 1
    down: int = 1
    number: float | None = None
    format: str = "General"


@dataclass
class RandomTable:
    """`cells` is what a file shows, by row and column from 0. The rest is what `tables` should give."""

    cells: dict = field(default_factory=dict)
    columns: list = field(default_factory=list)
    rows: list = field(default_factory=list)
    notes: list = field(default_factory=list)
    total_row: int | None = None
    label_count: int = 1
    top_of_header: int = 0
    top_of_body: int = 0

    @property
    def height(self):
        return max((row + cell.down for (row, _), cell in self.cells.items()), default=0)

    def texts(self):
        rows = [[""] * len(self.columns) for _ in range(self.height)]
        for (row, column), cell in self.cells.items():
            rows[row][column] = cell.text
        return rows

    def spans(self):
        """Yield the first and the last place of each merged cell."""
        for (row, column), cell in self.cells.items():
            if cell.across > 1 or cell.down > 1:
                yield (row, column), (row + cell.down - 1, column + cell.across - 1)

    def covered(self):
        places = set()
        for (top, left), (bottom, right) in self.spans():
            for row in range(top, bottom + 1):
                places.update((row, column) for column in range(left, right + 1))
        return places - set(self.cells)


def random_table(seed, can_merge):
    """Return a table that may have a title, stacked headers, merged cells, brackets, a total and a note."""
    chance = random.Random(seed)
    table = RandomTable()
    table.label_count = chance.choice([1, 2])
    headings = chance.sample(HEADINGS, chance.randint(2, 4))
    table.columns = ["Region", "Name"][-table.label_count :] + headings
    width = len(table.columns)

    if chance.random() < 0.5:
        _add_line(table, chance.choice(TITLES), width if can_merge else 1)
    _add_header(table, is_stacked=chance.random() < 0.5 and can_merge)
    _add_labels(table, chance, can_merge)
    has_total = chance.random() < 0.6
    if has_total:
        table.total_row = len(table.rows)
        table.cells[table.height, 0] = Written("Total")
        table.rows.append(["Total"] + [None] * (table.label_count - 1))
    for column in range(table.label_count, width):
        _add_amounts(table, column, chance, can_merge and column == width - 1)
    if chance.random() < 0.5:
        _add_line(table, chance.choice(NOTES), width if can_merge else 1)
    return table


def _add_line(table, text, across):
    table.cells[table.height, 0] = Written(text, across)
    table.notes.append(text)


def _add_header(table, is_stacked):
    top = table.top_of_header = table.height
    table.top_of_body = top + 2 if is_stacked else top + 1
    for column, name in enumerate(list(table.columns)):
        if is_stacked and column >= table.label_count:
            table.cells[top + 1, column] = Written(name)
            table.columns[column] = f"First half / {name}"
        else:
            table.cells[top, column] = Written(name, down=table.top_of_body - top)
    if is_stacked:
        table.cells[top, table.label_count] = Written("First half", len(table.columns) - table.label_count)


def _add_labels(table, chance, can_merge):
    """Add the body's labels. Each region has two rows."""
    labels = chance.sample(LABELS, chance.choice([4, 6, 8]))
    for index, label in enumerate(labels):
        row = table.top_of_body + index
        group = GROUPS[index // 2]
        table.cells[row, table.label_count - 1] = Written(label)
        table.rows.append([group, label][-table.label_count :])
        if table.label_count == 2 and not can_merge:
            table.cells[row, 0] = Written(group)
        elif table.label_count == 2 and index % 2 == 0:
            table.cells[row, 0] = Written(group, down=2)


def _add_amounts(table, column, chance, can_merge):
    """Add a column of numbers. Brackets mean minus only where a total shows it, and otherwise stay."""
    count = table.total_row or len(table.rows)
    decimals = chance.choice([0, 1, 2])
    values = [round(chance.uniform(11, 4000), decimals) for _ in range(count)]
    cells = [_amount(value, decimals) for value in values]

    odd = chance.randrange(count)
    oddity = chance.choice(["none", "minus", "brackets", "merged" if can_merge else "none"])
    if oddity == "minus" or (oddity == "brackets" and table.total_row):
        values[odd] = -values[odd]
        cells[odd] = _amount(values[odd], decimals, in_brackets=oddity == "brackets")
    elif oddity == "brackets":
        values[odd] = f"({cells[odd].text})"
        cells[odd] = Written(values[odd])
    elif oddity == "merged":
        odd = min(odd, count - 2)
        cells[odd : odd + 2] = [cells[odd]._replace(down=2), None]
        values[odd + 1] = None
    if table.total_row:
        values.append(round(sum(filter(None, values)), decimals))
        cells.append(_amount(values[-1], decimals))

    for index, (cell, value) in enumerate(zip(cells, values, strict=True)):
        table.rows[index].append(value)
        if cell:
            table.cells[table.top_of_body + index, column] = cell


def _amount(number, decimals, in_brackets=False):
    code = f"#,##0.{'0' * decimals}".rstrip(".")
    if in_brackets:
        return Written(f"({-number:,.{decimals}f})", number=number, format=f"{code};({code})")
    return Written(f"{number:,.{decimals}f}", number=number, format=code)


def as_csv(table):
    csv.writer(file := io.StringIO()).writerows(table.texts())
    return file.getvalue()


def as_xlsx(table):
    book = openpyxl.Workbook()
    for (row, column), cell in table.cells.items():
        value = cell.text if cell.number is None else cell.number
        book.active.cell(row + 1, column + 1, value).number_format = cell.format
    for (top, left), (bottom, right) in table.spans():
        book.active.merge_cells(None, top + 1, left + 1, bottom + 1, right + 1)
    return book


def as_docx(table):
    document = docx.Document()
    rows = [row.cells for row in document.add_table(table.height, len(table.columns)).rows]
    for (row, column), cell in table.cells.items():
        rows[row][column].text = cell.text
    for (top, left), (bottom, right) in table.spans():
        rows[top][left].merge(rows[bottom][right])
    return document


def as_html(table, marks_header=True):
    covered = table.covered()
    html = "<!doctype html><meta charset=utf-8><table>"
    for row in range(table.height):
        tag = "th" if marks_header and table.top_of_header <= row < table.top_of_body else "td"
        html += "<tr>"
        for column in range(len(table.columns)):
            cell = table.cells.get((row, column), Written(""))
            if (row, column) not in covered:
                html += f"<{tag} colspan={cell.across} rowspan={cell.down}>{escape(cell.text)}</{tag}>"
    return html + "</table>"


def as_pdf(table, is_ruled=True):
    style = [("ALIGN", (table.label_count, table.top_of_body - 1), (-1, -1), "RIGHT")]
    style += [("SPAN", first[::-1], last[::-1]) for first, last in table.spans()]
    widths = [105] * table.label_count + [62] * (len(table.columns) - table.label_count)
    return flowed(Table(table.texts(), widths, style=style + GRID if is_ruled else style))
