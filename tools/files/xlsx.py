"""Read Excel workbooks. openpyxl parses the cells.

`openpyxl.load_workbook` is not used. It gives formulas or their results but not both, so a large sheet
would be read twice. It also finds no sheet in a Strict file, and drops text boxes and threaded comments.
"""

import re
from collections.abc import Iterator
from typing import Any

from lxml import etree
from openpyxl.utils.escape import unescape
from openpyxl.worksheet._reader import FORMULA_TAG, ROW_TAG, WorkSheetParser
from openpyxl.xml.constants import SHEET_MAIN_NS

from tools.files import drawing
from tools.files.addresses import Position, address, column_letters, position
from tools.files.formats import typed_value
from tools.files.package import Element, Package, value, without_namespaces
from tools.files.sheet import Sheet, Style, fill_text, simplify
from tools.files.source import Block, Source
from tools.files.table import blocks_text
from tools.files.xlsx_styles import Styles

_TRUE = ("1", "true")
_MAX_COLUMNS = 16_384
_INLINE_STRINGS = etree.XPath("*[@t='inlineStr']")


def read(source: Source) -> Iterator[Block]:
    package = Package(source)
    main = package.main_part()
    book = package.xml(main)
    styles = Styles(package, main)
    string_parts = package.linked(main, "sharedStrings")
    strings = [_plain_text(item) for part in string_parts for item in package.stream(part, "si")]
    from_1904 = value(book, "workbookPr", "date1904") in _TRUE
    for entry in book.iterfind("sheets/sheet"):
        sheet = Sheet(entry.get("name"), hidden=entry.get("state", "visible") != "visible")
        if part := package.target(main, entry.get("r_id")):
            _SheetReader(package, part, sheet, styles, strings, from_1904).read()
        else:
            sheet.notes.append("This sheet is missing from the file, which is damaged.")
        yield sheet
    for name in book.iterfind("definedNames/definedName"):
        if not name.get("name").startswith("_xl"):
            yield f"Name {name.get('name')} = {name.text}"


class _SheetReader:
    """Fills a `Sheet` from one worksheet part, a row at a time."""

    def __init__(
        self, package: Package, part: str, sheet: Sheet, styles: Styles, strings: list[str], from_1904: bool
    ) -> None:
        self._package, self._part, self._sheet = package, part, sheet
        self._styles, self._from_1904 = styles, from_1904
        self._parser = WorkSheetParser(None, strings, data_only=True)

    def read(self) -> None:
        handlers = {
            "col": self._add_columns,
            "mergeCell": lambda element: self._sheet.merged.append(element.get("ref")),
            "hyperlink": self._add_link,
            "conditionalFormatting": self._add_conditional_formats,
        }
        for element in self._package.stream(self._part, "row", *handlers):
            if not element.tag.endswith("}row"):
                element = without_namespaces(element)
                handlers[element.tag](element)
            elif element.getparent().tag.endswith("sheetData"):
                self._add_row(element)
        self._add_comments()
        for part in self._package.linked(self._part, "drawing"):
            for anchor in self._package.xml(part):
                self._add_drawing(part, anchor)
        for part in self._package.linked(self._part, "table"):
            table = self._package.xml(part)
            self._sheet.notes.append(f"Table {table.get('displayName')}: {table.get('ref')}")

    def _add_row(self, row: Element) -> None:
        if row.tag != ROW_TAG:  # a Strict file differs only in its namespace
            for element in row.iter("{*}*"):
                element.tag = f"{{{SHEET_MAIN_NS}}}{element.tag.rpartition('}')[2]}"
        for element in _INLINE_STRINGS(row):  # openpyxl's way with these doubles a large sheet's time
            element.set("t", "inline")
        number, cells = self._parser.parse_row(row)
        self._parser.row_dimensions.clear()
        if row.get("hidden") in _TRUE:
            self._sheet.hidden_rows.append(number)
        if row.get("customFormat") in _TRUE:
            self._add_default_fill(f"row {number}", row.get("s"))
        for element, cell in zip(row, cells, strict=True):
            style, number_format = self._styles.of_cell(cell["style_id"])
            stored = (
                (_plain_text(element) or cell["value"]) if cell["data_type"] == "inline" else cell["value"]
            )
            content = self._content(stored, number_format)
            if len(element) and element[0].tag == FORMULA_TAG and (formula := self._formula(element)):
                self._sheet.formulas[number, cell["column"]] = formula
                if content is None and element.get("t") != "str":  # saved without a result
                    content = formula
            self._sheet.put(number, cell["column"], content, style)

    def _content(self, stored: Any, number_format: str | None) -> Any:
        if isinstance(stored, str):
            return unescape(stored).replace("\r\n", "\n")
        if type(stored) in (int, float):
            return typed_value(stored, number_format, self._from_1904)
        return simplify(stored)

    def _formula(self, cell: Element) -> str | None:
        """Return a cell's formula as Excel shows it, or None if it is only a part of an array."""
        formula = self._parser.parse_formula(cell)
        text = formula if isinstance(formula, str) else getattr(formula, "text", "=")
        return None if text == "=" else re.sub(r"_xl(fn|ws|pm)\.", "", text)

    def _add_columns(self, element: Element) -> None:
        first, last = int(element.get("min", 1)), min(int(element.get("max", 1)), _MAX_COLUMNS)
        if element.get("hidden") in _TRUE:
            self._sheet.hidden_columns += range(first, last + 1)
        self._add_default_fill(
            f"columns {column_letters(first)}:{column_letters(last)}", element.get("style")
        )

    def _add_default_fill(self, where: str, style_id: str | None) -> None:
        if style_id and (fill := fill_text(self._styles.of_cell(style_id)[0])):
            self._sheet.notes.append(f"Fill {fill}: {where}, where a cell has no style of its own")

    def _add_link(self, element: Element) -> None:
        link = self._package.links(self._part).get(element.get("r_id"))
        target = link.target if link else element.get("location")
        self._sheet.notes.append(f"Link on {element.get('ref')}: {target}")

    def _add_conditional_formats(self, element: Element) -> None:
        for rule in element.iterfind("cfRule"):
            style = self._styles.of_rules.get(rule.get("dxfId"), Style())
            test = [rule.get("operator") or rule.get("type"), rule.get("rank"), *rule.xpath("formula/text()")]
            effects = {"fill": fill_text(style), "font": style.font}
            effect = ", ".join(f"{name} {text}" for name, text in effects.items() if text)
            where = element.get("sqref") or element.findtext("sqref")
            note = f"Conditional format on {where}: {' '.join(filter(None, test))}"
            self._sheet.notes.append(f"{note} -> {effect}" if effect else note)

    def _add_comments(self) -> None:
        comments = self._sheet.comments
        for part in self._package.linked(self._part, "comments"):
            for comment in self._package.xml(part).iter("comment"):
                comments[position(comment.get("ref"))] = " ".join(unescape(_plain_text(comment)).split())
        threads: dict[Position, list[str]] = {}
        for part in self._package.linked(self._part, "threadedComment"):
            for comment in self._package.xml(part).iter("threadedComment"):
                threads.setdefault(position(comment.get("ref")), []).append(comment.findtext("text") or "")
        comments.update({at: " / ".join(texts) for at, texts in threads.items()})

    def _add_drawing(self, part: str, anchor: Element) -> None:
        row, column = (int(anchor.findtext(f".//from/{name}") or 0) + 1 for name in ("row", "col"))
        boxes = [drawing.shape_text(self._package, part, body) for body in anchor.iter("txBody")]
        found: list[Block] = [f"[Text box] {box}" for box in boxes if box]
        found += drawing.graphics(self._package, part, anchor)
        if found:
            self._sheet.notes.append(f"At {address((row, column))}: {blocks_text(found)}")


def _plain_text(rich_text: Element) -> str:
    """Return rich text without its formatting and its phonetic guides."""
    return "".join(t.text or "" for t in rich_text.iter("{*}t") if not t.getparent().tag.endswith("rPh"))
