"""CSV and TSV files, in any usual separator and decimal mark."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator

from tools.files.sheet import Sheet
from tools.files.source import MAX_TEXT_BYTES, Block, Source, check_table
from tools.files.text import read_text
from tools.files.values import decimal_mark

_SEPARATORS = "\t;,|"
_SAMPLE_CHARS = 50_000
_DECIMAL_COMMA = re.compile(r"-?\d+,\d+")


def read(source: Source) -> Iterator[Block]:
    text, doubt = read_text(source)
    text = re.sub(r"(?s)\A```\w*\n(.*\n)```\s*\Z", r"\1", text)  # pasted from a chat
    csv.field_size_limit(MAX_TEXT_BYTES)
    if hint := re.match(r'"?sep=(.)"?\n', text):
        separator, text = hint[1], text[hint.end() :]
    else:
        separator = _separator(text[:_SAMPLE_CHARS])
    check_table(text.count(separator) + text.count("\n"), len(text))
    rows, trouble = _rows(text, separator)
    sheet = Sheet(source.path.name, usual_mark="," if separator == ";" else ".")
    for number, row in enumerate(rows, 1):
        while row and not row[-1].strip():
            row.pop()
        if row:
            sheet.rows[number] = row
    facts = [
        separator not in ",\0" and f"separator {separator!r}",
        decimal_mark(rows) == "," and "decimal comma",
        doubt.strip("[.]").replace("The", "the"),
        trouble,
    ]
    sheet.about = "".join(f"; {fact}" for fact in facts if fact)
    yield sheet


def _rows(text: str, separator: str) -> tuple[list[list[str]], str]:
    """The rows, and a warning if the file breaks the rules."""
    single = len(re.findall(rf"(?m)(?:^|{re.escape(separator)})'[^'\n]*'(?={re.escape(separator)}|$)", text))
    quote = "'" if single >= text.count("\n") > text.count('"') else '"'

    def parse(lines: str, escape: str | None = None, strict: bool = True) -> list[list[str]]:
        options = {"quotechar": quote, "escapechar": escape, "skipinitialspace": True, "strict": strict}
        return list(csv.reader(io.StringIO(lines), delimiter=separator, **options))  # type: ignore[arg-type]

    for escape in (None, "\\") if '\\"' in text else (None,):
        try:
            return parse(text, escape), ""
        except csv.Error:
            continue
    lenient = parse(text, strict=False)
    if len({len(row) for row in lenient if row}) == 1 and not any("\n" in cell for cell in lenient[-1]):
        return lenient, ""
    # A quote that is never closed would swallow the rows after it.
    rows = [row for line in text.split("\n") for row in parse(line, strict=False) or [[]]]
    return rows, "its quotes are unbalanced, so each line was read as one row"


def _separator(sample: str) -> str:
    """The separator that cuts most rows into the same number of cells; NUL for a single column."""
    unquoted = [line for line in re.sub(r'"[^"]*"', "x", sample).split("\n") if line.strip()]
    commas_fit = len({line.count(",") for line in unquoted}) == 1 and "," in unquoted[0]

    def agreement(separator: str) -> float:
        counts = Counter(line.count(separator) for line in unquoted if separator in line)
        share = max(counts.values(), default=0) / len(unquoted)
        # Commas also turn up inside the cells of files that use another separator, but not in every header.
        likelier = separator != "," and share > 0.3 and (separator in unquoted[0] or not commas_fit)
        return share + 0.15 if likelier else share

    best = max(_SEPARATORS, key=agreement)
    one_column = best not in unquoted[0] and all(map(_DECIMAL_COMMA.fullmatch, unquoted[1:] or [""]))
    return best if agreement(best) and not one_column else "\0"
