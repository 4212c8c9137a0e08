"""Read Word documents, with tracked changes accepted.

python-docx is not used, as its text lacks tracked insertions, list numbers, text boxes and footnotes.
"""

import re
from collections import Counter
from collections.abc import Iterator
from typing import IO

from tools.files.colours import text_colour, unusual_colour
from tools.files.documents import drawing
from tools.files.marks import Marks, Run, marks_of, numeral, styled_text
from tools.files.package import OFF, Element, Package, is_on, value
from tools.files.source import Block, Source
from tools.files.table import Cell, Table, blocks_text, cell_text

Settings = dict[str, str]
"""How text is set, by tag: `{"b": "1", "color": "FF0000"}`."""

CHANGES_NOTE = "[Tracked changes are shown as accepted.]"

_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_NOTES = {"footnote": "^", "endnote": "^end", "comment": "comment "}
_SKIPPED = {"del", "moveFrom", "pPr", "rPr", "sdtPr", "rt"}
_FROM_PARAGRAPH = ("strike", "dstrike", "vanish")  # the bold or colour of a heading's style says nothing
_SYMBOLS = {"F0FC": "✓", "F0FB": "✗", "F0FE": "☑", "F0FD": "☒", "F0A8": "☐", "F06F": "☐"}
_GREEK = dict(zip("abgdezhqiklmnxprstufcywDSWP", "αβγδεζηθικλμνξπρστυφχψωΔΣΩΠ", strict=True))


def read(source: Source, converted: IO[bytes] | None = None) -> Iterator[Block]:
    package = Package(source, converted)
    main = package.main_part()
    styles = {s.get("styleId"): s for part in package.linked(main, "styles") for s in package.xml(part)}
    lists = _ListNumbering([item for part in package.linked(main, "numbering") for item in package.xml(part)])

    def text_of(part: str, element: Element) -> str:
        return blocks_text(_PartReader(package, part, styles, lists).blocks(element))

    def headers_or_footers(kind: str) -> Iterator[str]:
        texts = (text_of(part, package.xml(part)) for part in package.linked(main, kind))
        return (f"[Page {kind}] {text}" for text in dict.fromkeys(texts) if text)

    yield from headers_or_footers("header")
    body = package.xml(main)
    if body.xpath("(.//ins | .//del | .//moveTo)[1]"):
        yield CHANGES_NOTE
    yield from _PartReader(package, main, styles, lists).blocks(body)
    for kind, label in _NOTES.items():
        for part in package.linked(main, f"{kind}s"):
            for note in package.xml(part):
                if text := text_of(part, note):
                    author = f" ({note.get('author')})" if note.get("author") else ""
                    yield f"[{label}{note.get('id')}]{author}: {text}"
    yield from headers_or_footers("footer")


class _ListNumbering:
    """Works out the numbers of list items, which a Word file does not store."""

    def __init__(self, definitions: list[Element]) -> None:
        self._shapes = {item.get("abstractNumId"): item for item in definitions if item.tag == "abstractNum"}
        self._lists = {item.get("numId"): item for item in definitions if item.tag == "num"}
        self._counts: dict[str | None, Counter[int]] = {}

    def label(self, list_id: str | None, level: int) -> str:
        """Return the bullet or number of the next item at this level of a list."""
        own = self._lists.get(list_id)
        shape_id = value(own, "abstractNumId")
        if own is None or shape_id not in self._shapes:
            return ""
        levels = {_level(item): item for item in [*self._shapes[shape_id].iter("lvl"), *own.iter("lvl")]}
        if value(levels.get(level), "numFmt") in ("bullet", None):
            return f"{'  ' * level}- "
        restarts = {_level(item): value(item, "startOverride") for item in own.iter("lvlOverride")}
        counts = self._counts.setdefault(f"own {list_id}" if restarts else shape_id, Counter())
        counts[level] += 1
        for deeper in range(level + 1, 9):
            counts[deeper] = 0

        def number(match: re.Match[str]) -> str:
            at = int(match[1]) - 1
            start = int(restarts.get(at) or value(levels.get(at), "start") or 1)
            return numeral(start + max(counts[at], 1) - 1, value(levels.get(at), "numFmt") or "")

        return "  " * level + re.sub(r"%(\d)", number, value(levels[level], "lvlText") or "") + " "


class _PartReader:
    """Turns one part of a document, such as its body or a footer, into blocks."""

    def __init__(
        self, package: Package, part: str, styles: dict[str, Element], lists: _ListNumbering
    ) -> None:
        self._package, self._part, self._styles, self._lists = package, part, styles, lists

    def blocks(self, parent: Element) -> Iterator[Block]:
        for element in parent:
            if element.tag == "p":
                yield from self._paragraph(element)
            elif element.tag == "tbl":
                yield from self._table(element)
            elif element.tag == "altChunk" and (
                part := self._package.target(self._part, element.get("r_id"))
            ):
                yield self._package.save_file(part)
            elif element.tag not in _SKIPPED:
                yield from self.blocks(element)

    def _paragraph(self, paragraph: Element) -> Iterator[Block]:
        floating: list[Block] = []
        style_chain = self._inherited(paragraph, "pPr/pStyle")
        settings = {tag: text for tag, text in _settings(style_chain).items() if tag in _FROM_PARAGRAPH}
        if text := styled_text(self._runs(paragraph, settings, floating)).strip():

            def setting(path: str) -> str | None:
                return next(filter(None, (value(properties, path) for properties in style_chain)), None)

            heading = re.fullmatch(r"heading ([1-9])|title", (setting("name") or "").lower())
            depth = int(heading[1] or 1) if heading else (int(setting("pPr/outlineLvl") or 9) + 1) % 10
            label = self._lists.label(setting("pPr/numPr/numId"), int(setting("pPr/numPr/ilvl") or 0))
            yield f"{'#' * min(depth, 6)} {label.lstrip()}{text}" if depth else label + text
        yield from floating

    def _inherited(self, element: Element, path: str) -> list[Element]:
        """Return a paragraph or run, the style that it names at `path`, and those that this is based on."""
        style_chain, name = [element], value(element, path)
        while name and (style := self._styles.get(name)) is not None and style not in style_chain:
            style_chain.append(style)
            name = value(style, "basedOn")
        return style_chain

    def _runs(self, parent: Element, settings: Settings, floating: list[Block]) -> Iterator[Run]:
        """Yield each run of text with its marks. Add text boxes and pictures to `floating`."""
        for element in parent:
            tag = element.tag
            if tag == "t" or tag in _CHARACTERS:
                yield _CHARACTERS.get(tag, element.text or ""), _marks(settings)
            elif tag == "r":
                own = _settings(self._inherited(element, "rPr/rStyle"))
                yield from self._runs(element, settings | own, floating)
            elif tag == "hyperlink" and (link := self._package.links(self._part).get(element.get("r_id"))):
                yield f"[{styled_text(self._runs(element, settings, floating))}]({link.target})", ()
            elif tag == "instrText" and (url := re.search(r'HYPERLINK +"(.+?)"', element.text or "")):
                yield f"<{url[1]}> ", ()
            elif tag.endswith("Reference") and (label := _NOTES.get(tag.removesuffix("Reference"))):
                yield f"[{label}{element.get('id')}]", ()
            elif tag in ("drawing", "pict", "object"):
                floating += self._drawing_blocks(element)
            elif tag == "oMath":
                yield drawing.equation(element), ()
            elif tag == "sym":
                yield _symbol(element), _marks(settings)
            elif tag == "checkBox":
                state = "checked" if element.find("checked") is not None else "default"
                yield "☒" if is_on(element, state) else "☐", ()
            elif tag not in _SKIPPED:
                yield from self._runs(element, settings, floating)

    def _drawing_blocks(self, element: Element) -> Iterator[Block]:
        while (box := element.find(".//txbxContent")) is not None:
            if blocks := list(self.blocks(box)):
                yield from ("[Text box]", *blocks, "[End of text box]")
            box.getparent().remove(box)
        yield from element.xpath(".//textpath/@string")  # a watermark or WordArt
        yield from drawing.graphics(self._package, self._part, element)

    def _table(self, table: Element) -> Iterator[Block]:
        rows: list[list[Cell]] = []
        inner: list[Block] = []
        for row in table.xpath("(tr | sdt/sdtContent/tr | customXml/tr)[not(trPr/del)]"):
            cells = [Cell("")] * min(int(value(row, "trPr/gridBefore") or 0), 64)
            for item in row.xpath("tc | sdt/sdtContent/tc | customXml/tc"):
                fill = unusual_colour(value(item, "tcPr/shd", "fill"), "white")
                cell = Cell(cell_text(self.blocks(item), inner, self._package.source), fill=fill)
                if item.xpath("tcPr/vMerge[not(@val='restart')]") and rows and len(cells) < len(rows[-1]):
                    cell = rows[-1][len(cells)]
                cells += [cell] * min(int(value(item, "tcPr/gridSpan") or 1), 64)
            rows.append(cells)
        yield from (Table.from_cells(rows, value(table, "tblPr/tblCaption") or ""), *inner)


def _settings(style_chain: list[Element]) -> Settings:
    """Return what a run or a paragraph, with its styles, sets for its text."""
    items = (item for style in reversed(style_chain) for item in style.iterfind("rPr/*"))
    return {item.tag: item.get("fill") or item.get("val", "1") for item in items}


def _marks(settings: Settings) -> Marks:
    on = {tag: text for tag, text in settings.items() if text not in OFF}.get
    highlight = on("highlight") or unusual_colour(on("shd"), "white", "light grey")
    place, struck = on("vertAlign"), on("strike") or on("dstrike")
    return marks_of(
        (place == "superscript", place == "subscript", struck, on("i"), on("b")),
        hidden=on("vanish"),
        underlined=on("u"),
        colour=text_colour(on("color")),
        fill=highlight and f"{highlight} highlight",
    )


def _level(element: Element) -> int:
    return int(element.get("ilvl", 0))


def _symbol(element: Element) -> str:
    """Return the Unicode form of a character in the Symbol or Wingdings font."""
    code = element.get("char", "FFFD").upper()
    letter = chr(int(code, 16) % 0xF000)
    return _GREEK.get(letter, letter) if element.get("font") == "Symbol" else _SYMBOLS.get(code, letter)
