"""Read a column's texts as dates, unless the order of day and month is uncertain."""

import re
from datetime import date, datetime

_YEAR_DIGITS = 4
_NUMERIC_DATE = re.compile(
    r"""
    # 2021-03-04, 4.3.2021 or 3/4/2021 5:30 PM
    (?P<first>\d{1,4}) (?P<separator>[-/.]) (?P<middle>\d\d?) (?P=separator) (?P<last>\d{1,4})
    (?: [T ] (?P<clock> \d\d?:\d\d \S* (?:[ ]?[AaPp][Mm])? ) )?
    """,
    re.VERBOSE,
)
_NAMED_DATE = re.compile(
    r"""
      \d\d? [ -] [A-Za-z]{3,9} \.? ,? [ -] \d{4}    # 4 March 2021, 4-Mar-2021
    | [A-Za-z]{3,9} \.? [ ] \d\d? ,? [ ] \d{4}      # March 4, 2021
    """,
    re.VERBOSE,
)
_MONTH_NAME = re.compile(r"([A-Za-z]{3})[A-Za-z]*")  # its first three letters are the abbreviation


def looks_like_date(text: str) -> bool:
    """Return whether a text has the form of a date. It may still be no day of the calendar."""
    return bool(_NUMERIC_DATE.fullmatch(text) or _NAMED_DATE.fullmatch(text))


def read_dates(texts: set[str]) -> tuple[dict[str, date], str]:
    """Return the date for each text of a column that is one, or no dates and a note that says why."""
    dated = [text for text in texts if looks_like_date(text)]
    readings = []
    for day_first in (True, False):
        try:
            readings.append({text: _to_date(text, day_first) for text in dated})
        except ValueError:
            continue
    if not readings:
        return {}, f"values such as {min(dated)} are left as text, as their date form is not certain"
    if readings[0] != readings[-1]:
        return {}, f"dates are left as text, because {min(dated)} may have the day or the month first"
    return readings[0], ""


def _to_date(text: str, day_first: bool) -> date:
    """Return a date, or a datetime if the text has a time. Raise ValueError if there is no such day."""
    match = _NUMERIC_DATE.fullmatch(text)
    if not match:
        return _named_date(text)
    first, middle, last = match.group("first", "middle", "last")
    if len(first) == _YEAR_DIGITS:
        day = date(year=int(first), month=int(middle), day=int(last))
    elif len(last) != _YEAR_DIGITS:
        raise ValueError("a short year can stand at either end")
    elif day_first:
        day = date(year=int(last), month=int(middle), day=int(first))
    else:
        day = date(year=int(last), month=int(first), day=int(middle))
    if match["clock"]:
        return _with_clock(day, match["clock"])
    return day


def _named_date(text: str) -> date:
    words = " ".join(re.findall(r"\w+", text))
    abbreviated = _MONTH_NAME.sub(r"\1", words)
    form = "%d %b %Y" if text[0].isdigit() else "%b %d %Y"
    return datetime.strptime(abbreviated, form).date()


def _with_clock(day: date, clock: str) -> datetime:
    if clock.endswith(("m", "M")):  # AM or PM
        has_seconds = clock.count(":") == 2
        form = "%I:%M:%S%p" if has_seconds else "%I:%M%p"
        moment = datetime.strptime(clock.replace(" ", ""), form)
        return datetime.combine(day, moment.time())
    if clock[1] == ":":  # ISO wants two digits for the hour
        clock = f"0{clock}"
    return datetime.fromisoformat(f"{day}T{clock}")
