"""Read Excel workbooks.

No library gives all that is needed. python-calamine has no colours, formulas or comments. openpyxl takes
twice as long, gives formulas or their results but not both, and finds no sheet in a Strict file.
"""

import itertools
import re
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from tools.files.documents import drawing
from tools.files.marks import marks_of, styled_text
from tools.files.package import Element, Package, is_on, value, without_namespaces
from tools.files.sheets import addresses
from tools.files.sheets.addresses import Position, column_number, position
from tools.files.sheets.formats import typed_value
from tools.files.sheets.sheet import Sheet, Style, simplify
from tools.files.sheets.xlsx_styles import Styles
from tools.files.source import Block, Source, check_table_size
from tools.files.table import blocks_text

_TRUE = ("1", "true")
_MAX_COLUMNS = 16_384
_ESCAPE = re.compile("_x(?![Dd][89A-Fa-f])([0-9A-Fa-f]{4})_")


def read(source: Source) -> Iterator[Block]:
    package = Package(source)
    main = package.main_part()
    book = package.xml(main)
    styles = Styles(package, main)
    string_parts = package.linked(main, "sharedStrings")
    strings = [_plain_text(item) for part in string_parts for item in package.stream(part, "si")]
    from_1904 = value(book, "workbookPr", "date1904") in _TRUE
    stale = value(book, "calcPr", "fullCalcOnLoad") in _TRUE
    sheets, readers = [], []
    for entry in book.iterfind("sheets/sheet"):
        sheet = Sheet(entry.get("name"), hidden=entry.get("state", "visible") != "visible")
        if part := package.target(main, entry.get("r_id")):
            readers.append(_SheetReader(package, part, sheet, styles, strings, from_1904))
            readers[-1].read()
        else:
            sheet.notes.append("This sheet is missing from the file, which is damaged.")
        sheets.append(sheet)
    # XlsxWriter saves 0 for every formula, and asks Excel to calculate them when it opens the file.
    zeros_are_false = stale and not any(reader.has_other_results for reader in readers)
    for reader in readers:
        reader.find_unsaved(zeros_are_false)
    if any(reader.unsaved for reader in readers):
        results = _calculate(source, sheets, from_1904)
        for reader in readers:
            reader.put_results(results)
    yield from sheets
    for name in book.iterfind("definedNames/definedName"):
        if not name.get("name").startswith("_xl"):
            yield f"Name {name.get('name')} = {name.text}"


def _calculate(source: Source, sheets: list[Sheet], from_1904: bool) -> dict[tuple[str, int, int], Any]:
    """Return the formulas' results, or none if that fails: the rest of the workbook is still of use."""
    try:
        from tools.files.sheets.formulas import calculate

        return calculate(source, sheets, from_1904)
    except BaseException:  # a panic in the library's Rust code is not an Exception
        return {}


class _SheetReader:
    """Fills a `Sheet` from one worksheet part, a row at a time."""

    def __init__(
        self, package: Package, part: str, sheet: Sheet, styles: Styles, strings: list[str], from_1904: bool
    ) -> None:
        self._package, self._part, self._sheet = package, part, sheet
        self._styles, self._from_1904 = styles, from_1904
        self._strings, self._row = strings, 0
        self._shared_formulas: dict[str, tuple[str, Position]] = {}
        self.unsaved: dict[Position, str | None] = {}
        """The formulas that have no saved result, with their number formats."""
        self._zeros: dict[Position, str | None] = {}
        """The same for those whose saved result is 0."""
        self.has_other_results = False
        self._arrays: list[tuple[Position, Position]] = []

    def read(self) -> None:
        handlers = {
            "col": self._add_columns,
            "mergeCell": lambda element: self._sheet.merged.append(element.get("ref")),
            "hyperlink": self._add_link,
            "conditionalFormatting": self._add_conditional_formats,
        }
        for element in self._package.stream(self._part, "row", *handlers):
            if not element.tag.endswith("row"):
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
            if table.get("headerRowCount") != "0":
                columns = [column.get("name") for column in table.iter("tableColumn")]
                totals = table.get("totalsRowCount") == "1"
                self._sheet.tables[table.get("displayName")] = table.get("ref"), columns, totals

    def find_unsaved(self, with_zeros: bool) -> None:
        """Complete `unsaved`. An array formula without a result leaves its whole range without one."""
        self.unsaved |= self._zeros if with_zeros else {}
        for first, last in self._arrays:
            if first in self.unsaved:
                rows, columns = range(first[0], last[0] + 1), range(first[1], last[1] + 1)
                check_table_size(len(self.unsaved) + len(rows) * len(columns), 0)
                for at in itertools.product(rows, columns):
                    self.unsaved[at] = self.unsaved[first]
                    self._sheet.formulas[at] = self._sheet.formulas[first]

    def put_results(self, results: dict[tuple[str, int, int], Any]) -> None:
        """Give each formula that has no saved result its calculated one, or else its own text."""
        for at, number_format in self.unsaved.items():
            result = results.get((self._sheet.name, *at))
            if result == "" and at in self._zeros:
                self._sheet.rows[at[0]][at[1] - 1] = None
            if result is None:
                self._sheet.put(*at, self._sheet.formulas[at])
            else:
                self._sheet.put(*at, self._content(result, number_format))
                self._sheet.calculated.append(at)

    def _add_row(self, row: Element) -> None:
        number = self._row = int(float(row.get("r") or self._row + 1))
        if row.get("hidden") in _TRUE:
            self._sheet.hidden_rows.append(number)
        if row.get("customFormat") in _TRUE:
            self._add_default_fill(f"row {number}", row.get("s"))
        cell_tag, value_tag, text_tag, formula_tag = (row.tag[:-3] + tag for tag in ("c", "v", "is", "f"))
        column = 0
        for cell in row.iterchildren(cell_tag):
            name, kind, text, formula = cell.get("r"), cell.get("t"), None, None
            column = column_number(name.rstrip("0123456789")) if name else column + 1
            for child in cell[:]:  # a slice is quicker than lxml's iterator
                if (tag := child.tag) == value_tag:
                    text = text or child.text
                elif tag == text_tag:
                    text, kind = _plain_text(child), "inlineStr"
                elif tag == formula_tag:
                    formula = self._formula(child, (number, column))
            style, number_format = self._styles.of_cell(cell.get("s"))
            stored = self._stored(text, kind) if text else None
            if formula:
                self._sheet.formulas[number, column] = formula
                if stored is None and kind != "str":
                    self.unsaved[number, column] = number_format
                elif stored == 0 and stored is not False:
                    self._zeros[number, column] = number_format
                else:
                    self.has_other_results = True
            self._sheet.put(number, column, self._content(stored, number_format), style)

    def _stored(self, text: str, kind: str | None) -> Any:
        """Return the value that a cell's text stands for, by the cell's type."""
        match kind:
            case None | "n":
                return int(text) if text.isdecimal() else float(text)
            case "s":
                return self._strings[int(text)]
            case "b":
                return text in _TRUE
            case "d" if text[4:5] == "-":
                return simplify(datetime.fromisoformat(text.removesuffix("Z")))
        return _unescaped(text) if kind == "str" else text

    def _content(self, stored: Any, number_format: str | None) -> Any:
        return typed_value(stored, number_format, self._from_1904) if type(stored) in (int, float) else stored

    def _formula(self, element: Element, at: Position) -> str | None:
        """Return a cell's formula as Excel shows it, or None if it is only a part of an array."""
        text, kind = re.sub(r"_xl(fn|ws|pm)\.", "", element.text or ""), element.get("t")
        if kind == "array" and element.get("ref"):
            self._arrays.append(addresses.corners(element.get("ref")))
        elif kind == "shared" and text:
            self._shared_formulas[element.get("si")] = text, at
        elif kind == "shared" and (original := self._shared_formulas.get(element.get("si"))):
            text = addresses.moved_formula(*original, at)
        return f"={text}" if text else None

    def _add_columns(self, element: Element) -> None:
        first, last = int(element.get("min", 1)), min(int(element.get("max", 1)), _MAX_COLUMNS)
        if element.get("hidden") in _TRUE:
            self._sheet.hidden_columns += range(first, last + 1)
        letters = ":".join(map(addresses.column_letters, (first, last)))
        self._add_default_fill(f"columns {letters}", element.get("style"))

    def _add_default_fill(self, where: str, style_id: str | None) -> None:
        if style_id and (fill := self._styles.of_cell(style_id)[0].fill_text()):
            self._sheet.notes.append(f"Fill {fill}: {where}, where a cell has no style of its own")

    def _add_link(self, element: Element) -> None:
        link = self._package.links(self._part).get(element.get("r_id"))
        target = link.target if link else element.get("location")
        self._sheet.notes.append(f"Link on {element.get('ref')}: {target}")

    def _add_conditional_formats(self, element: Element) -> None:
        for rule in element.iterfind("cfRule"):
            style = self._styles.of_rules.get(rule.get("dxfId"), Style())
            test = [rule.get("operator") or rule.get("type"), rule.get("rank"), *rule.xpath("formula/text()")]
            effects = {"fill": style.fill_text(), "font": style.font}
            effect = ", ".join(f"{name} {text}" for name, text in effects.items() if text)
            where = element.get("sqref") or element.findtext("sqref")
            note = f"Conditional format on {where}: {' '.join(filter(None, test))}"
            self._sheet.notes.append(f"{note} -> {effect}" if effect else note)

    def _add_comments(self) -> None:
        comments = self._sheet.comments
        for part in self._package.linked(self._part, "comments"):
            for comment in self._package.xml(part).iter("comment"):
                comments[position(comment.get("ref"))] = " ".join(_plain_text(comment).split())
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
            self._sheet.notes.append(f"At {addresses.address((row, column))}: {blocks_text(found)}")


def _plain_text(rich_text: Element) -> str:
    """Return rich text without its phonetic guides. Only raised, lowered and struck-out parts are marked."""
    if len(rich_text) == 1 and rich_text[0].tag.endswith("}t"):  # the usual case, and much quicker
        return _unescaped(rich_text[0].text or "")
    runs = []
    for text in (text for text in rich_text.iter("{*}t") if not text.getparent().tag.endswith("rPh")):
        place, struck = value(run := text.getparent(), "*/{*}vertAlign"), is_on(run, "*/{*}strike")
        runs.append((text.text or "", marks_of((place == "superscript", place == "subscript", struck))))
    return _unescaped(styled_text(runs))


def _unescaped(text: str) -> str:
    """Return the text with escapes such as `_x000D_` spelled out, and Unix line ends."""
    if "_x" in text:
        text = _ESCAPE.sub(lambda match: chr(int(match[1], 16)), text)
    return text.replace("\r\n", "\n")
