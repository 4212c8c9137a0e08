"""Replace the text that a page sets in a font of symbols, as old pages and Word's exports do."""

import functools
import re

from tools.files.package import Element
from tools.files.symbol_fonts import as_seen, is_symbol_font

_WITH_A_FONT = "//font[@face] | //*[contains(@style, 'font') or contains(@style, 'FONT')]"
_FAMILY = re.compile(  # as in `font-family: Symbol` and `font: bold 7pt/9pt Symbol`
    r"(?:^|;)\s*font(?:-family\s*:|\s*:[^;]*?\d(?:pt|px|r?em|%)\S*\s)([^;!]*)", re.IGNORECASE
)


def replace_symbols(root: Element) -> None:
    """Change each text in a symbol font to the characters that a person sees."""
    done: set[Element] = set()
    for element in root.xpath(_WITH_A_FONT):
        font = _own_font(element)
        if element not in done and is_symbol_font(font):
            _replace(element, font, done)


def _replace(element: Element, inherited_font: str, done: set[Element]) -> None:
    done.add(element)
    font = _own_font(element) or inherited_font
    if element.text:
        element.text = as_seen(element.text, font)
    for child in element:
        _replace(child, font, done)
        if child.tail:
            child.tail = as_seen(child.tail, font)


def _own_font(element: Element) -> str:
    return _font_in_style(element.get("style", "")) or element.get("face", "")


@functools.lru_cache(4096)
def _font_in_style(style: str) -> str:
    """Return the families that a style lists last, or an empty string if it leaves the font as it is."""
    families: list[str] = _FAMILY.findall(style)
    if not families or families[-1].strip() == "inherit":
        return ""
    return families[-1].strip()
