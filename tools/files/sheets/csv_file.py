"""Read CSV and TSV files, with any usual separator, quotes and decimal mark."""

import itertools
import re
import statistics
from collections import Counter
from collections.abc import Iterator

from tools.files.blocks import Block
from tools.files.data.aligned_text import aligned_rows
from tools.files.grid import Grid
from tools.files.grid.values import decimal_mark, looks_like_value
from tools.files.input_file import InputFile
from tools.files.rows import SEPARATORS, SINGLE_COLUMN, QuoteError, parse_rows
from tools.files.size_limits import check_table_size
from tools.files.text import read_text, without_code_fence

_SAMPLE_CHARS = 50_000
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?\n')  # Excel's way to name the separator: sep=;
_QUOTED_CELL = re.compile(r'"[^"]*"')
_DECIMAL_COMMA = re.compile(r"-?\d+,\d+")  # as in -3,5
_PADDED_COMMA = re.compile(r",  | ,")
_STAND_IN = "\ufdd0"  # Unicode keeps this for a program's own use
_LONGEST_NAME_WORDS = 4
_ROWS_MEASURED = 200
_ROWS_LISTED = 10
# These are shares of a file's lines.
_SOME_LINES = 0.3
_MOST_LINES = 2 / 3
_LEAD_OVER_COMMA = 0.15


def read(source: InputFile) -> Iterator[Block]:
    """Yield the file as one sheet. Its values stay text."""
    sheet = text_sheet(source.path.name, *read_text(source), may_be_aligned=source.for_tables)
    if sheet.width == 1 and _is_name(sheet.value((1, 1))):
        sheet.header_rows = 1  # a CSV file is a table, even if its one column holds sentences
    yield sheet


def text_sheet(name: str, text: str, encoding_warning: str, may_be_aligned: bool = True) -> Grid:
    """Return a text as a sheet, cut at its separator, or else where its columns line up."""
    text = without_code_fence(text)
    if declared := _SEPARATOR_LINE.match(text):
        separator = declared[1]
        text = text[declared.end() :]
    else:
        separator = _detect_separator(text[:_SAMPLE_CHARS])
    cell_count = text.count(separator) + text.count("\n")
    check_table_size(cell_count, len(text))

    facts = []
    warnings = encoding_facts(encoding_warning)
    if may_be_aligned and not declared and (rows := _rows_if_aligned(text, separator)):
        facts.append("columns lined up with spaces")
    else:
        rows, quote_warning = _parse_leniently(text, separator, _detect_quote(text, separator))
        if f"\\{separator}" in text and not quote_warning:
            rows = min(rows, _parse_escaped(text, separator), key=_count_uneven)
        warnings += [quote_warning or _long_rows_warning(rows)]
        if separator not in (",", SINGLE_COLUMN):
            facts.append(f"separator {separator!r}")
        if separator == SINGLE_COLUMN and ";" in text:
            facts.append("one column, though it holds semicolons")
    if decimal_mark(rows) == ",":
        facts.append("decimal comma")
    facts += filter(None, warnings)

    default_mark = "," if separator == ";" else "."
    return Grid(name, facts=facts, rows=numbered_rows(rows), default_decimal_mark=default_mark)


def encoding_facts(warning: str) -> list[str]:
    """Return a warning about a text's encoding, if there is one, with how to choose another."""
    if not warning:
        return []
    fact = warning.strip("[.]")
    return [f"{fact[0].lower()}{fact[1:]}: tables(source, encoding=...) takes another"]


def numbered_rows(rows: list[list[str]]) -> dict[int, list[str]]:
    """Return the rows by number, without the empty ones. The blank cells at their ends are removed."""
    by_number = {}
    for number, row in enumerate(rows, 1):
        while row and not row[-1].strip():
            row.pop()
        if row:
            by_number[number] = row
    return by_number


def _is_name(cell: str | None) -> bool:
    return bool(cell) and not looks_like_value(cell) and len(str(cell).split()) <= _LONGEST_NAME_WORDS


def _rows_if_aligned(text: str, separator: str) -> list[list[str]] | None:
    """Return the rows of a text with aligned columns, whose only commas are in its numbers or its labels."""
    sample = text[:_SAMPLE_CHARS]
    if "  " not in sample or separator not in (",", SINGLE_COLUMN):
        return None
    if separator == ",":
        first_with_gap = next(line for line in sample.split("\n") if "  " in line)
        if _PADDED_COMMA.search(sample) or "," in first_with_gap:
            return None
    return aligned_rows(text)


def _parse_escaped(text: str, separator: str) -> list[list[str]]:
    r"""Return the rows of a text that writes `Salt\, Sand` for a separator in a cell. Other `\` stay."""
    hidden = text.replace(f"\\{separator}", _STAND_IN)
    rows, _ = _parse_leniently(hidden, separator, _detect_quote(hidden, separator))
    for row in rows:
        row[:] = [cell.replace(_STAND_IN, separator) for cell in row]
    return rows


def _count_uneven(rows: list[list[str]]) -> int:
    width = _table_width(rows)
    return sum(len(row) != width for row in rows if row)


def _table_width(rows: list[list[str]]) -> int:
    """Return how many cells the first row has, or if that is a title, how many most rows have."""
    widths = [len(row) for row in rows[:_ROWS_MEASURED] if row]
    if not widths:
        return 0
    usual = statistics.mode(widths)
    is_title = widths[0] <= usual / 2 or not all(rows[:2])
    return usual if is_title else widths[0]


def _long_rows_warning(rows: list[list[str]]) -> str:
    """Return a warning if a few rows run past the header, as when a separator in a cell was not quoted."""
    width = _table_width(rows)
    long_rows = [number for number, row in enumerate(rows, 1) if len(row) > width and any(row[width:])]
    if not long_rows or width == 1:
        return ""
    listed = " ".join(map(str, long_rows[:_ROWS_LISTED]))
    return f"{len(long_rows)} row(s) have more than {width} cells, and their columns may be shifted: {listed}"


def _parse_leniently(text: str, separator: str, quote: str) -> tuple[list[list[str]], str]:
    """Return the rows even if the quotes are wrong, and a warning if that may have changed them."""
    try:
        return list(parse_rows(text, separator, quote).values()), ""
    except QuoteError:
        rows = list(parse_rows(text, separator, quote, strict=False).values())
    # A quote that is never closed swallows the rows after it.
    widths = {len(row) for row in rows if row}
    if len(widths) == 1 and "\n" not in "".join(rows[-1]):
        return rows, ""
    rows = []
    for line in text.split("\n"):
        parsed = parse_rows(line, separator, quote, strict=False)
        rows.append(parsed.get(1, []))
    return rows, "its quotes are unbalanced, so each line was read as one row"


def _detect_quote(text: str, separator: str) -> str:
    """Return a single quote if the file has a cell in single quotes for each line, else a double quote."""
    edge = re.escape(separator)
    single_quoted = re.findall(rf"(?:^|{edge})'[^'\n]*'(?={edge}|$)", text, re.MULTILINE)
    line_count = text.count("\n")
    if len(single_quoted) >= line_count and text.count('"') < line_count:
        return "'"
    return '"'


def _detect_separator(sample: str) -> str:
    """Return the separator that cuts most lines into the same number of cells, or SINGLE_COLUMN."""
    sample = _QUOTED_CELL.sub("x", sample)  # a quoted cell may hold anything
    lines = [line for line in sample.split("\n") if line.strip()]
    if not lines:
        return SINGLE_COLUMN
    scores = {separator: _separator_score(separator, lines) for separator in SEPARATORS}
    best = max(scores, key=lambda separator: scores[separator])
    if scores[best] == 0 or _is_one_column(sample, best):
        return SINGLE_COLUMN
    return best


def _separator_score(separator: str, lines: list[str]) -> float:
    """Return the share of lines that have a separator equally often, with a lead for all but the comma."""
    counts = Counter(line.count(separator) for line in lines if separator in line)
    share = max(counts.values(), default=0) / len(lines)
    if separator == "," or share <= _SOME_LINES:
        return share
    # Commas also turn up inside the cells of files that use another separator, but not in every header.
    header = lines[0]
    comma_counts = {line.count(",") for line in lines}
    commas_fit = "," in header and len(comma_counts) == 1
    if commas_fit and separator not in header:
        return share
    return share + _LEAD_OVER_COMMA


def _is_one_column(sample: str, separator: str) -> bool:
    """Return whether a separator that the first line lacks is only a decimal mark or punctuation.

    Otherwise the first line is a title above a table.
    """
    header, *lines = sample.strip().split("\n")
    if separator in header or not lines:
        return False
    if all(_DECIMAL_COMMA.fullmatch(line) for line in lines if line):
        return True
    title_is_set_apart = not lines[0].strip()
    if separator == "\t" or title_is_set_apart or _separates_values(separator, lines):
        return False
    is_always_before_a_space = sample.count(separator) == sample.count(f"{separator} ")
    return is_always_before_a_space or not _is_evenly_used(separator, lines)


def _separates_values(separator: str, lines: list[str]) -> bool:
    """Return whether cutting the lines at a separator gives any number or date."""
    cells = []
    for line in lines:
        if separator in line:
            cells += line.split(separator)
    return any(looks_like_value(cell) for cell in cells)


def _is_evenly_used(separator: str, lines: list[str]) -> bool:
    """Return whether most lines, from the first with the separator, have it equally often."""
    table_lines = itertools.dropwhile(lambda line: separator not in line, lines)
    counts = Counter(line.count(separator) for line in table_lines)
    return max(counts.values(), default=0) > counts.total() * _MOST_LINES
