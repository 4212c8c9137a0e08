"""Read a workbook's cell styles.

openpyxl's stylesheet is not used. It does not turn theme colours into RGB, and it refuses a whole workbook
for one font or style that breaks the schema.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from tools.files.colours import tinted
from tools.files.grid import Style
from tools.files.package import OFF, Element, Package, value
from tools.files.sheets.fonts import Font
from tools.files.sheets.formats import BUILT_IN, UNFORMATTED, CellFormat, short_format

# A theme's slots in the order that styles number them, with the colours of Office's default theme.
_DEFAULT_THEME = {
    "lt1": "FFFFFF",
    "dk1": "000000",
    "lt2": "E7E6E6",
    "dk2": "44546A",
    "accent1": "4472C4",
    "accent2": "ED7D31",
    "accent3": "A5A5A5",
    "accent4": "FFC000",
    "accent5": "5B9BD5",
    "accent6": "70AD47",
    "hlink": "0563C1",
    "folHlink": "954F72",
}
_PALETTE_SIZE = 64
_BASIC_COLOURS = 8  # the default palette starts with these twice
_SYSTEM_COLOURS = ["000000", "FFFFFF"]  # text and background, which are numbered after the palette
_RGB_DIGITS = 6


@dataclass(frozen=True)
class _Colour:
    rgb: str | None = None
    origin: str = ""
    """The theme colour and the pattern that it is made from, if any."""


_NO_COLOUR = _Colour()


class Styles:
    """The styles of one workbook, which its cells and conditional formats refer to by id."""

    def __init__(self, package: Package, workbook_part: str) -> None:
        self._theme = _read_theme(package, workbook_part)
        self._palette: list[str] = []
        self._of_cells: dict[str, CellFormat] = {}
        self._rule_looks: dict[str, Element] = {}
        for part in package.linked(workbook_part, "styles"):
            stylesheet = package.xml(part)
            self._palette = stylesheet.xpath("colors/indexedColors/rgbColor/@rgb")
            self._load_cell_formats(stylesheet)
            self._rule_looks = {str(index): look for index, look in enumerate(stylesheet.findall("dxfs/dxf"))}

    def of_cell(self, style_id: str | None) -> CellFormat:
        """Return the format with this id. A cell that names none has the first."""
        return self._of_cells.get(style_id or "0", UNFORMATTED)

    def of_rule(self, rule: Element) -> Style:
        """Return the style that a conditional format's rule applies, which it holds or refers to."""
        look = self._rule_looks.get(rule.get("dxfId"), rule.find("dxf"))
        if look is None:
            return Style()
        fill = _NO_COLOUR
        if value(look, "fill/patternFill", "patternType") != "none":
            # Here a solid fill is the background colour. Some programs write the other, as for a cell.
            colours = [self._colour(look.find(f"fill//{tag}")) for tag in ("bgColor", "fgColor", "color")]
            fill = next((colour for colour in colours if colour.rgb), _NO_COLOUR)
        font = self.font(look.findall("font/*"))
        return Style(fill=fill.rgb, fill_origin=fill.origin, font=font.description())

    def font(self, settings: Iterable[Element]) -> Font:
        """Return the font of a style, or of a run of text, from the elements that it holds."""
        by_tag = {setting.tag.rpartition("}")[2]: setting for setting in settings}
        on = {tag: setting.get("val") for tag, setting in by_tag.items() if setting.get("val") not in OFF}
        return Font(
            name=on.get("name") or on.get("rFont"),
            bold="b" in on,
            italic="i" in on,
            underlined="u" in on,
            struck="strike" in on,
            raised=on.get("vertAlign") == "superscript",
            lowered=on.get("vertAlign") == "subscript",
            colour=self.rgb(by_tag.get("color")),
        )

    def rgb(self, colour: Element) -> str | None:
        """Return a `<color>` as RRGGBB."""
        return self._colour(colour).rgb

    def _load_cell_formats(self, stylesheet: Element) -> None:
        number_formats = dict(BUILT_IN)
        for custom in stylesheet.findall("numFmts/numFmt"):
            number_formats[int(custom.get("numFmtId"))] = custom.get("formatCode")
        fills = {index: self._fill(fill) for index, fill in enumerate(stylesheet.xpath("fills//fill"))}
        fonts = {index: self.font(font) for index, font in enumerate(stylesheet.xpath("fonts//font"))}
        fonts[0] = Font(fonts.get(0, Font()).name)  # the look of the ordinary font is not worth a mention
        borders = {index: _borders(sides) for index, sides in enumerate(stylesheet.xpath("borders//border"))}

        for index, entry in enumerate(stylesheet.xpath("cellXfs//xf")):
            number_format = number_formats.get(int(entry.get("numFmtId", 0)))
            fill = fills.get(int(entry.get("fillId", 0)), _NO_COLOUR)
            font = fonts.get(int(entry.get("fontId", 0)), Font())
            style = Style(
                format=short_format(number_format),
                fill=fill.rgb,
                fill_origin=fill.origin,
                font=font.description(),
                borders=borders.get(int(entry.get("borderId", 0))),
            )
            self._of_cells[str(index)] = CellFormat(style, number_format, font)

    def _fill(self, fill: Element) -> _Colour:
        pattern = value(fill, "patternFill", "patternType") or "gradient"
        if pattern == "none":
            return _NO_COLOUR
        path = "gradientFill//color" if pattern == "gradient" else "*/fgColor"
        colour = self._colour(fill.find(path))
        if not colour.rgb or pattern == "solid":
            return colour
        if colour.origin:
            return _Colour(colour.rgb, f"{colour.origin}, {pattern}")
        return _Colour(colour.rgb, pattern)

    def _colour(self, element: Element) -> _Colour:
        """Resolve a colour, which is given by a slot of the theme, as RGB, or by an index in the palette."""
        if element is None:
            return _NO_COLOUR
        digits = element.get("rgb")
        origin = ""
        slot = int(element.get("theme", -1))
        if 0 <= slot < len(self._theme):
            digits = self._theme[slot]
            origin = f"theme {slot}"
        elif not digits and element.get("indexed"):
            digits = self._from_palette(int(element.get("indexed")))
        if not digits or len(digits) < _RGB_DIGITS:
            return _NO_COLOUR
        tint = float(element.get("tint", 0))
        if tint and origin:
            origin += f", tint {tint:.2f}"
        without_opacity = digits[-_RGB_DIGITS:]
        return _Colour(tinted(without_opacity, tint), origin)

    def _from_palette(self, index: int) -> str | None:
        palette = self._palette or _default_palette()
        colours = palette[:_PALETTE_SIZE] + _SYSTEM_COLOURS
        if 0 <= index < len(colours):
            return colours[index]
        return None


def _read_theme(package: Package, workbook_part: str) -> list[str]:
    """Return the theme's colours as RRGGBB, in the order that styles number them."""
    theme = dict(_DEFAULT_THEME)
    for part in package.linked(workbook_part, "theme"):
        scheme = package.xml(part).find(".//clrScheme")
        for slot in _DEFAULT_THEME:
            colour = value(scheme, f"{slot}/srgbClr") or value(scheme, f"{slot}/sysClr", "lastClr")
            if colour:
                theme[slot] = colour
    return list(theme.values())


def _default_palette() -> list[str]:
    from xlrd.formatting import excel_default_palette_b8  # late, because few workbooks need it

    colours = [bytes(channels).hex() for channels in excel_default_palette_b8]
    return colours[:_BASIC_COLOURS] + colours


def _borders(border: Element) -> str | None:
    """Return a `Style.borders`, such as `left thin, bottom double`."""
    lines = {side.tag: side.get("style", "none") for side in border}
    drawn = [f"{side} {line}" for side, line in lines.items() if line != "none"]
    return ", ".join(drawn) or None
