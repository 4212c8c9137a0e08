"""Read the conditional formats of an OpenDocument sheet."""

import re
from collections.abc import Callable, Iterator

from tools.files.grid import Area, Style
from tools.files.grid.addresses import Position
from tools.files.package import Element
from tools.files.sheets.conditional.rule import Rule, ScalePoint
from tools.files.sheets.ods_references import areas_in, as_in_excel

_KINDS = {
    "=": "equal",
    "!=": "notEqual",
    ">": "greaterThan",
    ">=": "greaterThanOrEqual",
    "<": "lessThan",
    "<=": "lessThanOrEqual",
    "between": "between",
    "not-between": "notBetween",
    "formula-is": "expression",
    "is-true-formula": "expression",
    "contains-text": "containsText",
    "not-contains-text": "notContainsText",
    "begins-with": "beginsWith",
    "ends-with": "endsWith",
    "is-error": "containsErrors",
    "is-no-error": "notContainsErrors",
    "duplicate": "duplicateValues",
    "unique": "uniqueValues",
    "top-elements": "top",
    "bottom-elements": "bottom",
    "top-percent": "topPercent",
    "bottom-percent": "bottomPercent",
    "above-average": "aboveAverage",
    "below-average": "belowAverage",
    "above-equal-average": "aboveOrEqualAverage",
    "below-equal-average": "belowOrEqualAverage",
}
_SCALE_POINTS = {"minimum": "min", "maximum": "max"}
_CONDITION = re.compile(  # >5, between(1,5), duplicate, or in a style, cell-content()>5
    r"""
    (?:\w+:)? (?:cell-content\(\) | cell-content-is-)?
    (?: (?P<sign>[<>!]?=|[<>]) (?P<operand>.*) | (?P<name>[a-z-]+) (?:\((?P<arguments>.*)\))? )
    """,
    re.VERBOSE | re.DOTALL,
)
_ARGUMENT_PART = re.compile(r'"[^"]*"|.', re.DOTALL)

StyleNamed = Callable[[str], Style]


def read_rules(table: Element, style_named: StyleNamed) -> Iterator[Rule]:
    """Yield the rules that LibreOffice lists after a sheet's rows."""
    for formatting in table.iterfind("conditional-formats/conditional-format"):
        areas = [area for _, area in areas_in(_attributes(formatting).get("target-range-address", ""))]
        if not areas:
            continue
        for element in formatting:
            if element.tag == "color-scale":
                yield _colour_scale(element, areas)
            else:
                yield read_condition(element, areas, style_named)


def read_condition(element: Element, areas: list[Area], style_named: StyleNamed) -> Rule:
    """Return one of LibreOffice's conditions, or the `<map>` of a cell style, as a rule."""
    attributes = _attributes(element)
    style = style_named(attributes.get("apply-style-name") or attributes.get("style", ""))
    look = Style(fill=style.fill, font=style.font)
    condition = _CONDITION.fullmatch(attributes.get("value") or attributes.get("condition", ""))
    if not condition:
        return Rule(areas, element.tag, style=look)
    name = condition["sign"] or condition["name"]
    operands = _arguments(as_in_excel(condition["operand"] or condition["arguments"] or ""))
    base: Position | None = None
    for _, area in areas_in(attributes.get("base-cell-address", "")):
        base = (area.top, area.left)
    return Rule(areas, _KINDS.get(name, name), operands, look, stops=any(look), written_for=base)


def _colour_scale(element: Element, areas: list[Area]) -> Rule:
    operands = []
    scale = []
    for entry in map(_attributes, element):
        kind = entry.get("type", "")
        operands.append(as_in_excel(entry.get("value") or "0"))
        scale.append(ScalePoint(_SCALE_POINTS.get(kind, kind), entry.get("color", "").lstrip("#")))
    return Rule(areas, "colorScale", operands, scale=scale)


def _arguments(text: str) -> list[str]:
    """Split a text at the commas that are in no brackets and no quotes."""
    arguments = [""]
    depth = 0
    for part in _ARGUMENT_PART.findall(text):
        if part == "(":
            depth += 1
        elif part == ")":
            depth -= 1
        if part == "," and depth == 0:
            arguments.append("")
        else:
            arguments[-1] += part
    return [argument.strip() for argument in arguments if argument.strip()]


def _attributes(element: Element) -> dict[str, str]:
    """Return an element's attributes by their short names. A `Package` leaves LibreOffice's own long."""
    return {name.rpartition("}")[2]: text for name, text in element.items()}
