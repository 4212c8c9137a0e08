"""Random tables, saved in each format, give the same cells and sums through `tables`, `read` and `cells`."""

import dataclasses
import functools
import pkgutil
import re

import pytest

from tests.tools.files import random_tables
from tools.builtin import cells, read, tables

SEEDS = range(10)
# The suffix, the function that saves a table, and whether the format can show a merged cell
FORMATS = {
    "XLSX": ("xlsx", random_tables.as_xlsx, True),
    "DOCX": ("docx", random_tables.as_docx, True),
    "HTML": ("html", random_tables.as_html, True),
    "HTML without th": ("html", functools.partial(random_tables.as_html, marks_header=False), True),
    "PDF": ("pdf", random_tables.as_pdf, True),
    "PDF without rules": ("pdf", functools.partial(random_tables.as_pdf, is_ruled=False), False),
    "CSV": ("csv", random_tables.as_csv, False),
}
TOTALS = re.compile(r"rows\[([\d, ]+)\] are totals")  # rows[2, 5] are totals


@pytest.fixture
def context(context, monkeypatch):
    """The parsers run in this process, for speed."""
    monkeypatch.chdir(context.workspace)

    def in_process(function, /, **arguments):
        return pkgutil.resolve_name(function)(**arguments)

    return dataclasses.replace(context, isolated=in_process)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("format_name", FORMATS)
def test_a_table_is_the_same_in_every_format_and_view(context, put, format_name, seed):
    suffix, save, can_merge = FORMATS[format_name]
    written = random_tables.random_table(seed, can_merge)
    name = put(f"a.{suffix}", save(written))
    amounts = amounts_as_saved(written, suffix)

    (table,) = tables(context, name)
    assert table["columns"] == written.columns
    assert table["rows"] == written.rows
    remarks = "\n".join([table["name"], *table["notes"]])
    text = read(context, name)
    for line in written.notes:
        assert line in text
        assert line in remarks or format_name == "PDF without rules"  # where it is a line of the page
    assert_that_sums_hold(table, written)

    shown = re.findall(r"(?<=\|)[-(]?\d[\d,.]*\)?(?=\|)", without_row_numbers(text, suffix))
    assert sorted(shown) == sorted(map(str, amounts))

    values = [cell["value"] for cell in cells(context, name).values()]
    assert [value for value in values if value in amounts] == amounts


def amounts_as_saved(written, suffix):
    """Return each amount once, row by row. A workbook has numbers where the other formats have text."""
    amounts = []
    for (row, column), cell in sorted(written.cells.items()):
        if row < written.top_of_body or column < written.label_count:
            continue
        if suffix != "xlsx" or cell.number is None:
            amounts.append(cell.text)
        else:
            amounts.append(int(cell.number) if cell.number.is_integer() else cell.number)
    return amounts


def without_row_numbers(text, suffix):
    if suffix in ("xlsx", "csv"):
        return re.sub(r"(?m)^\|\d+", "", text)
    return text


def assert_that_sums_hold(table, written):
    """The notes name the total and no other row, and the other rows add up to it."""
    named = TOTALS.findall("\n".join(table["notes"]))
    if written.total_row is None:
        assert named == []
        return
    assert named == [str(written.total_row)]
    *rows, total = table["rows"]
    for column in range(written.label_count, len(total)):
        assert sum(row[column] or 0 for row in rows) == pytest.approx(total[column])
