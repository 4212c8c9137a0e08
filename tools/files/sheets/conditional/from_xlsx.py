"""Read the conditional formats of an XLSX worksheet."""

import contextlib
from collections.abc import Iterator

from tools.files.grid import Area
from tools.files.package import OFF, Element
from tools.files.sheets.conditional.rule import Rule, ScalePoint
from tools.files.sheets.xlsx_strings import as_excel_shows
from tools.files.sheets.xlsx_styles import Styles

_LAST_ROW = 2**20
_LAST_COLUMN = "XFD"
_WITHOUT_OPERANDS = ("containsBlanks", "notContainsBlanks", "containsErrors", "notContainsErrors")
_TEXT_KINDS = ("containsText", "notContainsText", "beginsWith", "endsWith")


def read_rules(formatting: Element, styles: Styles) -> Iterator[tuple[int, Rule]]:
    """Yield each rule of a `<conditionalFormatting>` after its priority, of which 1 is the strongest.

    Rules that Excel 2007 did not have are in an extension, which has elements for some attributes.
    """
    areas = _areas(formatting.get("sqref") or formatting.findtext("sqref") or "")
    if not areas:
        return
    for element in formatting.iterfind("cfRule"):
        kind, operands = _condition(element)
        points = element.findall("colorScale/cfvo")
        colours = [styles.rgb(colour) for colour in element.iterfind("colorScale/color")]
        scale = []
        for point, colour in zip(points, colours, strict=False):
            scale.append(ScalePoint(point.get("type"), colour))
            operands.append(point.get("val") or point.findtext("f") or "0")
        style = styles.of_rule(element)
        rule = Rule(areas, kind, operands, style, scale, stops=_is_on(element, "stopIfTrue"))
        yield int(element.get("priority") or 0), rule


def _condition(element: Element) -> tuple[str, list[str]]:
    """Return a rule's kind and its operands."""
    kind = element.get("type", "")
    formulas = [as_excel_shows(text).removeprefix("=") for text in element.xpath("formula/text() | f/text()")]
    if kind == "cellIs":
        return element.get("operator", kind), formulas
    if kind in _WITHOUT_OPERANDS:
        return kind, []
    if kind in _TEXT_KINDS:
        if element.get("text") is None:  # the text is in a cell, and the first formula is the whole test
            return "expression", formulas[:1]
        return kind, ['"' + element.get("text").replace('"', '""') + '"']
    if kind == "top10":
        end = "bottom" if _is_on(element, "bottom") else "top"
        unit = "Percent" if _is_on(element, "percent") else ""
        return end + unit, [element.get("rank", "10")]
    if kind == "aboveAverage":
        side = "below" if element.get("aboveAverage") in OFF else "above"
        if _is_on(element, "stdDev"):
            return f"{side}AverageByStandardDeviations", [element.get("stdDev")]
        edge = "OrEqual" if _is_on(element, "equalAverage") else ""
        return f"{side}{edge}Average", []
    return kind, formulas


def _is_on(element: Element, attribute: str) -> bool:
    return element.get(attribute, "0") not in OFF


def _areas(names: str) -> list[Area]:
    """Return the areas in a list such as `A1:B9 D4 F:F 2:3`, without any that is not valid."""
    areas = []
    for name in names.replace("$", "").split():
        first, _, last = name.partition(":")
        if first.isalpha():
            name = f"{first}1:{last}{_LAST_ROW}"
        elif first.isdecimal():
            name = f"A{first}:{_LAST_COLUMN}{last}"
        with contextlib.suppress(ValueError):
            areas.append(Area.parse(name))
    return areas
