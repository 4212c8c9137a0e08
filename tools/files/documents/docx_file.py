"""Read Word documents, with tracked changes accepted.

python-docx is not used, as its text lacks tracked insertions, list numbers, text boxes and footnotes.
Word's tags are short: `p` is a paragraph, `r` a run of text that looks the same throughout, `t` the text
itself, and `tbl`, `tr` and `tc` are a table, its row and its cell. A tag that ends in `Pr` holds properties.
"""

import re
from collections.abc import Iterator
from typing import IO

from tools.files.blocks import Block, blocks_text, cell_text
from tools.files.documents import drawing
from tools.files.documents.docx_lists import ListNumbering
from tools.files.documents.docx_styles import TextProperties, WordStyles, text_marks, visible_text
from tools.files.documents.docx_tables import read_table
from tools.files.documents.equations import equation_text
from tools.files.documents.paragraphs import ParagraphItem, heading, runs_and_blocks
from tools.files.input_file import InputFile
from tools.files.marks import TextRun, styled_text
from tools.files.package import Element, Package, is_on
from tools.files.symbol_fonts import symbol_text

CHANGES_NOTE = "[Tracked changes are shown as accepted.]"

_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# What stands before the number of each kind of note, as in [^1], [^end1] and [comment 1]
_NOTE_PREFIXES = {"footnote": "^", "endnote": "^end", "comment": "comment "}
_NOTE_REFERENCES = {f"{kind}Reference": prefix for kind, prefix in _NOTE_PREFIXES.items()}
# Text that was deleted or moved away, properties, and the pronunciation above a Japanese word
_SKIPPED_TAGS = {"del", "moveFrom", "pPr", "rPr", "sdtPr", "rt"}
_UNUSED_DEFINITIONS = ("latentStyles", "tcBorders", "tblBorders", "tblCellMar")  # most of a small file
_DRAWING_TAGS = ("drawing", "pict", "object")
_LINK_FIELD = re.compile(r'HYPERLINK +"(.+?)"')  # HYPERLINK "https://example.org"
_SYMBOL_FIELD = re.compile(r'SYMBOL +(\d{1,5}) +\\f +"(.+?)"')  # SYMBOL 109 \f "Symbol"


def read(source: InputFile, converted: IO[bytes] | None = None) -> Iterator[Block]:
    """Yield the page headers, the body, the notes and comments, and the page footers.

    `converted` is read in place of the source's own file, if that is in an older format.
    """
    return _WordDocument(Package(source, converted)).blocks()


class _WordDocument:
    """A whole document. Its body, each header and footer, and each kind of note are parts of their own."""

    def __init__(self, package: Package) -> None:
        self._package = package
        self._main = package.main_part()
        self._styles = WordStyles(self._definitions("styles"))
        self._numbering = ListNumbering(self._definitions("numbering"))

    def blocks(self) -> Iterator[Block]:
        yield from self._margins("header")
        body = self._package.xml(self._main)
        if body.xpath("(.//ins | .//del | .//moveTo)[1]"):
            yield CHANGES_NOTE
        yield from self._reader(self._main).blocks(body)
        for kind in _NOTE_PREFIXES:
            yield from self._notes(kind)
        yield from self._margins("footer")

    def _definitions(self, kind: str) -> list[Element]:
        definitions = []
        for part in self._package.linked(self._main, kind):
            definitions.extend(self._package.xml(part, *_UNUSED_DEFINITIONS))
        return definitions

    def _margins(self, kind: str) -> Iterator[str]:
        """Yield each different `header`, or each different `footer`."""
        texts = []
        for part in self._package.linked(self._main, kind):
            text = self._reader(part).text(self._package.xml(part))
            if text and text not in texts:
                texts.append(text)
                yield f"[Page {kind}] {text}"

    def _notes(self, kind: str) -> Iterator[str]:
        """Yield each `footnote`, `endnote` or `comment`, after the label that refers to it in the text."""
        for part in self._package.linked(self._main, f"{kind}s"):
            for note in self._package.xml(part):
                text = self._reader(part).text(note)
                if not text:
                    continue
                label = f"[{_NOTE_PREFIXES[kind]}{note.get('id')}]"
                if author := note.get("author"):
                    label += f" ({author})"
                yield f"{label}: {text}"

    def _reader(self, part: str) -> "_PartReader":
        return _PartReader(self._package, part, self._styles, self._numbering)


class _PartReader:
    """Turns one part of a document, such as its body or a footer, into blocks."""

    def __init__(self, package: Package, part: str, styles: WordStyles, numbering: ListNumbering) -> None:
        self._package = package
        self._part = part
        self._styles = styles
        self._numbering = numbering

    def text(self, parent: Element) -> str:
        return blocks_text(self.blocks(parent))

    def blocks(self, parent: Element) -> Iterator[Block]:
        """Yield the paragraphs, tables and embedded files that an element holds."""
        for element in parent:
            tag = element.tag
            if tag == "p":
                yield from self._paragraph(element)
            elif tag == "tbl":
                yield from self._table(element)
            elif tag == "altChunk":  # a whole file, such as a web page, that Word shows in this place
                if embedded := self._package.target(self._part, element.get("r_id")):
                    yield self._package.save_file(embedded)
            elif tag not in _SKIPPED_TAGS:
                yield from self.blocks(element)

    def _paragraph(self, paragraph: Element) -> Iterator[Block]:
        """Yield a paragraph as a heading, a list item or plain text, and then its text boxes and pictures."""
        style = self._styles.of_paragraph(paragraph)
        runs, drawings = runs_and_blocks(self._items(paragraph, style.text_properties()))
        if text := styled_text(runs).strip():
            label = self._numbering.next_label(style.list_id(), style.list_level())
            if level := style.heading_level():
                yield heading(label.lstrip() + text, level)
            else:
                yield label + text
        yield from drawings

    def _items(self, parent: Element, properties: TextProperties) -> Iterator[ParagraphItem]:
        """Yield what a paragraph, or a piece of one, holds. Its text inherits the `properties`."""
        for element in parent:
            tag = element.tag
            if tag == "r":
                yield from self._items(element, properties | self._styles.of_run(element))
            elif tag == "t":
                yield TextRun(visible_text(element.text or "", properties), text_marks(properties))
            elif tag in _CHARACTERS:
                yield TextRun(_CHARACTERS[tag], text_marks(properties))
            elif tag in ("sym", "symEx"):
                symbol = symbol_text(int(element.get("char", "FFFD"), 16), element.get("font", ""))
                yield TextRun(symbol, text_marks(properties))
            elif tag == "hyperlink":
                yield from self._hyperlink(element, properties)
            elif tag == "instrText":
                yield TextRun(_field_text(element.text or ""))
            elif tag in _NOTE_REFERENCES:
                yield TextRun(f"[{_NOTE_REFERENCES[tag]}{element.get('id')}]")
            elif tag == "oMath":
                yield TextRun(equation_text(element))
            elif tag == "checkBox":
                yield TextRun(_check_box(element))
            elif tag in _DRAWING_TAGS:
                yield from self._drawing(element)
            elif tag not in _SKIPPED_TAGS:
                yield from self._items(element, properties)

    def _hyperlink(self, hyperlink: Element, properties: TextProperties) -> list[ParagraphItem]:
        """Return a link as `[text](address)`, or as only its text if it stays within the document."""
        items = list(self._items(hyperlink, properties))
        link = self._package.links(self._part).get(hyperlink.get("r_id"))
        if link is None:
            return items
        runs, drawings = runs_and_blocks(items)
        return [TextRun(f"[{styled_text(runs)}]({link.target})"), *drawings]

    def _drawing(self, element: Element) -> Iterator[Block]:
        """Yield a drawing's text boxes, its lettering, and its pictures and charts."""
        while (box := element.find(".//txbxContent")) is not None:
            if blocks := list(self.blocks(box)):
                yield "[Text box]"
                yield from blocks
                yield "[End of text box]"
            box.getparent().remove(box)  # or else the boxes and pictures inside it would be found again
        yield from element.xpath(".//textpath/@string")  # a watermark or WordArt
        yield from drawing.graphics(self._package, self._part, element)

    def _table(self, table: Element) -> Iterator[Block]:
        """Yield a table, and then the tables that are in its cells."""
        inner_tables: list[Block] = []

        def text_of(cell: Element) -> str:
            return cell_text(self.blocks(cell), inner_tables, self._package.source)

        yield read_table(table, self._styles, text_of)
        yield from inner_tables


def _field_text(instruction: str) -> str:
    """Return what a field's instruction adds to the text: a link's address, or a symbol."""
    if link := _LINK_FIELD.search(instruction):
        return f"<{link[1]}> "
    if symbol := _SYMBOL_FIELD.search(instruction):
        return symbol_text(int(symbol[1]), symbol[2])
    return ""


def _check_box(box: Element) -> str:
    switch = "checked"
    if box.find(switch) is None:  # nobody has clicked it
        switch = "default"
    return "☒" if is_on(box, switch) else "☐"
