"""Read CSV and TSV files, with any usual separator, quotes and decimal mark."""

import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Iterator

from tools.files.sheets.sheet import Sheet
from tools.files.source import MAX_TEXT_BYTES, Block, Source, check_table_size
from tools.files.text import read_text, without_code_fence
from tools.files.values import decimal_mark, looks_like_value

SEPARATORS = "\t;,|"
SINGLE_COLUMN = "\0"  # the separator of a file that has none

_SAMPLE_CHARS = 50_000
_DECIMAL_COMMA = re.compile(r"-?\d+,\d+")


class QuoteError(Exception):
    """The row that starts on `line` has a quote that is not closed."""

    def __init__(self, line: int) -> None:
        self.line = line


def read(source: Source) -> Iterator[Block]:
    text, warning = read_text(source)
    text = without_code_fence(text)
    if hint := re.match(r'"?sep=(.)"?\n', text):
        separator, text = hint[1], text[hint.end() :]
    else:
        separator = _detect_separator(text[:_SAMPLE_CHARS])
    check_table_size(text.count(separator) + text.count("\n"), len(text))
    rows, quote_warning = _parse_leniently(text, separator, _detect_quote(text, separator))
    sheet = Sheet(source.path.name, default_decimal_mark="," if separator == ";" else ".")
    for number, row in enumerate(rows, 1):
        while row and not row[-1].strip():
            row.pop()
        if row:
            sheet.rows[number] = row
    facts = [
        separator not in (",", SINGLE_COLUMN) and f"separator {separator!r}",
        separator == SINGLE_COLUMN and ";" in text and "one column, though it holds semicolons",
        decimal_mark(rows) == "," and "decimal comma",
        warning.strip("[.]").replace("The", "the"),
        quote_warning,
    ]
    sheet.facts = [fact for fact in facts if fact]
    yield sheet


def parse_rows(
    text: str, separator: str, quote: str, strict: bool = True, escape: str | None = None
) -> dict[int, list[str]]:
    """Return each row by the line that it starts on. If `strict`, raise QuoteError for a stray quote."""
    csv.field_size_limit(MAX_TEXT_BYTES)
    reader = csv.reader(
        io.StringIO(text),
        delimiter=separator,
        quotechar=quote,
        escapechar=escape,
        skipinitialspace=True,
        strict=strict,
    )
    rows, line = {}, 1
    try:
        for cells in reader:
            rows[line] = cells
            line = reader.line_num + 1
    except csv.Error:
        if not escape and f"\\{quote}" in text:  # some programs write \" in place of ""
            return parse_rows(text, separator, quote, strict, escape="\\")
        raise QuoteError(line) from None
    return rows


def _parse_leniently(text: str, separator: str, quote: str) -> tuple[list[list[str]], str]:
    """Return the rows even if the quotes are wrong, and a warning if that may have changed them."""
    try:
        return list(parse_rows(text, separator, quote).values()), ""
    except QuoteError:
        rows = list(parse_rows(text, separator, quote, strict=False).values())
    if len({len(row) for row in rows if row}) == 1 and not any("\n" in cell for cell in rows[-1]):
        return rows, ""
    # A quote that is never closed would swallow the rows after it.
    rows = [parse_rows(line, separator, quote, strict=False).get(1, []) for line in text.split("\n")]
    return rows, "its quotes are unbalanced, so each line was read as one row"


def _detect_quote(text: str, separator: str) -> str:
    """Return a single quote if the file has a cell in single quotes for each line, else a double quote."""
    edge = re.escape(separator)
    quoted_cells = len(re.findall(rf"(?m)(?:^|{edge})'[^'\n]*'(?={edge}|$)", text))
    return "'" if quoted_cells >= text.count("\n") > text.count('"') else '"'


def _detect_separator(sample: str) -> str:
    """Return the separator that cuts most lines into the same number of cells."""
    sample = re.sub(r'"[^"]*"', "x", sample)
    lines = [line for line in sample.split("\n") if line.strip()] or [""]
    commas_fit = len({line.count(",") for line in lines}) == 1 and "," in lines[0]

    def score(separator: str) -> float:
        counts = Counter(line.count(separator) for line in lines if separator in line)
        share = max(counts.values(), default=0) / len(lines)
        # Commas also turn up inside the cells of files that use another separator, but not in every header.
        likelier = separator != "," and share > 0.3 and (separator in lines[0] or not commas_fit)
        return share + 0.15 if likelier else share

    best = max(SEPARATORS, key=score)
    return best if score(best) and not _is_one_column(sample, best) else SINGLE_COLUMN


def _is_one_column(sample: str, separator: str) -> bool:
    """Return whether a separator that the first line lacks is only a decimal mark or punctuation.

    Otherwise the first line is a title above a table.
    """
    header, *lines = sample.strip().split("\n")
    if separator in header or not lines:
        return False
    if all(_DECIMAL_COMMA.fullmatch(line) for line in lines if line):
        return True
    cells = [cell for line in lines if separator in line for cell in line.split(separator)]
    if separator == "\t" or not lines[0].strip() or any(map(looks_like_value, cells)):
        return False
    counts = [line.count(separator) for line in lines]
    from_first = [*itertools.dropwhile(lambda count: not count, counts)]
    uneven = max(Counter(from_first).values(), default=0) <= len(from_first) * 2 / 3
    return uneven or sample.count(separator) == sample.count(f"{separator} ")
