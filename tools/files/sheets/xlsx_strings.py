"""Read the strings of an Excel workbook, which may be made of runs in different fonts."""

import re

from tools.files.package import Element
from tools.files.sheets.fonts import RichText, Run
from tools.files.sheets.xlsx_styles import Styles

_ESCAPE = re.compile("_x(?![Dd][89A-Fa-f])([0-9A-Fa-f]{4})_")  # a character's code, but no lone surrogate
_HIDDEN_PREFIX = re.compile(r"_xl(fn|ws|pm)\.")  # what a file puts before the names of newer functions


def read_string(string: Element, styles: Styles) -> str | RichText:
    """Return a string without its phonetic guides, and with its fonts if it has any."""
    if len(string) == 1 and string[0].tag.endswith("}t"):  # the usual case, and much quicker
        return unescaped(string[0].text or "")
    runs = []
    for text in string.iter("{*}t"):
        is_phonetic_guide = text.getparent().tag.endswith("rPh")
        if is_phonetic_guide:
            continue
        font = None
        properties = text.getprevious()
        if properties is not None and properties.tag.endswith("rPr"):
            font = styles.font(properties)
        runs.append(Run(unescaped(text.text or ""), font))
    rich_text = RichText(runs)
    if any(run.font for run in runs):
        return rich_text
    return str(rich_text)


def as_excel_shows(formula: str) -> str:
    """Return a formula as it was typed, such as `XLOOKUP(…)` for `_xlfn.XLOOKUP(…)`."""
    return _HIDDEN_PREFIX.sub("", formula)


def unescaped(text: str) -> str:
    """Return the text with escapes such as `_x000D_` spelled out, and Unix line ends."""
    if "_x" in text:
        text = _ESCAPE.sub(lambda match: chr(int(match[1], 16)), text)
    return text.replace("\r\n", "\n")
