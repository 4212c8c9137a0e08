"""Read a workbook's cell styles.

openpyxl's stylesheet is not used. It does not turn theme colours into RGB, and it refuses a whole workbook
for one font or style that breaks the schema.
"""

from tools.files.colours import tinted
from tools.files.package import Element, Package, is_on, value
from tools.files.sheets.formats import BUILT_IN, short_format
from tools.files.sheets.sheet import Style, font_text

_THEME_SLOTS = ("lt1", "dk1", "lt2", "dk2", *(f"accent{n}" for n in range(1, 7)), "hlink", "folHlink")
_OFFICE_THEME = "FFFFFF 000000 E7E6E6 44546A 4472C4 ED7D31 A5A5A5 FFC000 5B9BD5 70AD47 0563C1 954F72"
_UNSTYLED = (Style(), None)


class Styles:
    def __init__(self, package: Package, workbook: str) -> None:
        self._theme = _OFFICE_THEME.split()
        for part in package.linked(workbook, "theme"):
            scheme = package.xml(part).find(".//clrScheme")
            for index, slot in enumerate(_THEME_SLOTS):
                own = value(scheme, f"{slot}/srgbClr") or value(scheme, f"{slot}/sysClr", "lastClr")
                self._theme[index] = own or self._theme[index]
        self._of_cells: dict[str, tuple[Style, str | None]] = {}
        self.of_rules: dict[str, Style] = {}
        """The styles that conditional formats apply, by id."""
        for part in package.linked(workbook, "styles"):
            self._load(package.xml(part))

    def of_cell(self, style_id: str | None) -> tuple[Style, str | None]:
        """Return the style with this id, and its number format in full."""
        return self._of_cells.get(style_id or "0", _UNSTYLED)

    def _load(self, root: Element) -> None:
        self._palette = root.xpath("colors/indexedColors/rgbColor/@rgb")
        own = {int(item.get("numFmtId")): item.get("formatCode") for item in root.findall("numFmts/numFmt")}
        fills = dict(enumerate(map(self._fill, root.xpath("fills//fill"))))
        fonts = dict(enumerate(map(self._font, root.xpath("fonts//font"))))
        borders = dict(enumerate(map(_borders, root.xpath("borders//border"))))
        for index, item in enumerate(root.xpath("cellXfs//xf")):
            ids = (int(item.get(name, 0)) for name in ("numFmtId", "fillId", "fontId", "borderId"))
            number, fill, font, border = ids
            code, font_name = own.get(number, BUILT_IN.get(number)), fonts.get(font) if font else None
            appearance = (*fills.get(fill, (None, "")), font_name, borders.get(border))
            self._of_cells[str(index)] = Style(short_format(code), *appearance), code
        for index, rule in enumerate(root.findall("dxfs/dxf")):
            colour = self._colour(rule.find("fill/patternFill/bgColor"))
            self.of_rules[str(index)] = Style(None, *colour, self._font(rule.find("font")))

    def _fill(self, fill: Element) -> tuple[str | None, str]:
        pattern = value(fill, "patternFill", "patternType") or "gradient"
        if pattern == "none":
            return None, ""
        path = "gradientFill//color" if pattern == "gradient" else "*/fgColor"
        colour, origin = self._colour(fill.find(path))
        if colour and pattern != "solid":
            origin = f"{origin}, {pattern}" if origin else pattern
        return colour, origin

    def _font(self, font: Element) -> str | None:
        colour, _ = self._colour(None if font is None else font.find("color"))
        return font_text((is_on(font, tag) for tag in ("b", "i", "u", "strike")), colour)

    def _colour(self, element: Element) -> tuple[str | None, str]:
        """Return a colour as RRGGBB, and the theme colour that it is made from, if any."""
        if element is None:
            return None, ""
        colour, origin = element.get("rgb"), ""
        if (slot := int(element.get("theme", -1))) in range(len(self._theme)):
            colour, origin = self._theme[slot], f"theme {slot}"
        elif not colour and element.get("indexed"):
            from xlrd.formatting import excel_default_palette_b8 as standard

            default = [bytes(parts).hex() for parts in (*standard[:8], *standard)]
            palette = [*(self._palette or default)[:64], "000000", "FFFFFF"]
            colour = dict(enumerate(palette)).get(int(element.get("indexed")))
        if not colour or len(colour) < 6:
            return None, ""
        if (tint := float(element.get("tint", 0))) and origin:
            origin += f", tint {tint:.2f}"
        return tinted(colour[-6:], tint), origin


def _borders(border: Element) -> str | None:
    sides = {side.tag: side.get("style", "none") for side in border}
    return ", ".join(f"{side} {line}" for side, line in sides.items() if line != "none") or None
