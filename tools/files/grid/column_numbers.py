"""Read a column's texts as numbers, with their signs, units and separators, and say what is in doubt."""

import re
from collections.abc import Iterable

_LONGEST_NUMBER = 400  # characters
_UNIT = r"(?:[A-Z]{0,2}[$€£¥₹₩₽]|%|USD|EUR|GBP|CHF)"

AMOUNT = re.compile(
    rf"""
    (?P<open>\()?                   # accounts put a negative amount in brackets
    (?P<sign>[-+−–])?
    (?P<before>{_UNIT})? \s?
    (?P<inner>[-−(])?               # a sign after the unit, as in $-3 and $(3)
    (?P<digits>
        [.,]? \d (?:[\d.,'’\s]*\d)?  # with any separators: `_DIGITS` checks them
        (?:[eE][-+]?\d{{1,3}})?
    )
    (?P<trailing>-)? \s?
    (?P<after>{_UNIT})?
    (?P<close>\))?
    """,
    re.VERBOSE,
)
"""A number as people write it, such as `-1,234.5`, `($3)` or `12 %`."""


def _digits_pattern(mark: str, group: str) -> re.Pattern[str]:
    """Return the pattern of well-formed digits, for a decimal mark and a separator of thousands."""
    return re.compile(
        rf"""
        (?: 0
          | [1-9]\d*
          | [1-9]\d{{0,2}}
            (?: (?:[{group}]\d\d)* [{group}]                  # in pairs, as in India: 12,34,567
              | (?:[{group}'’\s]\d{{3}})* [{group}'’\s]       # in threes: 1,234,567 or 1 234 567
            )
            \d{{3}}
        )?
        (?:[{mark}]\d+)?
        (?:[eE][-+]?\d+)?
        """,
        re.VERBOSE,
    )


_DIGITS = {".": _digits_pattern(".", group=","), ",": _digits_pattern(",", group=".")}
_CODE = re.compile(r"0\d+|\+\d[\d ]{8,}|\d{19,}")  # a postcode, a telephone number or a long id
_NUMBER_OR_LABEL = re.compile(r"\d+E\d+|\(\d+\)")  # 12E3 or (4)
_DECIMAL_OR_VERSION = re.compile(r"\d+\.\d+")  # 1.10
_FOOTNOTES = re.compile(r"(?<=\S) ?(?:\^?\[[\w ]{1,8}\]){1,20}$")  # as in `12 [a][3]`
_FULL_WIDTH_OFFSET = 0xFEE0  # from an ASCII character to its East Asian form, such as ５
_FROM_FULL_WIDTH = {code + _FULL_WIDTH_OFFSET: code for code in range(ord("!"), ord("~") + 1)}


def detect_decimal_mark(texts: Iterable[str]) -> str | None:
    """Return the decimal mark that most of the unambiguous numbers use, or None if there are none."""
    votes = dict.fromkeys(_DIGITS, 0)
    for text in texts:
        if "," not in text and "." not in text:
            continue
        amount = AMOUNT.fullmatch(text)
        if not amount:
            continue
        fitting = [mark for mark, pattern in _DIGITS.items() if pattern.fullmatch(amount["digits"])]
        if len(fitting) == 1:
            votes[fitting[0]] += 1
    if not any(votes.values()):
        return None
    return max(votes, key=lambda mark: votes[mark])


def read_numbers(texts: set[str], table_mark: str | None, default_mark: str) -> tuple[dict[str, float], str]:
    """Return the number for each text of a column that is one, and a note on units and doubts.

    The decimal mark is the one that the column shows, or else the whole table's, or else the default.
    """
    if any(map(_CODE.fullmatch, texts)):
        return {}, ""
    detected_mark = detect_decimal_mark(texts) or table_mark
    mark = detected_mark or default_mark
    numbers = {}
    units = set()
    for text in texts:
        amount = _match_amount(text, mark)
        if not amount:
            continue
        numbers[text] = _to_number(amount, mark)
        if unit := amount["before"] or amount["after"]:
            units.add(unit)
    if not numbers:
        return {}, ""
    if len(units) > 1:
        return {}, "left as text, because its units differ"

    remarks = [f"in {unit}" for unit in units]
    if warning := _label_warning(numbers):
        remarks.append(warning)
    if not detected_mark:
        ambiguous = [text for text in numbers if "." in text or "," in text]
        if ambiguous:
            example = min(ambiguous)
            remarks.append(f"{example} is ambiguous, and was read as {numbers[example]}")
    if len(numbers) < len(texts):
        example = min(texts - numbers.keys())
        remarks.append(f"values such as {example} are left as text")
    return numbers, "; ".join(remarks)


def _match_amount(text: str, mark: str) -> re.Match[str] | None:
    """Return the parts of a text that is a well-formed number with this decimal mark, or else None."""
    bare = text
    if bare[-1] == "]":
        bare = _FOOTNOTES.sub("", bare)
    if not bare.isascii():
        bare = bare.translate(_FROM_FULL_WIDTH)
    amount = AMOUNT.fullmatch(bare)
    if not amount or len(text) > _LONGEST_NUMBER:
        return None
    if text.count("(") != text.count(")"):
        return None
    if not _DIGITS[mark].fullmatch(amount["digits"]):
        return None
    return amount


def _to_number(amount: re.Match[str], mark: str) -> float:
    without_groups = re.sub(rf"[^\deE+{mark}-]", "", amount["digits"])
    digits = without_groups.replace(",", ".")
    number = int(digits) if digits.isdigit() else float(digits)
    has_minus = amount["sign"] not in (None, "+")
    if has_minus or amount["inner"] or amount["trailing"] or amount["close"]:
        return -number
    return number


def _label_warning(numbers: dict[str, float]) -> str:
    """Return a warning if a text that was read as a number may be a code, a version or a reference."""
    first_spellings: dict[float, str] = {}
    doubts = []
    for text, number in numbers.items():
        if _NUMBER_OR_LABEL.fullmatch(text):
            doubts.append(f"{text} was read as {number}")
        elif _DECIMAL_OR_VERSION.fullmatch(text):
            other = first_spellings.setdefault(number, text)
            if other != text:  # such as 1.1 and 1.10
                both = " and ".join(sorted([other, text]))
                doubts.append(f"{both} were both read as {number}")
    if not doubts:
        return ""
    return f"{min(doubts)}; read() shows the text"
