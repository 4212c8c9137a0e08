"""Excel workbooks, ordinary and Strict.

openpyxl sees no sheet in a Strict file, drops text boxes, and gives formulas or their results but not
both. So the parts are read here, in one streaming pass.
"""

import re
from collections.abc import Iterator
from datetime import datetime, time
from typing import Any

from tools.files import drawing
from tools.files.addresses import Place, address, letters, place
from tools.files.formats import formatted_value
from tools.files.package import Element, Package, value, without_namespaces
from tools.files.sheet import Sheet, Style, fill_text, tidy
from tools.files.source import Block, Source
from tools.files.table import joined
from tools.files.xlsx_styles import Styles

_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")
_UNSTYLED = (Style(), None)


def read(source: Source) -> Iterator[Block]:
    package = Package(source)
    main = package.main_part()
    book = package.xml(main)
    styles = Styles(package, main)
    string_parts = package.linked(main, "sharedStrings")
    strings = [_string(item) for part in string_parts for item in package.stream(part, "si")]
    from_1904 = value(book, "workbookPr", "date1904") in ("1", "true")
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
    def __init__(
        self, package: Package, part: str, sheet: Sheet, styles: Styles, strings: list[str], from_1904: bool
    ) -> None:
        self._package, self._part, self._sheet = package, part, sheet
        self._styles, self._strings, self._from_1904 = styles, strings, from_1904
        self._row = 0
        self._shared: dict[str, Any] = {}

    def read(self) -> None:
        handlers = {
            "col": self._column,
            "mergeCell": lambda element: self._sheet.merged.append(element.get("ref")),
            "hyperlink": self._link,
            "conditionalFormatting": self._rules,
        }
        for element in self._package.stream(self._part, "row", *handlers):
            if not element.tag.endswith("}row"):
                element = without_namespaces(element)
                handlers[element.tag](element)
            elif element.getparent().tag.endswith("sheetData"):
                self._cells(element)
        self._comments()
        for part in self._package.linked(self._part, "drawing"):
            for anchor in self._package.xml(part):
                self._drawing(part, anchor)
        for part in self._package.linked(self._part, "table"):
            table = self._package.xml(part)
            self._sheet.notes.append(f"Table {table.get('displayName')}: {table.get('ref')}")

    def _cells(self, element: Element) -> None:
        row = self._row = int(element.get("r") or self._row + 1)
        if element.get("hidden") in ("1", "true"):
            self._sheet.hidden_rows.append(row)
        if element.get("customFormat") in ("1", "true"):
            self._whole(f"row {row}", element.get("s"))
        column = 0
        for cell in element.iterchildren("{*}c"):
            column = place(name)[1] if (name := cell.get("r")) else column + 1
            style, code = self._styles.of_cells.get(cell.get("s", "0"), _UNSTYLED)
            content = formula = None
            for child in cell:
                if child.tag.endswith("}v") and child.text:
                    content = self._value(child.text, cell.get("t"), code)
                elif child.tag.endswith("}is"):
                    content = _string(child)
                elif child.tag.endswith("}f") and (formula := self._formula(child, (row, column))):
                    self._sheet.formulas[row, column] = formula
            if content is None and cell.get("t") != "str":
                content = formula
            self._sheet.put(row, column, content, style)

    def _value(self, text: str, kind: str | None, code: str | None) -> Any:
        match kind:
            case None | "n":
                number = int(text) if text.isdigit() else float(text)
                return formatted_value(number, code, self._from_1904)
            case "s":
                return self._strings[int(text)]
            case "b":
                return text in ("1", "true")
            case "d":
                return tidy(datetime.fromisoformat(text)) if "-" in text[:5] else time.fromisoformat(text)
        return text

    def _formula(self, element: Element, at: Place) -> str | None:
        """A formula that was filled down is stored once, and shifted for each other cell."""
        group = element.get("si")
        if element.text:
            formula = "=" + re.sub(r"_xl(fn|ws|pm)\.", "", element.text)
            if group:
                from openpyxl.formula.translate import Translator

                self._shared[group] = Translator(formula, address(at))
            return formula
        return self._shared[group].translate_formula(address(at)) if group in self._shared else None

    def _column(self, element: Element) -> None:
        first, last = int(element.get("min", 1)), min(int(element.get("max", 1)), 16_384)
        if element.get("hidden") in ("1", "true"):
            self._sheet.hidden_columns += range(first, last + 1)
        self._whole(f"columns {letters(first)}:{letters(last)}", element.get("style"))

    def _whole(self, what: str, style_id: str) -> None:
        if fill := fill_text(self._styles.of_cells.get(style_id, _UNSTYLED)[0]):
            self._sheet.notes.append(f"Fill {fill}: {what}, where a cell has no style of its own")

    def _link(self, element: Element) -> None:
        link = self._package.links(self._part).get(element.get("r_id"))
        target = link.target if link else element.get("location")
        self._sheet.notes.append(f"Link on {element.get('ref')}: {target}")

    def _rules(self, element: Element) -> None:
        for rule in element.iterfind("cfRule"):
            style = dict(enumerate(self._styles.of_rules)).get(int(rule.get("dxfId", -1)), Style())
            test = [rule.get("operator") or rule.get("type"), rule.get("rank"), *rule.xpath("formula/text()")]
            looks = {"fill": fill_text(style), "font": style.font}
            effect = ", ".join(f"{what} {look}" for what, look in looks.items() if look)
            where = element.get("sqref") or element.findtext("sqref")
            note = f"Conditional format on {where}: {' '.join(filter(None, test))}"
            self._sheet.notes.append(f"{note} -> {effect}" if effect else note)

    def _comments(self) -> None:
        comments = self._sheet.comments
        for part in self._package.linked(self._part, "comments"):
            for comment in self._package.xml(part).iter("comment"):
                comments[place(comment.get("ref"))] = " ".join(_string(comment.find("text")).split())
        threads: dict[Place, list[str]] = {}
        for part in self._package.linked(self._part, "threadedComment"):
            for comment in self._package.xml(part).iter("threadedComment"):
                threads.setdefault(place(comment.get("ref")), []).append(comment.findtext("text") or "")
        comments.update({at: " / ".join(texts) for at, texts in threads.items()})

    def _drawing(self, part: str, anchor: Element) -> None:
        row, column = (int(anchor.findtext(f".//from/{name}") or 0) + 1 for name in ("row", "col"))
        boxes = [drawing.shape_text(self._package, part, body) for body in anchor.iter("txBody")]
        found: list[Block] = [f"[Text box] {box}" for box in boxes if box]
        found += drawing.graphics(self._package, part, anchor)
        if found:
            self._sheet.notes.append(f"At {address((row, column))}: {joined(found)}")


def _string(item: Element) -> str:
    """Rich text as plain text, without the phonetic guides."""
    text = "".join(t.text or "" for t in item.iter("{*}t") if not t.getparent().tag.endswith("rPh"))
    return _ESCAPE.sub(lambda match: chr(int(match[1], 16)), text).replace("\r\n", "\n")
