"""Read PowerPoint decks.

PowerPoint's tags are short: `sp` is a shape, `cxnSp` a line that connects two shapes, and `ph` says that a
shape is one of the layout's placeholders, such as the title.
"""

from collections.abc import Iterator
from typing import IO

from tools.files.blocks import Block, blocks_text
from tools.files.colours import unusual_colour
from tools.files.documents import drawing
from tools.files.documents.table_headers import styled_header
from tools.files.grid import Cell, Grid
from tools.files.input_file import InputFile
from tools.files.package import Element, Package, value

_TITLES = ".//sp[nvSpPr/nvPr/ph[@type='title' or @type='ctrTitle']]"
_NOTES_SHAPES = ".//sp[not(nvSpPr/nvPr/ph[@type!='body'])]"  # not the page's header, date or number
_WHITE_RUNS = ".//r[translate(rPr/solidFill/srgbClr/@val, 'f', 'F') = 'FFFFFF']"
_TRUE = ("1", "true")
_GROUP_TAGS = ("grpSp", "AlternateContent", "Choice")
_BACKGROUND = "bg1"  # among the theme's colours
_BAND_HEIGHT = 200_000  # about 5 mm, in Office's units; shapes that start in one band are side by side


def read(source: InputFile, converted: IO[bytes] | None = None) -> Iterator[Block]:
    """Yield each slide with its notes and comments.

    `converted` is read in place of the source's own file, if that is in an older format.
    """
    package = Package(source, converted)
    main = package.main_part()
    for number, entry in enumerate(package.xml(main).iterfind("sldIdLst/sldId"), start=1):
        if part := package.target(main, entry.get("r_id")):
            yield from _SlideReader(package, part).blocks(number)
        else:
            yield f"## Slide {number} (missing from the file)"


class _SlideReader:
    """Turns one slide into blocks."""

    def __init__(self, package: Package, part: str) -> None:
        self._package = package
        self._part = part

    def blocks(self, number: int) -> Iterator[Block]:
        slide = self._package.xml(self._part)
        _unmark_white(slide)
        heading = f"Slide {number}"
        if slide.get("show") in ("0", "false"):
            heading += " (hidden)"
        if title := self._take_title(slide):
            heading += f": {title}"
        yield f"## {heading}"

        for all_shapes in slide.iter("spTree"):
            for block in self._shapes(all_shapes, _texts_by_id(all_shapes)):
                if isinstance(block, Grid):
                    block.place = heading
                yield block
        yield from self._speaker_notes()
        yield from self._comments()

    def _take_title(self, slide: Element) -> str:
        """Remove the title from a slide, and return its text on one line."""
        titles = slide.xpath(_TITLES)
        if not titles:
            return ""
        title = titles[0]
        text = drawing.shape_text(self._package, self._part, title)
        title.getparent().remove(title)
        return " ".join(text.split())

    def _shapes(self, group: Element, texts_by_id: dict[str, str]) -> Iterator[Block]:
        """Yield what a group's shapes hold, in reading order."""
        for shape in sorted(group, key=_reading_order):
            if shape.tag in _GROUP_TAGS:
                yield from self._shapes(shape, texts_by_id)
            elif (table := shape.find(".//tbl")) is not None:
                yield self._table(table)
            elif shape.tag == "cxnSp":
                yield _connector_text(shape, texts_by_id)
            elif value(shape, ".//ph", "type") != "sldNum":  # the heading has the slide's number
                yield drawing.shape_text(self._package, self._part, shape)
                yield from drawing.graphics(self._package, self._part, shape)

    def _table(self, table: Element) -> Grid:
        cells = {}
        for row_number, row in enumerate(table.iter("tr"), 1):
            for column, cell in enumerate(row.iterfind("tc"), 1):
                is_covered = cell.get("hMerge") in _TRUE or cell.get("vMerge") in _TRUE
                if not is_covered:
                    cells[row_number, column] = self._cell(cell)
        header_rows = None
        if value(table, "tblPr", "firstRow") in _TRUE:
            header_rows = styled_header(cells)
        grid = Grid.from_places(cells, header_rows=header_rows)
        if value(table, "tblPr", "lastRow") in _TRUE:
            grid.footer_rows = 1
        return grid

    def _cell(self, cell: Element) -> Cell:
        return Cell(
            text=drawing.shape_text(self._package, self._part, cell),
            across=int(cell.get("gridSpan", 1)),
            down=int(cell.get("rowSpan", 1)),
            fill=_cell_fill(cell),
        )

    def _speaker_notes(self) -> Iterator[str]:
        for part in self._package.linked(self._part, "notesSlide"):
            shapes = self._package.xml(part).xpath(_NOTES_SHAPES)
            text = blocks_text(drawing.shape_text(self._package, part, shape) for shape in shapes)
            if text:
                yield f"[Speaker notes] {text}"

    def _comments(self) -> Iterator[str]:
        for part in self._package.linked(self._part, "comments"):
            for comment in self._package.xml(part).iter("cm"):
                text = " ".join(comment.xpath("text/text() | .//t/text()"))
                yield f"[Comment] {text}"


def _unmark_white(slide: Element) -> None:
    """Where most of a slide's text is white, as on a dark background, treat white as no colour."""
    white_runs = slide.xpath(_WHITE_RUNS)
    white_characters = sum(len(run.findtext("t", "")) for run in white_runs)
    all_characters = sum(len(text) for text in slide.xpath(".//t/text()"))
    if white_characters > all_characters / 2:
        for run in white_runs:
            run.find("rPr/solidFill").clear()


def _texts_by_id(group: Element) -> dict[str, str]:
    """Return the plain text of each shape in a group, by the shape's id."""
    texts = {}
    for identity in group.iter("cNvPr"):
        texts[identity.get("id")] = " ".join(identity.xpath("../../txBody//t/text()"))
    return texts


def _connector_text(connector: Element, texts_by_id: dict[str, str]) -> str:
    """Return a line such as `[Line] Order --> Invoice`, or nothing unless both of its ends have text."""
    start = texts_by_id.get(value(connector, ".//stCxn", "id") or "")
    end = texts_by_id.get(value(connector, ".//endCxn", "id") or "")
    if not start or not end:
        return ""
    arrow = "--"
    if _has_arrowhead(connector, "headEnd"):
        arrow = f"<{arrow}"
    if _has_arrowhead(connector, "tailEnd"):
        arrow = f"{arrow}>"
    return f"[Line] {start} {arrow} {end}"


def _has_arrowhead(connector: Element, end: str) -> bool:
    return value(connector, f".//{end}", "type") not in (None, "none")


def _cell_fill(cell: Element) -> str:
    """Return the name of a cell's background colour, such as `red` or `theme accent1`, if it has one."""
    theme_colour = value(cell, "tcPr/solidFill/schemeClr")
    if theme_colour and theme_colour != _BACKGROUND:
        return f"theme {theme_colour}"
    return unusual_colour(value(cell, "tcPr/solidFill/srgbClr"), "white")


def _reading_order(shape: Element) -> tuple[int, int]:
    """Return a key that sorts shapes from top to bottom, and those side by side from left to right."""
    top = int(value(shape, ".//xfrm/off", "y") or 0)
    left = int(value(shape, ".//xfrm/off", "x") or 0)
    return top // _BAND_HEIGHT, left
