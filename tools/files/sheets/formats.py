"""Interpret Excel's number formats, which decide whether a number is a date, a time or a duration."""

import functools
import re
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from typing import Any, Literal

from tools.files.grid import Style
from tools.files.rows import simplify
from tools.files.sheets.fonts import Font, RichText
from tools.files.symbol_fonts import as_seen

# The formats that a file names by number alone.
BUILT_IN = {
    1: "0",
    2: "0.00",
    3: "#,##0",
    4: "#,##0.00",
    5: "$#,##0",
    6: "$#,##0",
    7: "$#,##0.00",
    8: "$#,##0.00",
    9: "0%",
    10: "0.00%",
    11: "0.00E+00",
    12: "# ?/?",
    13: "# ??/??",
    14: "m/d/yyyy",
    15: "d-mmm-yy",
    16: "d-mmm",
    17: "mmm-yy",
    18: "h:mm AM/PM",
    19: "h:mm:ss AM/PM",
    20: "h:mm",
    21: "h:mm:ss",
    22: "m/d/yyyy h:mm",
    37: "#,##0;(#,##0)",
    38: "#,##0;(#,##0)",
    39: "#,##0.00;(#,##0.00)",
    40: "#,##0.00;(#,##0.00)",
    41: "#,##0",
    42: "$#,##0",
    43: "#,##0.00",
    44: "$#,##0.00",
    45: "mm:ss",
    46: "[h]:mm:ss",
    47: "mm:ss.0",
    48: "##0.0E+0",
    # East Asian dates and times, which differ by language.
    **dict.fromkeys([27, 28, 29, 30, 31, 36, 50, 51, 52, 53, 54, 55, 56, 57, 58], "yyyy/m/d"),
    **dict.fromkeys([32, 33, 34, 35], "h:mm:ss"),
}

# The parts of a format whose letters do not stand for a part of a date or a time.
_LITERALS = re.compile(
    r"""
      "[^"]*"
    | [\\_*].                       # an escaped character, or padding
    | \[(?![hms]+\])[^\[\]]*\]      # a colour, a currency or a condition, but not [h]
    | general | am/pm | e[+-]
    """,
    re.VERBOSE,
)
# Finds `\-`, `_)` and `* ` in a format. Quotes are matched too, so that their insides are not.
_ESCAPE_OR_PADDING = re.compile(r'(?P<quoted>"[^"]*")|\\(?P<escaped>.)|[_*].')

# A date is stored as a number of days.
_LAST_DAY = 2_958_465  # 9999-12-31
_FALSE_LEAP_DAY = 60  # Excel counts 29 February 1900, a day that never was
_DAY = timedelta(days=1)
_DAYS_IN_A_YEAR = 366
_MILLISECONDS_IN_A_DAY = 86_400_000


@dataclass(frozen=True, slots=True)
class CellFormat:
    """How a cell looks, and its number format in full."""

    style: Style
    number_format: str | None = None
    font: Font = field(default_factory=Font)

    def shown(self, stored: Any, from_1904: bool = False) -> tuple[Any, Style]:
        """Return the value that a person sees for a stored one, and its look."""
        stored_type = type(stored)
        if stored_type is str:
            return as_seen(stored, self.font.name), self.style
        if stored_type is int or stored_type is float:
            return typed_value(stored, self.number_format, from_1904), self.style
        if stored_type is RichText:
            return stored.shown(self.font), self.style._replace(font=stored.font_description(self.font))
        return stored, self.style

    def fill_alone(self) -> Style:
        """Return the look of an empty cell, as in a row or column that has this format."""
        if not self.style.shows_fill():
            return Style()
        return Style(fill=self.style.fill, fill_origin=self.style.fill_origin)


UNFORMATTED = CellFormat(Style())


@functools.cache
def short_format(code: str | None) -> str | None:
    """Return a number format without its padding and escapes, or None for General and text."""
    short = _ESCAPE_OR_PADDING.sub(r"\g<quoted>\g<escaped>", code or "")
    if short.lower() in ("", "general", "@"):
        return None
    return short.removesuffix(";@")


def typed_value(number: float, code: str | None, from_1904: bool = False) -> Any:
    """Return a stored number as the number, date, time or duration that its format makes it.

    `from_1904` says that the workbook counts its days from that year, as old Macs did.
    """
    kind = _kind(code)
    if kind == "number" or abs(number) > _LAST_DAY:
        return simplify(number)
    if number < 0 and kind != "duration":
        return simplify(number)
    elapsed = timedelta(milliseconds=round(number * _MILLISECONDS_IN_A_DAY))
    if kind == "duration":
        return elapsed
    if kind == "time" and 1 <= elapsed.days < _DAYS_IN_A_YEAR:  # a sum of hours
        return elapsed
    moment = _day_zero(number, from_1904) + elapsed
    if kind == "date":
        return simplify(moment)
    if elapsed.days == 0:
        return moment.time()
    return moment


def stored_number(value: Any, from_1904: bool) -> Any:
    """Return a date, a time or a duration as the number of days that a file stores. Leave other values."""
    if isinstance(value, timedelta):
        return value / _DAY
    if isinstance(value, time):
        return (datetime.combine(date.min, value.replace(tzinfo=None)) - datetime.min) / _DAY
    if isinstance(value, date):
        day_count = value.toordinal() - _day_zero(_FALSE_LEAP_DAY, from_1904).toordinal()
        if isinstance(value, datetime):
            return day_count + stored_number(value.time(), from_1904)
        return day_count
    return value


def _day_zero(number: float, from_1904: bool) -> datetime:
    """Return the day from which a stored number counts."""
    if from_1904:
        return datetime(1904, 1, 1)
    if number < _FALSE_LEAP_DAY:
        return datetime(1899, 12, 31)
    return datetime(1899, 12, 30)


@functools.cache
def _kind(code: str | None) -> Literal["number", "date", "time", "date and time", "duration"]:
    """Return what a number format shows, going by its first section, which is for positive numbers."""
    sections = _LITERALS.sub("", (code or "").lower())
    letters, _, _ = sections.partition(";")
    if "[" in letters:
        return "duration"
    has_clock = re.search("[hs]", letters)
    has_day = re.search("[dy]|mmm", letters)
    if has_clock and has_day:
        return "date and time"
    if has_clock:
        return "time"
    if has_day or "m" in letters:
        return "date"
    return "number"
