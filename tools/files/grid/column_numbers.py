"""Read a column's texts as numbers, with their signs, units and separators, and say what is in doubt."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

_LONGEST_NUMBER = 400  # characters
_LONGEST_EXAMPLE = 60
CURRENCY = re.compile(r"[$€£¥₹₩₽]|\b(?:USD|EUR|GBP|CHF)\b")
_UNIT = r"(?:[A-Z]{0,2}[$€£¥₹₩₽]|%|USD|EUR|GBP|CHF)"
_GROUP_MARKS = "'’ \xa0\u2009\u202f"  # apostrophes and spaces; a line break stands between two numbers

AMOUNT = re.compile(
    rf"""
    (?P<open>\()?                   # brackets, which accounts put around a negative amount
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
              | (?:[{group}{_GROUP_MARKS}]\d{{3}})* [{group}{_GROUP_MARKS}]  # in threes: 1,234,567
            )
            \d{{3}}
        )?
        (?:[{mark}]\d+)?
        (?:[eE][-+]?\d+)?
        """,
        re.VERBOSE,
    )


_DIGITS = {".": _digits_pattern(".", group=","), ",": _digits_pattern(",", group=".")}
_CODE = re.compile(r"0\d+|0\d\.\d\d|\+\d[\d ]{8,}|\d{19,}")  # a postcode, 08.10, a telephone number or an id
_DOLLARS_OR_POUNDS = re.compile(r"\(?-?[$£] ?\(?\d{1,3},\d{3}\)?")  # $1,200 is not $1.20
_POWER_OR_CODE = re.compile(r"\d+E\d+")  # 12E3
_CLEAR_POWER = re.compile(r"\.\d+[eE]|\d[eE][-+]")  # 1.2E4 or 12E+3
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
        elif _DOLLARS_OR_POUNDS.fullmatch(text):
            votes["."] += 1
    if not any(votes.values()):
        return None
    return max(votes, key=lambda mark: votes[mark])


class Convention(NamedTuple):
    """How a table writes its numbers, where a column does not show it."""

    decimal_mark: str
    mark_is_certain: bool = False
    bracket_sign: int | None = None
    """-1 if `(5)` and `5-` are negative, 1 if they are not, and None if that is unknown."""
    shows_points: bool = False
    """Whether any of the table's numbers has what can only be a decimal point."""


@dataclass
class ColumnNumbers:
    """The number for each text of a column that is one."""

    numbers: dict[str, float] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)
    """Units and doubts."""
    has_brackets: bool = False
    has_ambiguous_mark: bool = False


def read_numbers(
    texts: set[str], convention: Convention, in_account: bool, has_stored: bool
) -> ColumnNumbers:
    """Read a column's texts. `has_stored` says that its other cells hold numbers that the file typed."""
    if any(map(_CODE.fullmatch, texts)):
        return ColumnNumbers()
    own_mark = detect_decimal_mark(texts)
    mark = own_mark or convention.decimal_mark
    numbers = {}
    bracketed = []
    by_unit: dict[str, list[str]] = {}
    for text in texts:
        amount = _match_amount(text, mark)
        if not amount:
            continue
        numbers[text] = _to_number(amount, mark)
        if (amount["close"] or amount["trailing"]) and numbers[text] > 0:
            bracketed.append(text)
        if unit := amount["before"] or amount["after"]:
            by_unit.setdefault(unit, []).append(text)
    if not numbers:
        return ColumnNumbers()
    if len(by_unit) > 1:
        return ColumnNumbers(remarks=["left as text, because its units differ"])
    if has_stored and "%" in by_unit:  # the file stores 12% as 0.12
        return ColumnNumbers(remarks=[f"texts such as {min(by_unit['%'])} are left as written"])
    if versions := _versions(numbers):
        return ColumnNumbers(remarks=[f"left as text, because {versions} may be versions, or one number"])

    column = ColumnNumbers(numbers, has_brackets=bool(bracketed))
    words = texts - numbers.keys()
    for unit, with_unit in by_unit.items():
        is_for_some = unit == "%" and len(with_unit) < len(numbers)
        column.remarks.append(
            f"only values such as {min(with_unit)} are in %" if is_for_some else f"in {unit}"
        )
    if bracketed:
        # Accounts that put negative amounts in brackets have no use for a minus sign.
        has_minus_signs = any(number < 0 for number in numbers.values())
        has_currency = any(map(CURRENCY.search, by_unit))
        is_account = (in_account or has_currency) and not has_minus_signs
        is_money = is_account or any(map(CURRENCY.search, bracketed))
        _settle_brackets(column, bracketed, convention.bracket_sign, is_money)
    _leave_codes(column)
    if not own_mark and not convention.mark_is_certain:
        _note_ambiguous_mark(column, mark)
    if own_mark == "," and convention.shows_points:
        _note_possible_list(column)
    if footnoted := [text for text in numbers if text.endswith("]")]:
        column.remarks.append(f"{min(footnoted)} was read as {numbers[min(footnoted)]}")
    if words:
        column.remarks.append(f"values such as {min(words)[:_LONGEST_EXAMPLE]} are left as text")
    return column


def _settle_brackets(column: ColumnNumbers, bracketed: list[str], sign: int | None, is_money: bool) -> None:
    """Make `(5)` and `5-` negative on evidence. They may also mark an estimate, or a range with no end."""
    numbers = column.numbers
    example = min(bracketed)
    if sign is not None:
        reason = "as the totals add up so"
    elif is_money:
        sign = -1
        reason = "as in accounts"
    else:
        number = numbers[example]
        column.remarks.append(
            f"values such as {example} are left as written: it may mean -{number}, or {number}"
        )
        for text in bracketed:
            del numbers[text]
        return
    for text in bracketed:
        numbers[text] *= sign
    column.remarks.append(f"{example} was read as {numbers[example]}, {reason}")


def _leave_codes(column: ColumnNumbers) -> None:
    """Leave `12E3` as written, unless the column has powers of ten that cannot be codes."""
    codes = [text for text in column.numbers if "E" in text and _POWER_OR_CODE.fullmatch(text)]
    if not codes or any(map(_CLEAR_POWER.search, column.numbers)):
        return
    example = min(codes)
    column.remarks.append(f"{example} is left as written: it may be a code, or {column.numbers[example]:g}")
    for text in codes:
        del column.numbers[text]


def _note_possible_list(column: ColumnNumbers) -> None:
    example = min((text for text in column.numbers if "," in text), default=None)
    if example:
        reading = f"{example} was read as {column.numbers[example]}"
        column.remarks.append(f"{reading}, but may be a list, as other numbers have a decimal point")


def _note_ambiguous_mark(column: ColumnNumbers, mark: str) -> None:
    ambiguous = [text for text in column.numbers if "." in text or "," in text]
    if not ambiguous:
        return
    example = min(ambiguous)
    other = _match_amount(example, other_mark(mark))
    if other:
        number = column.numbers[example]
        other_number = abs(_to_number(other, other_mark(mark)))
        column.remarks.append(f"{example} is ambiguous: it was read as {number}, and may mean {other_number}")
        column.has_ambiguous_mark = True


def other_mark(mark: str) -> str:
    """Return the decimal mark that is not this one."""
    return "," if mark == "." else "."


def without_footnotes(text: str) -> str:
    """Return `12` for `12 [a][3]`."""
    if text.endswith("]"):
        return _FOOTNOTES.sub("", text)
    return text


def _match_amount(text: str, mark: str) -> re.Match[str] | None:
    """Return the parts of a text that is a well-formed number with this decimal mark, or else None."""
    bare = without_footnotes(text)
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
    if amount["sign"] not in (None, "+") or amount["inner"] not in (None, "("):
        return -number
    return number


def _versions(numbers: dict[str, float]) -> str:
    """Return two texts such as `1.1 and 1.10`, if a column has them and counts through `1.9` between them."""
    for text in sorted(text for text in numbers if text.endswith(".10")):
        major = text.removesuffix(".10")
        if f"{major}.1" in numbers and f"{major}.9" in numbers:
            return f"{major}.1 and {text}"
    return ""
