"""The words and signed numbers in a cell of Markdown, in one spelling."""

import functools
import html
import re
import unicodedata

Value = str | float | None
"""What a reader gives for a cell. A date is ISO text."""

_DIGITS_KEPT = 11  # LibreOffice and Python round a stored number differently after these
_DECIMALS_KEPT = 6  # pandas prints no more, and that is no fault
_SMALLEST_ROUNDED = 0.001  # a smaller number would lose most of its digits

_LINE_BREAK = re.compile(r"<br\s*/?>")
_ADDRESS = r"\((?:[^()\n]|\([^()\n]*\))*\)"  # in brackets, and it may hold one more pair of them
_MARKUP = re.compile(
    rf"!\[[^\[\]]*\]{_ADDRESS}"  # a picture
    rf"|(?<=\]){_ADDRESS}"  # the address of a link
    r"|https?://[^\s|<>()\[\]]+"
    r"|</?(?:su[bp]|u|s|b|i|ins|del|mark)>"
)
_MIDNIGHT = re.compile(r"[T ]00:00:00$")
_RAISED = re.compile("[⁰¹²³⁴-⁹⁻⁺]+|</?sup>")
UNSEEN = re.compile(r"[*_~\\\u00ad\u200b-\u200f\u2060\ufeff]")
_DASH = re.compile(r"[\u2010-\u2015\u2212]")
_RAISED_POINT = re.compile(r"(?<=\d)·(?=\d)")  # 2·5
_DASH_THAT_JOINS = re.compile(r"(?<=[\d)%])\s*-|(?<=[a-df-z])-|(?<=\De)-")  # 1-5, covid-19, but not 1e-5
_NUMBER = r"(?:\d+(?:,\d{3}(?!\d))*(?:\.\d+)?|(?<![\w.])\.\d+)(?:e[-+]?\d+)?"  # 1,200.50, .5 or 1e-5
_TOKEN = re.compile(rf"(-\s?[$£€]?)?({_NUMBER})|([^\W\d]+|[<>≤≥±])")


def without_markup(text: str) -> str:
    """Return Markdown without its pictures, addresses and HTML."""
    text = _LINE_BREAK.sub(" ", text)
    return html.unescape(_MARKUP.sub("", text))


@functools.cache
def tokens(value: Value) -> tuple[str, ...]:
    """Return a cell's words, numbers and comparison signs, as `("<", "-1200.5", "kg")`."""
    if value is None:
        return ()
    text = _MIDNIGHT.sub("", str(value))
    text = _RAISED.sub(r" \g<0> ", text)
    text = unicodedata.normalize("NFKC", without_markup(text)).casefold()
    text = _DASH.sub("-", UNSEEN.sub("", text))
    text = _DASH_THAT_JOINS.sub(" ", _RAISED_POINT.sub(".", text))
    found = []
    for minus, digits, word in _TOKEN.findall(text):
        if word:
            found.append(word)
            continue
        number = float(digits.replace(",", ""))
        found.append(_number_token(-number if minus else number))
    return tuple(found)


def numbers(value: Value) -> list[str]:
    return [token for token in tokens(value) if token[-1].isdigit()]


def _number_token(number: float) -> str:
    """Return a number in one spelling. Noise goes first, so that 0.4999… and 0.5000… round alike."""
    without_noise = float(f"{number:.{_DIGITS_KEPT + 2}g}") + 0  # adding 0 turns -0.0 into 0.0
    if abs(without_noise) >= _SMALLEST_ROUNDED:
        without_noise = round(without_noise, _DECIMALS_KEPT)
    return f"{without_noise:.{_DIGITS_KEPT}g}"
