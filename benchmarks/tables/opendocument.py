"""The sheets or tables in the flat OpenDocument XML that LibreOffice makes of an office file."""

from collections.abc import Iterator
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from benchmarks.readers.libreoffice import NOT_TEXT, without_deletions, without_namespace
from benchmarks.tables.reference import Cell, Content

_SPACES = ("s", "tab", "line-break", "p", "h")


def flat_content(xml: str) -> Content:
    """Return each sheet or table as a grid."""
    root = ElementTree.fromstring(without_deletions(xml))
    raised_styles = set(_raised_styles(root))
    body = root.find("{*}body")
    grids = [list(_cells(table, raised_styles)) for table in body.iterfind(".//{*}table")]
    texts = [_text(body, raised_styles)]
    for grid in grids:
        texts += [cell.stored for cell in grid]
    return Content(grids, " ".join(texts))


def _attributes(element: Element) -> dict[str, str]:
    return {without_namespace(name): value for name, value in element.attrib.items()}


def _raised_styles(root: Element) -> Iterator[str]:
    """Yield the name of each style for superscripts."""
    for style in root.iterfind(".//{*}style"):
        for properties in style.iterfind("{*}text-properties"):
            position = _attributes(properties).get("text-position", "0")
            if not position.startswith(("0", "-", "sub")):
                yield _attributes(style)["name"]


def _text(element: Element, raised_styles: set[str]) -> str:
    """Return an element's text, with superscripts as `^2^`."""
    tag = without_namespace(element.tag)
    if tag in NOT_TEXT:
        return ""
    parts = [element.text or ""]
    for child in element:
        parts += [_text(child, raised_styles), child.tail or ""]
    text = "".join(parts)
    if tag in _SPACES:
        return f" {text} "
    if tag == "span" and _attributes(element).get("style-name") in raised_styles:
        return f"^{text}^"
    return text


def _rows(parent: Element) -> Iterator[Element]:
    """Yield a table's own rows, also those in groups."""
    for child in parent:
        if without_namespace(child.tag) == "table-row":
            yield child
        else:
            yield from _rows(child)


def _cells(table: Element, raised_styles: set[str]) -> Iterator[Cell]:
    top = 1
    for row in _rows(table):
        repeats = int(_attributes(row).get("number-rows-repeated", 1))
        for cell in _row_cells(row, raised_styles):
            for offset in range(repeats):
                yield cell._replace(row=top + offset)
        top += repeats


def _row_cells(row: Element, raised_styles: set[str]) -> Iterator[Cell]:
    left = 1
    for element in row:
        attributes = _attributes(element)
        repeats = int(attributes.get("number-columns-repeated", 1))
        paragraphs = [_text(child, raised_styles) for child in element if not child.tag.endswith("}frame")]
        text = " ".join("".join(paragraphs).split())
        stored = attributes.get("value") or attributes.get("date-value", "")
        if (text or stored) and without_namespace(element.tag) == "table-cell":
            across = int(attributes.get("number-columns-spanned", 1))
            down = int(attributes.get("number-rows-spanned", 1))
            for column in range(left, left + repeats):
                yield Cell(0, column, text, across, down, stored)
        left += repeats
