"""Read OpenDocument texts, slides and spreadsheets."""

import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any

from tools.files.colours import text_colour, unusual_colour
from tools.files.marks import LOWERED, RAISED, STRUCK, Marks, Run, marks_of, numeral, styled_text
from tools.files.package import Element, Package
from tools.files.sheets.addresses import address, area
from tools.files.sheets.sheet import Sheet, Style, font_text, simplify
from tools.files.source import Block, Source, password_error
from tools.files.table import Cell, Table, blocks_text, cell_text

Settings = dict[str, str]
"""A style's attributes, such as `font-weight`."""

_SKIPPED = {"tracked-changes", "title", "desc", "creator", "date", "note-citation", "page-number", "forms"}
_FONT_SWITCHES = ("font-weight", "font-style", "text-underline-style", "text-line-through-style")
_HEADERS_AND_FOOTERS = ".//master-page/*[starts-with(name(), 'header') or starts-with(name(), 'footer')]"
_LONGEST_BLANK_RUN = 256  # a longer run of empty cells is a style on a whole row or column


def read(source: Source) -> Iterator[Block]:
    package = Package(source)
    if "META-INF/manifest.xml" in package and b"encryption-data" in package.content("META-INF/manifest.xml"):
        raise password_error()
    return _Document(package).read()


class _Document:
    def __init__(self, package: Package) -> None:
        self._package = package
        self._definitions: dict[str, Element] = {}
        self._after: list[Block] = []
        """Footnotes, comments and frames of the current paragraph, to be shown after it."""
        self._numbers: dict[str, list[int]] = defaultdict(list)
        """For each list's style, the numbers of its last item: 2.1 is [2, 1]."""

    def read(self) -> Iterator[Block]:
        roots = [self._package.xml("styles.xml")] if "styles.xml" in self._package else []
        roots.append(content := self._package.xml("content.xml"))
        for root in roots:
            for item in root.xpath("styles/* | automatic-styles/*"):
                self._definitions[item.get("name")] = item
        if (book := content.find("body/spreadsheet")) is not None:
            yield from map(self._sheet, book.iterfind("table"))
            return
        for margin in roots[0].xpath(_HEADERS_AND_FOOTERS):
            if text := self._text(margin):
                yield f"[Page {margin.tag}] {text}"
        yield from self._blocks(content.find("body"))

    def _blocks(self, parent: Element, depth: int = 0) -> Iterator[Block]:
        for element in parent:
            match element.tag:
                case "p" | "h":
                    outer, self._after = self._after, []
                    text = styled_text(self._runs(element, {})).strip()
                    after, self._after = self._after, outer
                    level = min(int(element.get("outline-level", 1)), 6)
                    yield from (f"{'#' * level} {text}" if element.tag == "h" and text else text, *after)
                case "list":
                    yield from self._list(element, depth)
                case "table":
                    yield from self._table(element)
                case "page":
                    yield f"## Slide {len(element.xpath('preceding-sibling::page')) + 1}"
                    yield from self._blocks(element)
                case "notes" | "text-box" if parent.tag == "page" or parent.getparent().tag in ("p", "span"):
                    if text := self._text(element):
                        yield f"[{'Speaker notes' if element.tag == 'notes' else 'Text box'}] {text}"
                case "image" if not element.get("href", "").startswith("./ObjectReplacements"):
                    yield self._package.save_picture(element.get("href"), parent.findtext("desc") or "")
                case "object" if (inner := self._embedded(element)) is not None:
                    label = inner.findtext(".//title/p") or inner.findtext(".//annotation")
                    yield f"[Embedded object] {label or ''}"
                    yield from self._blocks(inner)
                case tag if tag not in _SKIPPED:
                    yield from self._blocks(element, depth)

    def _text(self, parent: Element) -> str:
        return blocks_text(self._blocks(parent))

    def _embedded(self, element: Element) -> Element | None:
        """Return the XML of an embedded chart or formula, or None if it is missing."""
        part = f"{element.get('href', '').strip('./')}/content.xml"
        return self._package.xml(part) if part in self._package else None

    def _list(self, element: Element, depth: int) -> Iterator[Block]:
        name = "".join(element.xpath("ancestor-or-self::list/@style-name")[-1:])
        style = self._definitions.get(name)
        levels = {int(item.get("level", 1)) - 1: item for item in (() if style is None else style)}
        if not (depth or element.get("continue-list") or element.get("continue-numbering") == "true"):
            self._numbers[name] = []
        numbers, level = self._numbers[name], levels.get(depth, {})
        for item in element:
            blocks = self._blocks(item, depth + 1)
            if item.tag == "list-item" and len(item) and item[0].tag in ("p", "h"):
                numbers += [1] * (depth - len(numbers))
                following = numbers[depth] + 1 if depth < len(numbers) else level.get("start-value", 1)
                numbers[depth:] = [int(item.get("start-value", following))]
                label, text = _list_label(numbers, levels), str(next(blocks))
                is_heading = item[0].tag == "h"
                yield text.replace("# ", f"# {label} ", 1) if is_heading else f"{'  ' * depth}{label} {text}"
            yield from blocks

    def _table(self, table: Element) -> Iterator[Block]:
        inner: list[Block] = []

        def cells(item: Element) -> list[Cell]:
            settings = self._settings(item.get("style-name"))
            on_slide = settings.get("fill-color") if settings.get("fill") == "solid" else None
            fill = unusual_colour(settings.get("background-color", on_slide), "white")
            cell = Cell(cell_text(self._blocks(item), inner, self._package.source), *_span(item), fill)
            return [cell] * min(int(item.get("number-columns-repeated", 1)), _LONGEST_BLANK_RUN)

        rows = [[cell for item in row.iterfind("table-cell") for cell in cells(item)] for row in _rows(table)]
        yield from (Table.from_cells(rows, table.get("name", "")), *inner)

    def _runs(self, parent: Element, inherited: Settings, in_sheet: bool = False) -> Iterator[Run]:
        """Yield each run of text with its marks. In a sheet, only those that change a cell's meaning."""
        settings = inherited | self._settings(parent.get("style-name")) if parent.tag != "h" else {}
        marks = tuple(mark for mark in _marks(settings) if not in_sheet or mark in (RAISED, LOWERED, STRUCK))
        yield parent.text or "", marks
        for element in parent:
            match element.tag:
                case "s" | "tab" | "line-break":
                    space = " " * min(int(element.get("c", 1)), 200)
                    yield {"tab": "\t", "line-break": "\n"}.get(element.tag, space), marks
                case "a":
                    yield (
                        f"[{''.join(text for text, _ in self._runs(element, {}))}]({element.get('href')})",
                        marks,
                    )
                case "note":
                    yield (label := f"[^{element.findtext('note-citation')}]"), ()
                    self._after.append(f"{label}: {self._text(element)}")
                case "annotation":
                    self._after.append(f"[Comment] {self._text(element)}")
                case "frame" | "custom-shape" | "g" | "rect":
                    self._after += list(self._blocks(element))
                case tag if tag not in _SKIPPED - {"title", "date"}:
                    yield from self._runs(element, settings, in_sheet)
            yield element.tail or "", marks

    def _settings(self, name: str | None) -> Settings:
        """Return what a style sets, with what it inherits."""
        settings: Settings = {}
        seen = set()
        while name and name in self._definitions and name not in seen:
            seen.add(name)
            style = self._definitions[name]
            settings = {key: text for item in (style, *style) for key, text in item.items()} | settings
            name = style.get("parent-style-name")
        return settings

    def _style(self, name: str) -> Style:
        settings = _switched_on(self._settings(name))
        fill, ink = (settings.get(key, "").upper().partition("#")[2] for key in ("background-color", "color"))
        sides = [key.partition("-")[2] or "all" for key in settings if key.startswith("border")]
        code = _format(self._definitions.get(settings.get("data-style-name", "")))
        font = font_text(map(settings.get, _FONT_SWITCHES), ink)
        return Style(code, fill or None, "", font, ", ".join(sides) or None)

    def _sheet(self, table: Element) -> Sheet:
        style = self._definitions.get(table.get("style-name"))
        hidden = style is not None and style.xpath("*[@display='false']")
        sheet = Sheet(table.get("name"), hidden=bool(hidden))
        defaults: list[str | None] = []
        for column in table.iter("table-column"):
            count = min(int(column.get("number-columns-repeated", 1)), 16_384)
            if column.get("visibility"):
                sheet.hidden_columns += range(len(defaults) + 1, len(defaults) + count + 1)
            defaults += [column.get("default-cell-style-name")] * count
        styles = {name: self._style(name) for name in self._definitions}
        top = 1
        for row in _rows(table):
            down, left = int(row.get("number-rows-repeated", 1)), 1
            if row.get("visibility") and down <= _LONGEST_BLANK_RUN:
                sheet.hidden_rows += range(top, top + down)
            for cell in row:
                across = int(cell.get("number-columns-repeated", 1))
                content = self._cell(sheet, cell, top, left)
                if content is not None or max(down, across) <= _LONGEST_BLANK_RUN:
                    for number in range(top, top + down):
                        for column in range(left, left + across):
                            name = cell.get("style-name") or next(iter(defaults[column - 1 : column]), None)
                            sheet.put(number, column, content, styles.get(name or ""))
                left += across
            top += down
        sheet.notes += filter(None, map(self._text, table.iterfind("shapes")))
        return sheet

    def _cell(self, sheet: Sheet, cell: Element, row: int, column: int) -> Any:
        """Return a cell's value, and add its merge, formula, comment and drawings to the sheet."""
        at, (across, down) = (row, column), _span(cell)
        if across * down > 1:
            sheet.merged.append(area(at, (row + down - 1, column + across - 1)))
        if formula := cell.get("formula"):
            formula = re.sub(r"\[([^\[\]]*)\]", lambda m: m[1].replace(":.", ":").lstrip(".$"), formula)
            sheet.formulas[at] = formula = "=" + formula.partition("=")[2]
        lines = []
        for child in cell:
            if child.tag == "p":
                lines.append(styled_text(self._runs(child, {}, in_sheet=True)))
            elif child.tag == "annotation":
                sheet.comments[at] = self._text(child)
            else:
                sheet.notes.append(f"At {address(at)}: {self._text(child)}")
        content = _typed(cell)
        return content if content is not None else "\n".join(lines) or (None if lines else formula)


def _list_label(numbers: list[int], levels: dict[int, Element]) -> str:
    level = levels.get(len(numbers) - 1, {})
    if not level.get("num-format"):
        return "-"
    parts = [numeral(n, levels.get(depth, {}).get("num-format", "")) for depth, n in enumerate(numbers)]
    shown = ".".join(parts[-int(level.get("display-levels", 1)) :])
    return f"{level.get('num-prefix', '')}{shown}{level.get('num-suffix', '')}".strip()


def _switched_on(settings: Settings) -> Settings:
    return {key: text for key, text in settings.items() if text not in ("none", "normal")}


def _marks(settings: Settings) -> Marks:
    bold, italic, underlined, struck = map(_switched_on(settings).get, _FONT_SWITCHES)
    if "text-line-through-style" not in settings:
        struck = _switched_on(settings).get("text-line-through-type")
    place = settings.get("text-position", "")  # such as `super 58%` or `-33% 58%`
    highlight = unusual_colour(settings.get("background-color"), "white")
    return marks_of(
        (re.match("super|[1-9]", place), re.match("sub|-", place), struck, italic, bold),
        hidden=settings.get("display") == "none",
        underlined=underlined,
        colour=text_colour(settings.get("color")),
        fill=highlight and f"{highlight} highlight",
    )


def _rows(table: Element) -> list[Element]:
    return [row for row in table.iter("table-row") if next(row.iterancestors("table")) is table]


def _span(cell: Element) -> tuple[int, int]:
    return int(cell.get("number-columns-spanned", 1)), int(cell.get("number-rows-spanned", 1))


def _typed(cell: Element) -> Any:
    match cell.get("value-type"):
        case "float" | "percentage" | "currency":
            return simplify(float(cell.get("value")))
        case "boolean":
            return cell.get("boolean-value") == "true"
        case "date":
            return simplify(datetime.fromisoformat(cell.get("date-value")))
        case "time":
            units = {"D": 86_400, "H": 3600, "M": 60, "S": 1}
            parts = re.findall(r"(?<![\d.])([\d.]++)([DHMS])", text := cell.get("time-value"))
            span = timedelta(seconds=sum(float(count) * units[unit] for count, unit in parts))
            return -span if text[0] == "-" else span if span.days else (datetime.min + span).time()
    return None


def _format(style: Element) -> str | None:
    """Return a number style as the nearest Excel number format."""
    short = {"year": "yy", "month": "m", "day": "d", "hours": "h", "minutes": "m", "seconds": "s"}
    code = ""
    for part in () if style is None else style:
        digits, decimals = part.get("min-integer-digits"), part.get("decimal-places")
        if part.tag == "number" and (len(style) > 1 or decimals or digits != "1"):
            whole = "#,##0" if part.get("grouping") == "true" else _zeros(digits or "1")
            code += f"{whole}.{_zeros(decimals or '0')}".rstrip(".")
        else:
            symbol = short.get(part.tag, part.text or "")
            code += symbol * 2 if part.get("style") == "long" else symbol
    return code.strip() or None


def _zeros(count: str) -> str:
    return "0" * min(int(count), 30)
