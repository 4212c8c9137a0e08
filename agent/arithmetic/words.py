"""Splits text into tokens, and reads numbers that are written in digits or words."""

import re
from collections.abc import Sequence
from decimal import Decimal

_ONES = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
_TEENS = (
    "eleven",
    "twelve",
    "thirteen",
    "fourteen",
    "fifteen",
    "sixteen",
    "seventeen",
    "eighteen",
    "nineteen",
)
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
# A spelled number is cut at the first of these that it has.
_SCALES = {"billion": 10**9, "million": 10**6, "thousand": 1000, "dozen": 12, "hundred": 100}
_DENOMINATORS = {
    "half": 2,
    "third": 3,
    "quarter": 4,
    "fourth": 4,
    "fifth": 5,
    "sixth": 6,
    "eighth": 8,
    "tenth": 10,
}
_SPELLINGS = {"’": "'", "−": "-", "×": "*", "**": "^", "per cent": "percent", "what's": "what is"}

# 1,200.50 or .5
_DIGITS = r"(?:[1-9][0-9]{0,2}(?:,[0-9]{3})+(?![0-9])|[0-9]+)(?:\.[0-9]+)?|(?<![\w.)])\.[0-9]+"
# Written tight, 1/2 is one number: "10 divided by 1/2" is 20. Beside ^ or another /, it is not.
_RATIO = r"(?<![/^])[0-9]+/[0-9]+(?![0-9/]|[.,][0-9]|\s*\^)"
_DATE = r"\d\d?/\d\d?/\d{4}|\d{4}-\d\d-\d\d"  # one token, which no rule accepts
_WORD = r"[^\W\d]+(?:['-][^\W\d]+)*"  # don't, well-known
_TOKEN = re.compile(rf"{_DATE}|{_RATIO}|{_DIGITS}|{_WORD}|\S")
_X_AS_TIMES = re.compile(r"(?<=[\d)])(?<!\b0)x(?=[\d(])| x (?=[\d(])")  # 4x2, but not 0x10 or 2x - 3
_HYPHEN_IN_NUMBER = re.compile(
    rf"\b({'|'.join(_TENS)})-(?=(?:{'|'.join(_ONES)})\b)"  # twenty-seven
    rf"|\b({'|'.join(_ONES)})-(?=(?:{'|'.join(_DENOMINATORS)}))"  # two-thirds
)


def _numbers_below_100() -> dict[str, int]:
    values = {word: value for value, word in enumerate((*_ONES, "ten", *_TEENS), 1)}
    for tens, tens_word in enumerate(_TENS, 2):
        values[tens_word] = 10 * tens
        for ones, ones_word in enumerate(_ONES, 1):
            values[f"{tens_word} {ones_word}"] = 10 * tens + ones
    return values


_BELOW_100 = _numbers_below_100()


def tokens(text: str) -> list[str]:
    """Split text into tokens. Every character but white space ends up in one, so none is overlooked."""
    text = " ".join(text.lower().split())
    for spelling, plain in _SPELLINGS.items():
        text = text.replace(spelling, plain)
    text = _X_AS_TIMES.sub(" * ", text)
    text = _HYPHEN_IN_NUMBER.sub(r"\1\2 ", text)
    return ["%" if token == "percent" else token for token in _TOKEN.findall(text)]


def number(words: Sequence[str]) -> str | None:
    """Return the digits of a number such as `1,200`, `2.5 million` or `two hundred and five`, or None."""
    match words:
        case ["zero"]:
            return "0"
        case [digits] if re.fullmatch(_DIGITS, digits):
            return _scaled(digits, 1)
        case [digits, scale] if scale in _SCALES and re.fullmatch(_DIGITS, digits):
            return _scaled(digits, _SCALES[scale])
        case ["a", scale, *rest] if scale in _SCALES:
            value = _spelled_value(["one", scale, *rest])
        case _:
            value = _spelled_value(words)
    if value is None:
        return None
    return str(value)


def ratio(words: Sequence[str]) -> str | None:
    """Return a fraction in digits, such as `3/4`, in brackets. Return None for anything else."""
    if len(words) != 1 or not re.fullmatch(_RATIO, words[0]):
        return None
    numerator, denominator = words[0].split("/")
    return f"({int(numerator)}/{int(denominator)})"


def fraction(words: Sequence[str]) -> str | None:
    """Return a fraction such as `3/4`, `a third` or `two fifths` as digits in brackets, or None."""
    match words:
        case ["a" | "one", part] if part in _DENOMINATORS:
            return f"(1/{_DENOMINATORS[part]})"
        case [count, parts] if count in _ONES[1:] and parts.endswith("s"):
            part = parts.removesuffix("s")
            if part in _DENOMINATORS:
                return f"({_BELOW_100[count]}/{_DENOMINATORS[part]})"
    return ratio(words)


def _scaled(digits: str, scale: int) -> str:
    """Multiply exactly, which Decimal would do to only 28 digits."""
    whole, _, decimals = digits.replace(",", "").partition(".")
    product = int(whole + decimals) * scale
    return format(Decimal(f"{product}e-{len(decimals)}"), "f")


def _spelled_value(words: Sequence[str]) -> int | None:
    """Return the value of words such as `two hundred and five`, or None if they spell no number above 0."""
    scale_word = next((word for word in _SCALES if word in words), None)
    if scale_word is None:
        return _BELOW_100.get(" ".join(words))

    scale = _SCALES[scale_word]
    position = words.index(scale_word)
    multiple = _spelled_value(words[:position])
    if multiple is None:
        return None
    rest = words[position + 1 :]
    if not rest:
        return multiple * scale

    if rest[0] == "and":
        rest = rest[1:]
    remainder = _spelled_value(rest)
    if remainder is None or remainder >= scale:
        return None
    return multiple * scale + remainder
