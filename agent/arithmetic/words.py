"""Splits text into tokens, and reads numbers that are written in digits or words."""

import re
from collections.abc import Sequence
from decimal import Decimal

_ONES = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
_TEENS = ("ten", "eleven", "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen")
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_SMALL = {word: value for value, word in enumerate((*_ONES, *_TEENS, "nineteen"), 1)} | {
    f"{tens} {ones}".strip(): 10 * many + few
    for many, tens in enumerate(_TENS, 2)
    for few, ones in enumerate(("", *_ONES))
}
_SCALES = {"billion": 10**9, "million": 10**6, "thousand": 1000, "dozen": 12, "hundred": 100}
_PARTS = {"half": 2, "third": 3, "quarter": 4, "fourth": 4, "fifth": 5, "sixth": 6, "eighth": 8, "tenth": 10}

_DIGITS = r"(?:[1-9][0-9]{0,2}(?:,[0-9]{3})+(?![0-9])|[0-9]+)(?:\.[0-9]+)?|(?<![\w.)])\.[0-9]+"
# Written tight, 1/2 is one number: "10 divided by 1/2" is 20. Beside ^ or another /, it is not.
_FRACTION = r"(?<![/^])[0-9]+/[0-9]+(?![0-9/]|[.,][0-9]|\s*\^)"
_DATE = r"\d\d?/\d\d?/\d{4}|\d{4}-\d\d-\d\d"  # one token, which no rule accepts
_TIMES = re.compile(r"(?<=[\d)])(?<!\b0)x(?=[\d(])| x (?=[\d(])")  # not as in 0x10 or 2x - 3
_TOKEN = re.compile(rf"{_DATE}|{_FRACTION}|{_DIGITS}|[^\W\d]+(?:['-][^\W\d]+)*|\S")
_HYPHEN = re.compile(
    rf"\b({'|'.join(_TENS)})-(?=(?:{'|'.join(_ONES)})\b)|\b({'|'.join(_ONES)})-(?=(?:{'|'.join(_PARTS)}))"
)
_SPELLINGS = {"’": "'", "−": "-", "×": "*", "**": "^", "per cent": "percent", "what's": "what is"}


def tokens(text: str) -> list[str]:
    """Split text into tokens. Every character but white space ends up in one, so none is overlooked."""
    text = " ".join(text.lower().split())
    for spelling, plain in _SPELLINGS.items():
        text = text.replace(spelling, plain)
    text = _HYPHEN.sub(r"\1\2 ", _TIMES.sub(" * ", text))
    return ["%" if word == "percent" else word for word in _TOKEN.findall(text)]


def number(words: Sequence[str]) -> str | None:
    """Return the digits of a number such as `1,200`, `2.5 million` or `two hundred and five`, or None."""
    if not words:
        return None
    if re.fullmatch(_DIGITS, words[0]) and len(words) <= 2:
        scale = _SCALES.get(words[1]) if words[1:] else 1
        whole, _, decimals = words[0].replace(",", "").partition(".")
        return f"{Decimal(f'{int(whole + decimals) * scale}e-{len(decimals)}'):f}" if scale else None
    if list(words) == ["zero"]:
        return "0"
    value = _spelled(["one", *words[1:]] if words[0] == "a" and words[1:] and words[1] in _SCALES else words)
    return str(value) if value else None


def ratio(words: Sequence[str]) -> str | None:
    """Return a fraction in digits, such as `3/4`, in brackets. Return None for anything else."""
    if len(words) == 1 and re.fullmatch(_FRACTION, words[0]):
        return "({}/{})".format(*map(int, words[0].split("/")))
    return None


def fraction(words: Sequence[str]) -> str | None:
    """Return a fraction such as `3/4`, `a third` or `two fifths` as digits in brackets, or None."""
    match words:
        case ["a" | "one", part] if part in _PARTS:
            return f"(1/{_PARTS[part]})"
        case [count, parts] if count in _ONES[1:] and parts.endswith("s") and parts[:-1] in _PARTS:
            return f"({_SMALL[count]}/{_PARTS[parts[:-1]]})"
    return ratio(words)


def _spelled(words: Sequence[str]) -> int | None:
    for name, scale in _SCALES.items():
        if name in words:
            at = words.index(name)
            many, rest = _spelled(words[:at]), words[at + 1 :]
            few = _spelled(rest[1:] if rest[0] == "and" else rest) if rest else 0
            return many * scale + few if many and few is not None and few < scale else None
    return _SMALL.get(" ".join(words))
