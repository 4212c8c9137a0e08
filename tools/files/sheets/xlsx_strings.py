"""Read the strings of an Excel workbook, which may be made of runs in different fonts."""

import re

from tools.files.marks import TextRun, marks_for, styled_text
from tools.files.package import Element, is_on, value

_ESCAPE = re.compile("_x(?![Dd][89A-Fa-f])([0-9A-Fa-f]{4})_")  # a character's code, but no lone surrogate


def string_text(string: Element) -> str:
    """Return a string without its phonetic guides. Only raised, lowered and struck-out parts are marked."""
    if len(string) == 1 and string[0].tag.endswith("}t"):  # the usual case, and much quicker
        return unescaped(string[0].text or "")
    runs = []
    for text in string.iter("{*}t"):
        run = text.getparent()
        is_phonetic_guide = run.tag.endswith("rPh")
        if is_phonetic_guide:
            continue
        alignment = value(run, "*/{*}vertAlign")
        marks = marks_for(
            raised=alignment == "superscript",
            lowered=alignment == "subscript",
            struck=is_on(run, "*/{*}strike"),
        )
        runs.append(TextRun(text.text or "", marks))
    return unescaped(styled_text(runs))


def unescaped(text: str) -> str:
    """Return the text with escapes such as `_x000D_` spelled out, and Unix line ends."""
    if "_x" in text:
        text = _ESCAPE.sub(lambda match: chr(int(match[1], 16)), text)
    return text.replace("\r\n", "\n")
