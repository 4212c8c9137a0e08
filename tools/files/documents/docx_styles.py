"""Work out how a Word document's text looks, from its own properties and the styles that it inherits."""

import re

from tools.files.colours import text_colour, unusual_colour
from tools.files.marks import Marks, marks_for
from tools.files.package import OFF, Element, value
from tools.files.symbol_fonts import as_seen, is_symbol_font

TextProperties = dict[str, str]
"""How text is set, by tag: `{"b": "1", "color": "FF0000"}` is bold and red."""

# Of a paragraph's style, only these reach its text. The bold or the colour of a heading's style says nothing.
_FROM_PARAGRAPH = ("strike", "dstrike", "vanish", "ascii", "hAnsi")
_FONT_SLOTS = {"ascii": "asciiTheme", "hAnsi": "hAnsiTheme"}  # a theme's font outranks a named one
_TABLE_LOOK_BITS = {"firstRow": 0x20, "lastRow": 0x40}  # as Word 2007 writes the switches
_HEADING_STYLE = re.compile(r"heading ([1-9])")
_BODY_TEXT = 9  # the outline level of a paragraph that is no heading; the headings have 0 to 8


class WordStyles:
    """A document's named styles. Each may be based on another."""

    def __init__(self, definitions: list[Element]) -> None:
        self._by_id = {style.get("styleId"): style for style in definitions}

    def of_paragraph(self, paragraph: Element) -> "ParagraphStyle":
        return ParagraphStyle(self._chain(paragraph, value(paragraph, "pPr/pStyle")))

    def of_run(self, run: Element) -> TextProperties:
        return _text_properties(self._chain(run, value(run, "rPr/rStyle")))

    def sets_apart(self, table: Element, row: str) -> bool:
        """Return whether a table's style gives its `firstRow`, or its `lastRow`, a look of its own.

        Word turns `firstRow` on in every new table, so the switch says nothing unless the style uses it.
        """
        switch = value(table, "tblPr/tblLook", row)
        if switch is None:
            is_on = bool(int(value(table, "tblPr/tblLook") or "0", 16) & _TABLE_LOOK_BITS[row])
        else:
            is_on = switch not in OFF
        styles = self._chain(table, value(table, "tblPr/tblStyle"))
        return is_on and any(style.find(f"tblStylePr[@type='{row}']") is not None for style in styles)

    def _chain(self, element: Element, style_id: str | None) -> list[Element]:
        """Return an element, then its style, then the style that this is based on, and so on."""
        chain = [element]
        while style_id:
            style = self._by_id.get(style_id)
            if style is None or style in chain:
                break
            chain.append(style)
            style_id = value(style, "basedOn")
        return chain


class ParagraphStyle:
    """What a paragraph and its styles say of it. The first in the `chain` to set a property wins."""

    def __init__(self, chain: list[Element]) -> None:
        self._chain = chain

    def text_properties(self) -> TextProperties:
        """Return the properties that the paragraph's text starts with."""
        properties = _text_properties(self._chain)
        return {tag: properties[tag] for tag in _FROM_PARAGRAPH if tag in properties}

    def heading_level(self) -> int:
        """Return 1 for a title or a main heading, 2 for a heading below that, and so on, or else 0."""
        name = (self._property("name") or "").lower()
        if name == "title":
            return 1
        if heading := _HEADING_STYLE.fullmatch(name):
            return int(heading[1])
        outline_level = int(self._property("pPr/outlineLvl") or _BODY_TEXT)
        if 0 <= outline_level < _BODY_TEXT:
            return outline_level + 1
        return 0

    def is_caption(self) -> bool:
        return (self._property("name") or "").lower() == "caption"

    def list_id(self) -> str | None:
        """Return the id of the list that the paragraph is an item of, if any."""
        return self._property("pPr/numPr/numId")

    def list_level(self) -> int:
        """Return how deep in its list the paragraph is, from 0."""
        return int(self._property("pPr/numPr/ilvl") or 0)

    def _property(self, path: str) -> str | None:
        for element in self._chain:
            if setting := value(element, path):
                return setting
        return None


def text_marks(properties: TextProperties) -> Marks:
    """Return the marks for text that has these properties."""
    if not properties:
        return ()
    on = {tag: setting for tag, setting in properties.items() if setting and setting not in OFF}
    shading = unusual_colour(on.get("shd"), "white", "light grey")
    return marks_for(
        raised=on.get("vertAlign") == "superscript",
        lowered=on.get("vertAlign") == "subscript",
        struck="strike" in on or "dstrike" in on,
        italic="i" in on,
        bold="b" in on,
        hidden="vanish" in on,
        underlined="u" in on,
        colour=text_colour(on.get("color")),
        highlight=on.get("highlight", shading),
    )


def visible_text(text: str, properties: TextProperties) -> str:
    """Return a text as its fonts show it. Word has one font for ASCII, and another for the rest."""
    ascii_font = properties.get("ascii")
    other_font = properties.get("hAnsi", ascii_font)
    if not is_symbol_font(ascii_font) and not is_symbol_font(other_font):
        return text
    return "".join(as_seen(letter, ascii_font if letter.isascii() else other_font) for letter in text)


def _text_properties(chain: list[Element]) -> TextProperties:
    """Return what a run or a paragraph, with its styles, sets for its text. A bare `<b/>` is `"1"`."""
    properties = {}
    for element in reversed(chain):
        for setting in element.iterfind("rPr/*"):
            if setting.tag != "rFonts":
                properties[setting.tag] = setting.get("fill") or setting.get("val", "1")
                continue
            for slot, from_theme in _FONT_SLOTS.items():
                if font := setting.get(from_theme) or setting.get(slot):
                    properties[slot] = font
    return properties
