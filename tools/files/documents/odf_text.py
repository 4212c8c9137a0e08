"""Turn the paragraphs, lists, tables and slides of an OpenDocument file into blocks."""

from collections import defaultdict
from collections.abc import Iterator

from tools.files.blocks import Block, blocks_text, cell_text
from tools.files.documents.odf_styles import FONT_FAMILY, OdfStyles, StyleAttributes, font_of, text_marks
from tools.files.documents.paragraphs import ParagraphItem, heading, runs_and_blocks
from tools.files.documents.table_headers import marked_header, styled_header
from tools.files.grid import Cell, Grid
from tools.files.grid.addresses import Position
from tools.files.marks import Marks, TextRun, numeral, styled_text
from tools.files.package import Element, Package
from tools.files.sheets.fonts import Run
from tools.files.size_limits import check_table_size
from tools.files.symbol_fonts import as_seen, bullet_label

LONGEST_BLANK_RUN = 256
"""A longer run of empty cells is a style on a whole row or column."""

_SKIPPED_IN_PARAGRAPH = {"tracked-changes", "desc", "creator", "note-citation", "page-number", "forms"}
# In a paragraph, these two are fields that show the document's title and a date.
_SKIPPED_TAGS = _SKIPPED_IN_PARAGRAPH | {"title", "date"}
_SHAPE_TAGS = ("frame", "custom-shape", "g", "rect")
_CHARACTERS = {"tab": "\t", "line-break": "\n"}
_MOST_SPACES = 200
_PREVIEW_FOLDER = "./ObjectReplacements"  # it has a picture of each embedded object, which is read itself


class TextReader:
    """Reads the elements of one file. It counts the items of lists, so they must be read in their order."""

    def __init__(self, package: Package, styles: OdfStyles) -> None:
        self._package = package
        self._styles = styles
        self._latest_numbers: dict[str, list[int]] = defaultdict(list)
        """For each style of list, the numbers of its last item: 2.1 is [2, 1]."""

    def text(self, parent: Element) -> str:
        """Return what an element holds, as one text."""
        return blocks_text(self.blocks(parent))

    def runs_in_sheet(self, parent: Element, inherited: StyleAttributes) -> Iterator[Run]:
        """Yield a paragraph of a spreadsheet's cell, or a piece of one. `inherited` is the cell's style."""
        attributes = inherited
        font = None
        if style_name := parent.get("style-name"):
            attributes = inherited | self._styles.attributes(style_name)
            font = font_of(attributes)
        yield Run(parent.text or "", font)
        for element in parent:
            if element.tag == "a":
                yield Run(f"[{''.join(element.itertext())}]({element.get('href')})", font)
            elif character := _character(element):
                yield Run(character, font)
            elif element.tag not in _SKIPPED_IN_PARAGRAPH:
                for run in self.runs_in_sheet(element, attributes):
                    yield Run(run.text, run.font or font)
            yield Run(element.tail or "", font)

    def blocks(self, parent: Element, list_depth: int = 0) -> Iterator[Block]:
        """Yield what an element holds. `list_depth` is how many lists it is in."""
        for element in parent:
            match element.tag:
                case "p" | "h":
                    yield from self._paragraph(element)
                case "list":
                    yield from self._list(element, list_depth)
                case "table":
                    yield from self._table(element)
                case "page":
                    earlier_slides = element.xpath("preceding-sibling::page")
                    yield f"## Slide {len(earlier_slides) + 1}"
                    yield from self.blocks(element)
                case "notes" if _is_aside(element):
                    yield self._labelled("[Speaker notes]", element)
                case "text-box" if _is_aside(element):
                    yield self._labelled("[Text box]", element)
                case "image" if not element.get("href", "").startswith(_PREVIEW_FOLDER):
                    description = parent.findtext("desc") or ""
                    yield self._package.save_picture(element.get("href"), description)
                case "object" if _object_part(element) in self._package:
                    yield from self._embedded_object(_object_part(element))
                case tag if tag not in _SKIPPED_TAGS:
                    yield from self.blocks(element, list_depth)

    def _labelled(self, label: str, parent: Element) -> str:
        """Return an element's text after a label, or an empty string if it has none."""
        text = self.text(parent)
        if not text:
            return ""
        return f"{label} {text}"

    def _embedded_object(self, part: str) -> Iterator[Block]:
        """Yield a chart's title and data, or a formula's source."""
        root = self._package.xml(part)
        label = root.findtext(".//title/p") or root.findtext(".//annotation") or ""
        yield f"[Embedded object] {label}"
        yield from self.blocks(root)

    def _paragraph(self, paragraph: Element) -> Iterator[Block]:
        """Yield a paragraph or a heading, even if it is empty, then its footnotes, comments and frames."""
        runs, asides = runs_and_blocks(self._items(paragraph, inherited={}))
        text = styled_text(runs).strip()
        if paragraph.tag == "h" and text:
            text = heading(text, level=int(paragraph.get("outline-level", 1)))
        yield text
        yield from asides

    def _items(self, parent: Element, inherited: StyleAttributes) -> Iterator[ParagraphItem]:
        """Yield what a paragraph, or a piece of one, holds."""
        attributes = {}
        if parent.tag != "h":  # the bold or the colour of a heading's style says nothing
            attributes = inherited | self._styles.attributes(parent.get("style-name"))
        marks = text_marks(attributes)
        font = attributes.get(FONT_FAMILY)

        yield TextRun(as_seen(parent.text or "", font), marks)
        for element in parent:
            tag = element.tag
            if character := _character(element):
                yield TextRun(character, marks)
            elif tag == "a":
                yield from self._link(element, marks)
            elif tag == "note":
                label = f"[^{element.findtext('note-citation')}]"
                yield TextRun(label)
                yield f"{label}: {self.text(element)}"
            elif tag == "annotation":
                yield f"[Comment] {self.text(element)}"
            elif tag in _SHAPE_TAGS:
                yield from self.blocks(element)
            elif tag not in _SKIPPED_IN_PARAGRAPH:
                yield from self._items(element, attributes)
            yield TextRun(as_seen(element.tail or "", font), marks)

    def _link(self, link: Element, marks: Marks) -> Iterator[ParagraphItem]:
        """Yield a link as `[text](address)`. It has the `marks` of the text around it, and none inside."""
        runs, asides = runs_and_blocks(self._items(link, inherited={}))
        text = "".join(run.text for run in runs)
        yield TextRun(f"[{text}]({link.get('href')})", marks)
        yield from asides

    def _list(self, element: Element, depth: int) -> Iterator[Block]:
        """Yield a list's items, each with its bullet or number."""
        style_name = str(element.xpath("string(ancestor-or-self::list[@style-name][1]/@style-name)"))
        levels = self._styles.list_levels(style_name)
        goes_on = depth > 0 or element.get("continue-list") or element.get("continue-numbering") == "true"
        if not goes_on:
            self._latest_numbers[style_name] = []
        numbers = self._latest_numbers[style_name]

        for item in element:
            blocks = self.blocks(item, depth + 1)
            if item.tag == "list-item" and len(item) > 0 and item[0].tag in ("p", "h"):
                numbers[:] = _next_numbers(numbers, item, depth, levels)
                label = _list_number(numbers, levels) or self._bullet(levels.get(depth))
                text = str(next(blocks))
                if item[0].tag == "h":
                    yield text.replace("# ", f"# {label} ", 1)
                else:
                    yield f"{'  ' * depth}{label} {text}"
            yield from blocks

    def _bullet(self, level: Element) -> str:
        if level is None:
            return "-"
        return bullet_label(level.get("bullet-char"), self._styles.font_family(level.find("text-properties")))

    def _table(self, table: Element) -> Iterator[Block]:
        """Yield a table, and then the tables that are in its cells."""
        inner_tables: list[Block] = []
        cells: dict[Position, Cell] = {}
        top = 1
        marked_rows = 0
        for row in own_rows(table):
            row_fill = self._styles.cell_fill(row.get("style-name"))
            by_column = self._row(row, row_fill, inner_tables)
            repeats = min(int(row.get("number-rows-repeated", 1)), LONGEST_BLANK_RUN)
            check_table_size(len(cells) + repeats * len(by_column))
            for number in range(top, top + repeats):
                cells.update({(number, column): cell for column, cell in by_column.items()})
            top += repeats
            if row.getparent().tag == "table-header-rows":
                marked_rows = top - 1
        header_rows = marked_header(cells, marked_rows)
        if header_rows is None and table.get("use-first-row-styles") == "true":  # as on a slide
            header_rows = styled_header(cells)
        grid = Grid.from_places(cells, table.get("name", ""), header_rows)
        if table.get("use-last-row-styles") == "true":
            grid.footer_rows = 1
        yield grid
        yield from inner_tables

    def _row(self, row: Element, row_fill: str, inner_tables: list[Block]) -> dict[int, Cell]:
        """Return a row's cells by column, without those that a merged cell covers."""
        cells = {}
        left = 1
        for element in row.iterchildren("table-cell", "covered-table-cell"):
            repeats = min(columns_repeated(element), LONGEST_BLANK_RUN)
            if element.tag == "table-cell":
                text = cell_text(self.blocks(element), inner_tables, self._package.source)
                style_name = element.get("style-name") or row.get("default-cell-style-name")
                cell = Cell(text, *cell_span(element), self._styles.cell_fill(style_name) or row_fill)
                cells.update(dict.fromkeys(range(left, left + repeats), cell))
            left += repeats
        return cells


def own_rows(table: Element) -> list[Element]:
    """Return a table's rows, which may be in groups, without those of the tables in its cells."""
    return [row for row in table.iter("table-row") if next(row.iterancestors("table")) is table]


def cell_span(cell: Element) -> tuple[int, int]:
    """Return how many columns and how many rows a cell covers."""
    across = int(cell.get("number-columns-spanned", 1))
    down = int(cell.get("number-rows-spanned", 1))
    return across, down


def columns_repeated(element: Element) -> int:
    """Return how many equal neighbours a cell or a column stands for, counting itself."""
    return int(element.get("number-columns-repeated", 1))


def _character(element: Element) -> str:
    """Return the spaces, the tab or the line break that an element stands for, if any."""
    if element.tag == "s":
        return " " * min(int(element.get("c", 1)), _MOST_SPACES)
    return _CHARACTERS.get(element.tag, "")


def _is_aside(element: Element) -> bool:
    """Return whether an element is beside the main text: a slide's notes, or a frame in a paragraph."""
    parent = element.getparent()
    return parent.tag == "page" or parent.getparent().tag in ("p", "span")


def _object_part(element: Element) -> str:
    """Return the part that holds an embedded object, as `Object 1/content.xml` for `./Object 1`."""
    folder = element.get("href", "").strip("./")
    return f"{folder}/content.xml"


def _next_numbers(latest: list[int], item: Element, depth: int, levels: dict[int, Element]) -> list[int]:
    """Return a list item's numbers, given those of the item before: after [2, 1] at depth 1 comes [2, 2]."""
    outer_numbers = latest[:depth]
    while len(outer_numbers) < depth:  # the list starts deeper than its top level
        outer_numbers.append(1)

    if item.get("start-value") is not None:
        number = int(item.get("start-value"))
    elif depth < len(latest):
        number = latest[depth] + 1
    else:
        number = int(levels.get(depth, {}).get("start-value", 1))
    return [*outer_numbers, number]


def _list_number(numbers: list[int], levels: dict[int, Element]) -> str:
    """Return what stands before the item with these numbers, such as `2.a)`, or nothing for a bullet."""
    own_level = levels.get(len(numbers) - 1, {})
    if not own_level.get("num-format"):
        return ""
    numerals = []
    for depth, number in enumerate(numbers):
        style = levels.get(depth, {}).get("num-format", "")
        numerals.append(numeral(number, style))
    shown_count = int(own_level.get("display-levels", 1))
    shown = ".".join(numerals[-shown_count:])
    return f"{own_level.get('num-prefix', '')}{shown}{own_level.get('num-suffix', '')}".strip()
