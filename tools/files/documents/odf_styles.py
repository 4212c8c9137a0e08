"""Work out how the text and the cells of an OpenDocument file look, from the styles that they name."""

import re

from tools.files.colours import text_colour, unusual_colour
from tools.files.grid import Style
from tools.files.marks import Marks, marks_for
from tools.files.package import Element
from tools.files.sheets.fonts import Font
from tools.files.sheets.formats import UNFORMATTED, CellFormat

StyleAttributes = dict[str, str]
"""What a style sets, such as `{"font-weight": "bold"}`."""

FONT_FAMILY = "font-family"

_OFF = ("none", "normal")
_BOLD = "font-weight"
_ITALIC = "font-style"
_UNDERLINED = "text-underline-style"
_STRUCK = "text-line-through-style"
# How a text-position starts, as in `super 58%` and `-33% 58%`
_RAISED = re.compile("super|[1-9]")
_LOWERED = re.compile("sub|-")

_DATE_AND_TIME_CODES = {"year": "yy", "month": "m", "day": "d", "hours": "h", "minutes": "m", "seconds": "s"}
_MOST_DIGITS = 30


class OdfStyles:
    """A file's named styles. Each may inherit from another."""

    def __init__(self, roots: list[Element]) -> None:
        """Collect the styles in these parts. Of two with one name, the later wins."""
        self._by_name: dict[str, Element] = {}
        self._families: dict[str, str] = {}  # by the name that styles have for a font
        self._attributes: dict[str | None, StyleAttributes] = {}
        self._cell_formats: dict[str, CellFormat] = {}
        for root in roots:
            for face in root.iterfind("font-face-decls/font-face"):
                self._families[face.get("name")] = face.get(FONT_FAMILY)
            for style in root.xpath("styles/*[@name] | automatic-styles/*[@name]"):
                self._by_name[style.get("name")] = style

    def attributes(self, name: str | None) -> StyleAttributes:
        """Return what a style sets, with what it inherits. An unknown style sets nothing."""
        if name not in self._attributes:
            self._attributes[name] = self._inherit(name)
        return self._attributes[name]

    def _inherit(self, name: str | None) -> StyleAttributes:
        attributes: StyleAttributes = {}
        seen = set()
        while name and name in self._by_name and name not in seen:
            seen.add(name)
            style = self._by_name[name]
            own = _own_attributes(style)
            if font_name := own.get("font-name"):
                own[FONT_FAMILY] = self._families.get(font_name) or font_name
            attributes = own | attributes
            name = style.get("parent-style-name")
        return attributes

    def list_levels(self, name: str) -> dict[int, Element]:
        """Return how a style of list numbers its items, for each depth from 0."""
        levels = {}
        for level in self._by_name.get(name, ()):
            depth = int(level.get("level", 1)) - 1
            levels[depth] = level
        return levels

    def hides_sheet(self, name: str) -> bool:
        return name in self._by_name and bool(self._by_name[name].xpath("*[@display='false']"))

    def cell_fill(self, name: str | None) -> str:
        """Return the name of the background colour of a cell in a text's or a slide's table, if any."""
        attributes = self.attributes(name)
        colour = attributes.get("background-color")
        if colour is None and attributes.get("fill") == "solid":  # as on a slide
            colour = attributes.get("fill-color")
        return unusual_colour(colour, "white")

    def font_family(self, properties: Element) -> str | None:
        """Return the font that a `<text-properties>` names. The element may be None."""
        if properties is None:
            return None
        family: str | None = self._families.get(properties.get("font-name")) or properties.get(FONT_FAMILY)
        return family

    def cell_format(self, name: str) -> CellFormat:
        """Return how a style makes a spreadsheet's cell look."""
        if name not in self._by_name:
            return UNFORMATTED
        if name not in self._cell_formats:
            self._cell_formats[name] = self._read_cell_format(name)
        return self._cell_formats[name]

    def shown_as(self, display_name: str) -> Style:
        """Return the cell style that has this name in the program's menus, or else in the file."""
        for name, style in self._by_name.items():
            if style.get("display-name") == display_name:
                return self.cell_format(name).style
        return self.cell_format(display_name).style

    def conditions(self) -> dict[str, list[Element]]:
        """Return the `<map>` elements of each cell style that changes with a cell's value, by its name."""
        styles = self._by_name.items()
        maps = {name: style.findall("map") for name, style in styles if style.get("family") == "table-cell"}
        return {name: elements for name, elements in maps.items() if elements}

    def _read_cell_format(self, name: str) -> CellFormat:
        attributes = self.attributes(name)
        on = _switched_on(attributes)
        font = font_of(attributes)
        style = Style(
            format=_number_format(self._by_name.get(on.get("data-style-name", ""))),
            fill=_hex_digits(on.get("background-color", "")) or None,
            font=font.description(),
            borders=_borders(on),
        )
        return CellFormat(style, font=font)


def font_of(attributes: StyleAttributes) -> Font:
    """Return the font of text that has these attributes."""
    on = _switched_on(attributes)
    struck = on.get(_STRUCK)
    if _STRUCK not in attributes:
        struck = on.get("text-line-through-type")
    position = attributes.get("text-position", "")
    return Font(
        name=attributes.get(FONT_FAMILY),
        bold=_BOLD in on,
        italic=_ITALIC in on,
        underlined=_UNDERLINED in on,
        struck=bool(struck),
        raised=bool(_RAISED.match(position)),
        lowered=bool(_LOWERED.match(position)),
        colour=_hex_digits(on.get("color", "")) or None,
    )


def text_marks(attributes: StyleAttributes) -> Marks:
    """Return the marks for text that has these attributes."""
    if not attributes:
        return ()
    font = font_of(attributes)
    return marks_for(
        raised=font.raised,
        lowered=font.lowered,
        struck=font.struck,
        italic=font.italic,
        bold=font.bold,
        hidden=attributes.get("display") == "none",
        underlined=font.underlined,
        colour=text_colour(font.colour),
        highlight=unusual_colour(attributes.get("background-color"), "white"),
    )


def _own_attributes(style: Element) -> StyleAttributes:
    """Return the attributes of a style and of its groups of properties, such as `<text-properties>`."""
    attributes = dict(style.items())
    for properties in style:
        attributes.update(properties.items())
    return attributes


def _switched_on(attributes: StyleAttributes) -> StyleAttributes:
    return {name: setting for name, setting in attributes.items() if setting not in _OFF}


def _hex_digits(colour: str) -> str:
    """Return `#ff0000` as `FF0000`, and a word such as `transparent` as an empty string."""
    _, _, digits = colour.partition("#")
    return digits.upper()


def _borders(attributes: StyleAttributes) -> str | None:
    """Return the sides that have a border, such as `top, left` or `all`."""
    sides = []
    for name in attributes:
        if name.startswith("border"):
            _, _, side = name.partition("-")
            sides.append(side or "all")
    return ", ".join(sides) or None


def _number_format(number_style: Element | None) -> str | None:
    """Return a number style as the nearest Excel number format, such as `#,##0.00 €` or `yyyy-mm-dd`."""
    if number_style is None:
        return None
    code = ""
    for piece in number_style:
        is_general = (
            len(number_style) == 1
            and piece.get("min-integer-digits") == "1"
            and not piece.get("decimal-places")
        )
        if piece.tag == "number" and not is_general:
            code += _digits_format(piece)
            continue
        symbol = _DATE_AND_TIME_CODES.get(piece.tag, piece.text or "")
        code += symbol
        if piece.get("style") == "long":  # as yyyy is to yy
            code += symbol
    return code.strip() or None


def _digits_format(number: Element) -> str:
    """Return the format of a number's digits, such as `0.00` or `#,##0`."""
    whole = _zeros(number.get("min-integer-digits") or "1")
    if number.get("grouping") == "true":
        whole = "#,##0"
    if decimals := _zeros(number.get("decimal-places") or "0"):
        return f"{whole}.{decimals}"
    return whole


def _zeros(count: str) -> str:
    return "0" * min(int(count), _MOST_DIGITS)
