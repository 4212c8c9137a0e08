"""Write the elements of a web page as Markdown lines and tables."""

from collections.abc import Iterable

from tools.files.blocks import Block, blocks_text, cell_text
from tools.files.grid import Cell, Grid
from tools.files.html import tables
from tools.files.html.elements import BLOCK_TAGS, HEADING_TAGS, collapse_spaces, int_attribute, text_size
from tools.files.html.inline import InlineWriter
from tools.files.html.spacing import BLANK_LINE, finish_text, indented, keep_spaces
from tools.files.html.style import Appearance, appearance_of
from tools.files.input_file import InputFile
from tools.files.marks import STRUCK, Marks, numeral
from tools.files.package import Element
from tools.support.links import Links

_PARAGRAPH_TAGS = ("p", "div", "dd", "blockquote")
_INDENTED_TAGS = ("dd", "blockquote")
_INDENT = 2  # spaces
_VERSE_CHARS = 1000  # a longer block with a margin is the page's layout, not an indent


class MarkdownWriter:
    """Writes elements as blocks. With `links`, a link is written as `[text]`, and its URL is added there.

    The `marks` that the methods pass down are the emphasis that an element inherits.
    """

    def __init__(self, source: InputFile, base_url: str, links: Links | None = None) -> None:
        self._source = source
        self._inline = InlineWriter(source, base_url, links)
        self._latest_heading = ""
        self._written_in_tables: set[Element] = set()

    def write(self, elements: Iterable[Element]) -> list[Block]:
        """Return the elements as blocks. A blank line before a text is a newline at its start."""
        blocks: list[Block] = []
        after_blank_line = False
        for block in self._contents(elements, marks=()):
            if block == BLANK_LINE:
                after_blank_line = bool(blocks)
                continue
            if after_blank_line and isinstance(block, str) and not block.startswith("#"):
                block = f"\n{block}"
            blocks.append(block)
            after_blank_line = False
        return blocks

    def _contents(self, parent: Element, marks: Marks) -> list[Block]:
        """Return what an element, or a list of elements, holds. Inline neighbours make one block."""
        blocks: list[Block] = []
        inline_texts = [getattr(parent, "text", None) or ""]
        for element in parent:
            if _is_block(element):
                blocks += finish_text("".join(inline_texts), marks)
                blocks += self._block(element, marks)
                inline_texts.clear()
            else:
                inline_texts.append(self._inline.text(element, marks))
            inline_texts.append(element.tail or "")
        blocks += finish_text("".join(inline_texts), marks)
        return blocks

    def _block(self, element: Element, marks: Marks) -> list[Block]:
        """Return a block element, as its tag and its style ask."""
        if element in self._written_in_tables:
            return []
        tag = element.tag
        appearance = appearance_of(element)
        if appearance.keeps_spaces and tag != "pre":
            keep_spaces(element)
        marks = tuple(dict.fromkeys(appearance.marks + marks))

        if tag in _PARAGRAPH_TAGS:
            return self._paragraph(element, marks, appearance)
        if tag in HEADING_TAGS:
            return self._heading(element, marks)
        if tag == "li":
            return self._list_item(element, marks)
        if tag == "pre":
            return [_code_block(element)]
        if tag == "table" and not tables.is_layout(element):
            return self._table(element)
        if tag == "ol":
            _number_items(element)
        return self._contents(element, marks)

    def _paragraph(self, element: Element, marks: Marks, appearance: Appearance) -> list[Block]:
        """Return a paragraph with its indent, and the blank lines around it."""
        blocks = self._contents(element, marks)
        if not blocks:
            return []
        indent = appearance.indent
        if not indent and element.tag in _INDENTED_TAGS:
            indent = _INDENT
        if indent and text_size(element) < _VERSE_CHARS:
            blocks = indented(blocks, indent)

        is_stanza = element.tag == "p" and isinstance(blocks[0], str) and "\n" in blocks[0]
        if is_stanza or appearance.gap_above:
            blocks.insert(0, BLANK_LINE)
        if is_stanza or appearance.gap_below:
            blocks.append(BLANK_LINE)
        return blocks

    def _heading(self, element: Element, marks: Marks) -> list[Block]:
        self._latest_heading = self._one_line([element], marks)
        if not self._latest_heading:
            return []
        level = int(element.tag.removeprefix("h"))
        return [f"{'#' * level} {self._latest_heading}"]

    def _one_line(self, elements: Iterable[Element], marks: Marks = ()) -> str:
        """Return what the elements hold as one line. Of the `marks`, only striking out is kept."""
        marks = tuple(mark for mark in marks if mark == STRUCK)
        blocks = []
        for element in elements:
            blocks += self._contents(element, marks)
        return collapse_spaces(blocks_text(blocks))

    def _list_item(self, item: Element, marks: Marks) -> list[Block]:
        """Return an item with its bullet or number, unless it starts with a heading or a table."""
        blocks = [block for block in self._contents(item, marks) if block != BLANK_LINE]
        if not blocks:
            return [""]
        first, *rest = blocks
        if not isinstance(first, str) or not first or first.startswith("#"):
            return blocks
        label = item.get("label", "- ")
        return [label + first.lstrip(), *indented(rest, _INDENT)]

    def _table(self, table: Element) -> list[Block]:
        """Return a table after its caption, and before the tables that are in its cells."""
        captions = table.findall("caption")
        caption = self._one_line(captions)
        name = caption or self._latest_heading

        rows = tables.rows_of(table)
        inner_tables: list[Block] = []
        cell_rows = []
        for row in rows:
            cell_rows.append([self._cell(cell, row.rows_left, inner_tables) for cell in row.cells])
        header_rows = tables.count_header_rows(rows)

        # A browser shows what is in no cell above the table.
        self._written_in_tables.update(captions, *(row.cells for row in rows))
        outside_cells = self._contents(table, marks=())
        grid = Grid.from_cells(cell_rows, name, header_rows, tables.column_fills(table))
        grid.footer_rows = sum(row.section == "tfoot" and bool(row.cells) for row in rows)
        return [*outside_cells, caption, grid, *inner_tables]

    def _cell(self, cell: Element, rows_left: int, inner_tables: list[Block]) -> Cell:
        if not text_size(cell):
            tables.name_icons(cell)
        blocks = self._contents(cell, tables.marks_of_cell(cell))
        text = cell_text(blocks, inner_tables, self._source)
        return tables.make_cell(cell, text, rows_left)


def _is_block(element: Element) -> bool:
    """Return whether an element is a block or holds one. In a link, only tables and code count."""
    if element.tag in BLOCK_TAGS:
        return True
    if len(element) == 0:
        return False
    tags = ("table", "pre") if element.get("href") else BLOCK_TAGS
    return any(inner.tag in tags for inner in element.iterdescendants())


def _code_block(element: Element) -> str:
    for line_break in element.iter("br"):
        line_break.text = "\n"
    code = element.text_content().strip("\n")
    return f"```\n{code}\n```"


def _number_items(ordered_list: Element) -> None:
    """Give each item of an `<ol>` a `label` attribute with its number."""
    items = ordered_list.findall("li")
    if ordered_list.get("reversed") is None:
        number = int_attribute(ordered_list, "start")
        step = 1
    else:
        number = int_attribute(ordered_list, "start", default=len(items))
        step = -1
    for item in items:
        number = int_attribute(item, "value", default=number)
        style = _list_style(item) or _list_style(ordered_list)
        item.set("label", f"{numeral(number, style)}. ")
        number += step


def _list_style(element: Element) -> str:
    return appearance_of(element).list_style or element.get("type", "")
