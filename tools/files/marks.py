"""Write emphasis, subscripts, superscripts and list numbers, in the same way for every kind of file."""

import itertools
import re
from collections.abc import Iterable

from tools.files.sheets.addresses import column_letters

Mark = tuple[str, str]
"""What to write before and after a run of text."""
Marks = tuple[Mark, ...]
Run = tuple[str, Marks]

BOLD, ITALIC, STRUCK, RAISED, LOWERED = ("**", "**"), ("*", "*"), ("~~", "~~"), ("^", ""), ("_", "")
_ROMAN = {1000: "m", 900: "cm", 500: "d", 400: "cd", 100: "c", 90: "xc", 50: "l", 40: "xl", 10: "x", 9: "ix"}
_ROMAN |= {5: "v", 4: "iv", 1: "i"}


def marks_of(switches: Iterable[object], **words: object) -> Marks:
    """Return a run's marks. The switches say whether it is raised, lowered, struck out, italic and bold.

    `words` are for what Markdown has no mark for: `hidden=True, colour="red"` gives `[a]{hidden, red}`.
    """
    marks = tuple(itertools.compress((RAISED, LOWERED, STRUCK, ITALIC, BOLD), switches))
    names = ", ".join(str(on) if name in ("colour", "fill") else name for name, on in words.items() if on)
    return marks if names in ("", "underlined, blue") else (*marks, ("[", f"]{{{names}}}"))  # as links are


def styled_text(runs: Iterable[Run]) -> str:
    """Join runs of text into Markdown. Neighbours with the same marks share one pair of them."""
    groups = itertools.groupby((run for run in runs if run[0]), key=lambda run: run[1])
    return "".join(marked("".join(text for text, _ in group), *marks) for marks, group in groups)


def marked(text: str, *marks: Mark) -> str:
    """Return the text inside its marks, innermost first, as in `**a**`, `10_2` and `2^(n+1)`."""
    for before, after in marks:
        core = text.strip()
        if not core or (not after and core.lstrip(" *").startswith("[")):  # a note's [1] needs no sign
            continue
        if not after and not re.fullmatch(r"[-+−]?\w+|\W|\([^()]*\)", core):
            before, after = f"{before}(", ")"
        text = text.replace(core, f"{before}{core}{after}", 1)
    return text


def numeral(number: int, style: str) -> str:
    """Return a list item's number. Formats name a style differently: `I`, `upperRoman`, `romanUcPeriod`."""
    if re.search("(?i)zero", style):
        return f"{number:02}"
    if style == "ordinal":
        ending = "th" if number % 100 // 10 == 1 else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
        return f"{number}{ending}"
    text = column_letters(number).lower() if re.search("(?i)^a$|letter|alpha", style) and number > 0 else ""
    if re.search("(?i)^i$|roman", style) and 0 < number < 4000:
        for amount, symbol in _ROMAN.items():
            count, number = divmod(number, amount)
            text += symbol * count
    return (text.upper() if re.search("^[AI]$|upper|Uc", style) else text) or str(number)
