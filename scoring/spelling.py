"""Writes numbers, dates and lists as the question asks, wherever that leaves their meaning as it is."""

import math
import re
from decimal import Decimal

from scoring.form import Form
from scoring.units import UNIT, is_same_unit

_MAX_DIGITS_WRITTEN_OUT = 400  # a larger or smaller number keeps its exponent
QUOTED = re.compile(r"\"([^\"]+)\"\.?|'((?:[^']|(?<=\w)'(?=\w))+)'\.?|“([^“”]+)”\.?|‘([^‘]+)’\.?")
_QUANTITY = re.compile(  # -$1,200.5, 17 km or 58 crates
    r"(?P<sign>[-−–]?)(?P<currency>(?:US)?[$€£¥] ?|(?:USD|EUR|GBP) )?(?P<late_sign>[-−]?)"
    r"(?P<whole>[1-9]\d{0,2}(?:(?:,\d{3})+|(?:[ \u00a0\u2009\u202f]\d{3})+)|\d+)(?P<fraction>\.\d+)?"
    rf"(?:\s?(?P<unit>{UNIT}|ml)| (?P<noun>[a-z][a-z ]+))?"
)
_ONLY_ONE_NUMBER = re.compile(r".*,0\d\d.*|\d\d?(?:,\d{3}){2,}")  # 1,058 or 1,234,567, but not 100,200
_LETTER = re.compile(r"[^\W\d]")
_LEADING_ZERO = re.compile(r"0\d")  # 007 is a code, not an amount
_COMMA_BETWEEN_DIGITS = re.compile(r"\d,-?\d")
_MORE_THAN_TIGHT_NUMBERS = re.compile(r", |[^\d,.\s-]")  # which 1,200,35 is not
_WITH_THOUSANDS = r"\b[1-9]\d{0,2}(?:,\d{3})+\b"  # 1,200
_WITH_INNER_COMMAS = (
    r"\([^()]*\)|\[[^\[\]]*\]|\{[^{}]*\}"  # brackets
    r"|\w+://\S+"  # a URL
    r"|\b(?:\d+|[NOS])'?(?:,(?:\d+|[NOS])'?)+-(?=[^\W\d]|\()"  # 1,2-dichloroethane
)
_PYTHON_DATE = re.compile(r"(\d{4})-(\d\d)-(\d\d)(?:[ T]00:00:00)?")  # a date, or a Timestamp at midnight
_YES_OR_NO = {"True": "yes", "False": "no"}
_FLOAT_DIGIT_COUNTS = (15, 16, 17)
_FLOAT_NOISE = re.compile(r"(0{5}|9{5})\d{1,3}$")  # the end of 0.30000000000000004
_MAX_PLACES_WITHOUT_NOISE = 8  # a question that asks for more may want those very digits


def as_text(value: object, keep_zeros: bool = False) -> str:
    """Return a value as text. The `.0` of a whole float is Python's spelling, and is dropped."""
    if value is None:
        return ""
    if isinstance(value, dict) and len(value) == 1:
        value = list(value.values())
    if isinstance(value, list | tuple):
        return ", ".join(as_text(item, keep_zeros) for item in value)
    if isinstance(value, float) and math.isfinite(value):
        number = Decimal(repr(value))
        if _is_whole(value) and not keep_zeros:
            number = number.to_integral_value()
        value = number
    if isinstance(value, Decimal) and abs(value.adjusted()) < _MAX_DIGITS_WRITTEN_OUT:
        return format(value, "f")
    return str(value)


def _is_whole(value: float) -> bool:
    """Whether a float is a whole number, or misses one only by its rounding, as 2.9999999999999996 does."""
    if value.is_integer():
        return True
    return abs(value) < 1e9 and math.isclose(value, round(value), rel_tol=1e-14)


def respell(text: str, form: Form) -> str:
    """Rewrite a number, a date, a truth value or a list. Other text is returned as it is."""
    if "\n" in text:
        return text
    if form.is_yes_or_no and text in _YES_OR_NO:
        return _YES_OR_NO[text]
    if form.date_layout and _PYTHON_DATE.fullmatch(text):
        return _format_date(text, form.date_layout)
    quantity = _QUANTITY.fullmatch(text)
    if quantity and _is_one_number(quantity, form):
        return _format_number(text, form)
    if form.is_list:
        return _format_list(text, form)
    if form.is_text or not form.is_english or _COMMA_BETWEEN_DIGITS.search(text):
        return text  # 100,200 may be a number, two numbers or a decimal fraction
    return _format_list(text, form)


def _is_one_number(quantity: re.Match[str], form: Form) -> bool:
    """Whether any commas or spaces between its digits can only separate thousands."""
    whole = quantity["whole"]
    if whole.isdigit():
        return True
    if not form.is_english:  # 1,250 is one and a quarter in much of the world
        return bool(quantity["fraction"]) and not form.is_list
    if form.is_list:
        return ",0" in whole
    if form.is_number or not form.request:
        return True
    is_amount = quantity["currency"] or quantity["unit"]
    return "," in whole and bool(is_amount or _ONLY_ONE_NUMBER.fullmatch(whole))


def _format_date(text: str, layout: str) -> str:
    """Write a date as Python prints it in a layout such as `mm/dd/yy`."""
    year, month, day = _PYTHON_DATE.findall(text)[0]
    if layout == "yyyy-dd-mm":  # the model may have written it that way already
        return text
    parts = {"yyyy": year, "yy": year[2:], "mm": month, "m": month.lstrip("0"), "dd": day}
    parts["d"] = day.lstrip("0")
    return re.sub("[a-z]+", lambda letters: parts[letters[0]], layout)


def _format_list(text: str, form: Form) -> str:
    """Return a list with the separator that was asked for. Text with one item is returned as it is."""
    wants_semicolons = ";" in form.item_separator
    if form.is_list and "comma" in form.request and not wants_semicolons and "," not in text:
        text = text.replace(";", ",")
    if wants_semicolons and ";" in text:
        return text  # the commas lie within its items
    items = _split_list(text)
    if len(items) < 2:
        return text
    if form.is_list and len(items) > 2:
        items[-1] = items[-1].removeprefix("and ")

    formatted = []
    for item in items:
        if not form.keeps_punctuation and QUOTED.fullmatch(item) and not item.endswith("."):
            item = item[1:-1]
        if item:
            formatted.append(_format_number(item, form))
    return form.item_separator.join(formatted)


def _split_list(text: str) -> list[str]:
    """Split at commas, except in brackets, URLs, chemical names and numbers with thousands separators."""
    kept_whole = _WITH_INNER_COMMAS
    if _MORE_THAN_TIGHT_NUMBERS.search(text):
        kept_whole += f"|{_WITH_THOUSANDS}"
    items = []
    start = 0
    for found in re.finditer(f"{kept_whole}|,", text):
        if found[0] == ",":
            items.append(text[start : found.start()].strip())
            start = found.end()
    items.append(text[start:].strip())
    return items


def _format_number(text: str, form: Form) -> str:
    """Return a quantity without unwanted separators and units. Any other text is returned as it is."""
    quantity = _QUANTITY.fullmatch(text)
    if not quantity or (form.is_text and not form.is_list):
        return text
    if quantity["noun"] and f"how many {quantity['noun']}" not in form.request:
        return text
    units = [unit.strip() for unit in quantity.group("currency", "unit") if unit]
    if not all(_goes_without_saying(unit, form) for unit in units):
        return text

    number = _digits(quantity, form)
    is_negative = quantity["sign"] or quantity["late_sign"]
    if is_negative and number.strip("0."):
        return f"-{number}"
    return number


def _goes_without_saying(unit: str, form: Form) -> bool:
    """Whether a unit can be left out. It cannot from "90 minutes" if hours are wanted, or from "the 100m"."""
    if not form.request:
        return True
    if form.keeps_units or not form.is_english:
        return False
    if form.units:
        return all(is_same_unit(unit, wanted) for wanted in form.units)
    return form.is_number or not (form.is_choice or _LETTER.search(unit))


def _digits(quantity: re.Match[str], form: Form) -> str:
    """Return a quantity's digits as they should be written."""
    whole = quantity["whole"]
    if not form.keeps_separators:
        whole = re.sub(r"\D", "", whole)
    digits = whole + (quantity["fraction"] or "")
    if not whole.isdigit() or _LEADING_ZERO.match(whole):
        return digits
    return _fix_decimals(digits, form)


def _fix_decimals(digits: str, form: Form) -> str:
    """Round away float noise, and give the decimal places asked for. Zeros that were written out stay."""
    if "." not in digits:
        return digits
    if _has_float_noise(digits) and (form.decimals or 0) <= _MAX_PLACES_WITHOUT_NOISE:
        digits = format(Decimal(f"{float(digits):.13g}"), "f")
    whole, _, fraction = digits.partition(".")
    if form.decimals is not None and not form.is_list:
        fraction = fraction.rstrip("0").ljust(form.decimals, "0")
    elif not form.request and not fraction.strip("0"):  # with no question, nothing can call for them
        fraction = ""
    if not fraction:
        return whole
    return f"{whole}.{fraction}"


def _has_float_noise(digits: str) -> bool:
    whole, _, fraction = digits.partition(".")
    significant_digits = (whole + fraction).lstrip("0")
    return len(significant_digits) in _FLOAT_DIGIT_COUNTS and bool(_FLOAT_NOISE.search(fraction))
