"""Interpret Excel's number formats, which decide whether a number is a date, a time or a duration."""

import functools
import re
from datetime import datetime, timedelta
from typing import Any

from tools.files.sheets.sheet import simplify

_LITERALS = re.compile(r'"[^"]*"|[\\_*].|\[(?![hms]+\])[^\[\]]*\]|general|am/pm|e[+-]')
_LAST_DAY = 2_958_465  # 9999-12-31

# The formats that a file names by number alone. 27-36 and 50-58 are East Asian dates and times.
BUILT_IN = {
    **dict(enumerate(["0", "0.00", "#,##0", "#,##0.00"], 1)),
    **dict(enumerate(["$#,##0", "$#,##0", "$#,##0.00", "$#,##0.00", "0%", "0.00%", "0.00E+00"], 5)),
    **dict(enumerate(["# ?/?", "# ??/??", "m/d/yyyy", "d-mmm-yy", "d-mmm", "mmm-yy", "h:mm AM/PM"], 12)),
    **dict(enumerate(["h:mm:ss AM/PM", "h:mm", "h:mm:ss", "m/d/yyyy h:mm"], 19)),
    **dict.fromkeys([*range(27, 32), 36, *range(50, 59)], "yyyy/m/d"),
    **dict.fromkeys(range(32, 36), "h:mm:ss"),
    **dict(enumerate(["#,##0;(#,##0)"] * 2 + ["#,##0.00;(#,##0.00)"] * 2, 37)),
    **dict(enumerate(["#,##0", "$#,##0", "#,##0.00", "$#,##0.00", "mm:ss", "[h]:mm:ss", "mm:ss.0"], 41)),
    48: "##0.0E+0",
}


def short_format(code: str | None) -> str | None:
    """Return a number format without its padding and escapes, or None for General and text."""
    short = re.sub(r'("[^"]*")|\\(.)|[_*].', lambda match: match[1] or match[2] or "", code or "")
    return None if short.lower() in ("", "general", "@") else short.removesuffix(";@")


def typed_value(number: float, code: str | None, from_1904: bool = False) -> Any:
    """Return a stored number as the number, date, time or duration that its format makes it."""
    kind = _kind(code)
    if not kind or abs(number) > _LAST_DAY or (number < 0 and kind != "duration"):
        return simplify(number)
    span = timedelta(milliseconds=round(number * 86_400_000))
    if kind == "duration" or (kind == "time" and 1 <= span.days < 366):
        return span
    # Excel counts 29 February 1900, a day that never was.
    origin = datetime(1904, 1, 1) if from_1904 else datetime(1899, 12, 31 if number < 60 else 30)
    moment = origin + span
    return moment.time() if not span.days and kind != "date" else simplify(moment, has_clock=kind != "date")


@functools.cache
def _kind(code: str | None) -> str | None:
    letters = _LITERALS.sub("", (code or "").lower()).partition(";")[0]
    clock, day = re.search("[hs]", letters), re.search("[dy]|mmm", letters)
    if "[" in letters:
        return "duration"
    if clock:
        return "moment" if day else "time"
    return "date" if day or "m" in letters else None
