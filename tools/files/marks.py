"""Write emphasis, subscripts, superscripts and list numbers, in the same way for every kind of file."""

import itertools
import re
from collections.abc import Iterable
from typing import NamedTuple

from tools.files.grid.addresses import column_letters


class Mark(NamedTuple):
    """What to write before and after a piece of text."""

    before: str
    after: str


Marks = tuple[Mark, ...]
"""All the marks of one piece of text, innermost first."""


class TextRun(NamedTuple):
    """A piece of text that looks the same throughout."""

    text: str
    marks: Marks = ()


BOLD = Mark("**", "**")
ITALIC = Mark("*", "*")
STRUCK = Mark("~~", "~~")
CODE = Mark("`", "`")
RAISED = Mark("^", "")
LOWERED = Mark("_", "")

# What is clear after ^ or _ without brackets: a word or number, one sign, or something already in brackets.
_ONE_TERM = re.compile(r"[-+−]?\w+|\W|\([^()]*\)")
_LOOK_OF_A_LINK = ["underlined", "blue"]

_ORDINAL_ENDINGS = {1: "st", 2: "nd", 3: "rd"}
_LARGEST_ROMAN = 3999
_ROMAN = {
    1000: "m",
    900: "cm",
    500: "d",
    400: "cd",
    100: "c",
    90: "xc",
    50: "l",
    40: "xl",
    10: "x",
    9: "ix",
    5: "v",
    4: "iv",
    1: "i",
}


def marks_for(
    *,
    raised: bool = False,
    lowered: bool = False,
    struck: bool = False,
    italic: bool = False,
    bold: bool = False,
    hidden: bool = False,
    underlined: bool = False,
    colour: str = "",
    highlight: str = "",
) -> Marks:
    """Return the marks for text that looks like this. `colour` and `highlight` are the names of colours.

    What Markdown has no mark for is said in words: `hidden=True, colour="red"` gives `[text]{hidden, red}`.
    """
    marks = []
    if raised:
        marks.append(RAISED)
    if lowered:
        marks.append(LOWERED)
    if struck:
        marks.append(STRUCK)
    if italic:
        marks.append(ITALIC)
    if bold:
        marks.append(BOLD)

    words = []
    if hidden:
        words.append("hidden")
    if underlined:
        words.append("underlined")
    if colour:
        words.append(colour)
    if highlight:
        words.append(f"{highlight} highlight")
    if words and words != _LOOK_OF_A_LINK:
        marks.append(described_as(", ".join(words)))
    return tuple(marks)


def described_as(words: str) -> Mark:
    """Return the mark that says in words how a text looks, as in `[text]{underlined, red}`."""
    return Mark("[", "]{" + words + "}")


def styled_text(runs: Iterable[TextRun]) -> str:
    """Join runs of text into Markdown. Neighbours with the same marks share one pair of them."""
    pieces = []
    with_text = (run for run in runs if run.text)
    for marks, neighbours in itertools.groupby(with_text, key=lambda run: run.marks):
        text = "".join(run.text for run in neighbours)
        pieces.append(marked(text, *marks))
    return "".join(pieces)


def marked(text: str, *marks: Mark) -> str:
    """Return the text inside its marks, innermost first, as in `**a**`, `10_2` and `2^(n+1)`.

    White space at either end stays outside the marks.
    """
    for before, after in marks:
        core = text.strip()
        if not core:
            break
        raises_or_lowers = not after
        if raises_or_lowers:
            if core.lstrip(" *").startswith("["):  # a footnote's [1] needs no sign
                continue
            if not _ONE_TERM.fullmatch(core):
                before += "("
                after = ")"
        text = text.replace(core, f"{before}{core}{after}", 1)
    return text


def numeral(number: int, style: str) -> str:
    """Return a list item's number in the list's style, such as `04`, `4th`, `d` or `IV`.

    Each format has its own names for the styles: `I` in HTML is `upperRoman` in Word, and `romanUcPeriod`
    in PowerPoint. An unknown style gives the plain number.
    """
    lower_case_style = style.lower()
    if "zero" in lower_case_style:
        return f"{number:02}"
    if style == "ordinal":
        return _ordinal(number)

    in_letters = lower_case_style == "a" or "letter" in lower_case_style or "alpha" in lower_case_style
    in_roman = lower_case_style == "i" or "roman" in lower_case_style
    if in_letters and number > 0:
        text = column_letters(number).lower()
    elif in_roman and 0 < number <= _LARGEST_ROMAN:
        text = _roman(number)
    else:
        return str(number)

    if style in ("A", "I") or "upper" in style or "Uc" in style:
        return text.upper()
    return text


def _ordinal(number: int) -> str:
    if number % 100 in (11, 12, 13):
        return f"{number}th"
    ending = _ORDINAL_ENDINGS.get(number % 10, "th")
    return f"{number}{ending}"


def _roman(number: int) -> str:
    text = ""
    for amount, symbol in _ROMAN.items():
        count, number = divmod(number, amount)
        text += symbol * count
    return text
