"""When two cells say the same. A cell's key is its words and numbers, with their signs, in one spelling."""

import contextlib
import datetime
import functools
import re

import dateutil.parser

from benchmarks.readers.tokens import UNSEEN, Value, numbers, tokens
from benchmarks.tables.reference import Cell

_MOST_LETTERS = 3  # in a cell that counts as a number, such as `5 mg` or `2.5 ± 0.1 ab`


_BRACKETED = re.compile(r"[$£€]?\s*\(\s*[$£€]?\s*[\d.,]+\s*%?\s*\)?\s*%?")  # (82.1) or $(1,200
_FOOTNOTE_MARK = re.compile(r"(?<![×x]10)(?<![×x] 10)\^[^^]*\^|\[\w{1,3}\]")  # ^a^ or [1], but not ×10^3^
_SPACED_THOUSANDS = re.compile(r"(?<=\d)\s(?=\d{3}\b)")  # 1 200
_DATE = re.compile(
    r"\d{1,4}([-/.])\d\d?\1\d{1,4}\b|.*\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)", re.IGNORECASE
)
_YEAR = re.compile(r"(1[89]|20)\d\d")


def unsigned(value: Value) -> list[str]:
    """Return a cell's tokens without minus signs, which is how rows are matched."""
    return [token.removeprefix("-") for token in tokens(value)]


@functools.cache
def key(value: Value) -> str:
    """Return a cell's tokens as one text. Words run together, since a line may break inside one."""
    text = "".join(f" {token} " if token[-1].isdigit() else token for token in tokens(value))
    if _is_bracketed(value):
        return f"({text})"
    return text


def is_number(value: Value) -> bool:
    """Return whether a cell is a number with little after it. A date or `K02` is no number."""
    cell_tokens = [token for token in tokens(value) if token not in "<>≤≥±"]
    if not cell_tokens or not cell_tokens[0][-1].isdigit() or _DATE.match(str(value)):
        return False
    return sum(len(token) for token in cell_tokens if token.isalpha()) <= _MOST_LETTERS


def is_year(text: str) -> bool:
    return bool(_YEAR.fullmatch(text))


def readings(cell: Cell, brackets_mean_minus: bool) -> set[Value]:
    """Return each right way to give a cell: as written, as stored, without its footnote mark, or typed."""
    found: set[Value] = {cell.text}
    if cell.stored:
        return found | {cell.stored}
    text = _FOOTNOTE_MARK.sub("", cell.text).strip()
    found.add(text)
    if _DATE.match(text):
        return found | _dates(text)
    if not is_number(text):
        return found
    text = _SPACED_THOUSANDS.sub("", text)
    number, *rest = tokens(text)
    if all(token.isalpha() for token in rest) and numbers(number):
        is_negative = brackets_mean_minus and _is_bracketed(text)
        found.add(f"-{number}" if is_negative else number)
    return found


def _is_bracketed(value: Value) -> bool:
    return bool(_BRACKETED.fullmatch(UNSEEN.sub("", str(value)).strip()))


def _dates(text: str) -> set[Value]:
    """Return a date in ISO form, read with the day first and with the month first."""
    dates: set[Value] = set()
    for day_first in (True, False):
        with contextlib.suppress(ValueError, OverflowError):
            default = datetime.datetime(2000, 1, 1)
            date = dateutil.parser.parse(text, default=default, dayfirst=day_first, ignoretz=True)
            dates.add(date.isoformat())
    return dates
