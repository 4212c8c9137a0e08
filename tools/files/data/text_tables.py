"""Find the tables in a text file that does not say how it holds them, or refuse it."""

import itertools
import re
from collections import Counter
from collections.abc import Iterator

from tools.files.blocks import Block
from tools.files.data.aligned_text import word_rows
from tools.files.grid import Grid
from tools.files.grid.content import Content, Part
from tools.files.grid.layout import is_prose
from tools.files.input_file import InputFile
from tools.files.names import file_kind
from tools.files.sheets.csv_file import encoding_facts, numbered_rows, text_sheet
from tools.files.text import read_text
from tools.support.context import ToolError

_BARRED_LINE = re.compile(r"\|.*\||\+[-=+:]+\+")  # | a | b | or +---+---+
_RULE = re.compile(r"[|+] ?[-=:]{3}[-=+:| ]*|(?:\|-+)+\|")  # |---|:-:|
_BAR = re.compile(r"(?<!\\)\|")
_XML_START = re.compile(r"\s*<[\w!?][^<>]*>\s*<")
_EVEN_SHARE = 0.6  # of the rows, which have the same number of cells
_LONGEST_CELL_WORDS = 4  # on average, in a text that nothing but its commas shows to be a table
_ROWS_SAMPLED = 200


def read(source: InputFile) -> Iterator[Block]:
    """Yield the text's Markdown tables, or else the one table that all of it is."""
    text, encoding_warning = read_text(source)
    if _XML_START.match(text):
        refuse_xml(source)
    if file_kind(source.name) in ("Python script", "source code") and not source.url:
        return
    if barred := list(_barred_tables(text)):
        barred[0].facts += encoding_facts(encoding_warning)
        yield from barred
        return

    sheet = text_sheet(source.path.name, text, encoding_warning)
    if sheet.width == 1 and (rows := word_rows(text)):
        sheet.rows = numbered_rows(rows)
        sheet.facts.append("cut at each space")
    if not _is_table(sheet):
        raise ToolError(
            f"No table was found in {source.name}: its lines do not have the same columns. read() gives its "
            "text, which code can cut."
        )
    yield sheet


def refuse_xml(source: InputFile) -> Iterator[Block]:
    """Raise the error that says how to get at the records in XML."""
    raise ToolError(
        f"No table was found in {source.name}, which is XML. read() shows its tags. Then use "
        "xml.etree.ElementTree, or pandas.read_xml(path, xpath='.//TAG', parser='etree')."
    )


def _barred_tables(text: str) -> Iterator[Grid]:
    """Yield each run of lines such as `| a | b |`. A rule under the first rows marks them as the header."""
    if "|" not in text:
        return
    lines = [line.strip() for line in text.split("\n")]
    for is_barred, run in itertools.groupby(lines, key=lambda line: bool(_BARRED_LINE.fullmatch(line))):
        if not is_barred:
            continue
        rows: list[list[str]] = []
        header_rows = None
        for line in run:
            if _RULE.fullmatch(line):
                header_rows = 1 if len(rows) == 1 else header_rows
            else:
                rows.append([cell.strip().replace("\\|", "|") for cell in _BAR.split(line[1:-1])])
        if len(rows) > 1:
            yield Grid.from_texts(rows, header_rows=header_rows)


def _is_table(sheet: Grid) -> bool:
    """Return whether most lines were cut into cells, which are not pieces of sentences."""
    part = Part(Content(sheet), list(sheet.rows)[:_ROWS_SAMPLED], range(1, sheet.width + 1))
    if sheet.width <= 1:
        return not is_prose(part)
    rows = [sheet.rows[number] for number in part.rows]
    widths = Counter(len(row) for row in rows if len(row) > 1)
    table_rows = list(itertools.dropwhile(lambda row: len(row) == 1, rows))
    if len(table_rows) < 2 or widths.total() < len(table_rows) * _EVEN_SHARE:
        return False
    is_even = max(widths.values()) >= widths.total() * _EVEN_SHARE
    return _has_short_cells(table_rows[:1] if is_even else table_rows)


def _has_short_cells(rows: list[list[str]]) -> bool:
    cells = list(itertools.chain.from_iterable(rows))
    return len(" ".join(cells).split()) <= len(cells) * _LONGEST_CELL_WORDS
