"""Read PowerPoint decks."""

from collections.abc import Iterator
from typing import IO

from tools.files.colours import unusual_colour
from tools.files.documents import drawing
from tools.files.package import Element, Package, value
from tools.files.source import Block, Source
from tools.files.table import Cell, Table, blocks_text


def read(source: Source, converted: IO[bytes] | None = None) -> Iterator[Block]:
    package = Package(source, converted)
    main = package.main_part()
    for number, entry in enumerate(package.xml(main).iterfind("sldIdLst/sldId"), 1):
        if not (part := package.target(main, entry.get("r_id"))):
            yield f"## Slide {number} (missing from the file)"
            continue
        slide = package.xml(part)
        _unmark_white(slide)
        title = ""
        for shape in slide.xpath(".//sp[nvSpPr/nvPr/ph[@type='title' or @type='ctrTitle']]")[:1]:
            title = " ".join(drawing.shape_text(package, part, shape).split())
            shape.getparent().remove(shape)
        hidden = " (hidden)" if slide.get("show") in ("0", "false") else ""
        heading = f"Slide {number}{hidden}: {title}" if title else f"Slide {number}{hidden}"
        yield f"## {heading}"
        for tree in slide.iter("spTree"):
            names = {s.get("id"): " ".join(s.xpath("../../txBody//t/text()")) for s in tree.iter("cNvPr")}
            for block in _shapes(package, part, tree, names):
                if isinstance(block, Table):
                    block.place = heading
                yield block
        for notes in package.linked(part, "notesSlide"):
            shapes = package.xml(notes).xpath(".//sp[not(nvSpPr/nvPr/ph[@type!='body'])]")
            if text := blocks_text(drawing.shape_text(package, notes, shape) for shape in shapes):
                yield f"[Speaker notes] {text}"
        for comments in package.linked(part, "comments"):
            for comment in package.xml(comments).iter("cm"):
                yield f"[Comment] {' '.join(comment.xpath('text/text() | .//t/text()'))}"


def _unmark_white(slide: Element) -> None:
    """Where most of a slide's text is white, as on a dark background, treat white as no colour."""
    runs = slide.xpath(".//r[translate(rPr/solidFill/srgbClr/@val, 'f', 'F') = 'FFFFFF']")
    if sum(len(run.findtext("t", "")) for run in runs) > len("".join(slide.xpath(".//t/text()"))) / 2:
        for fill in (run.find("rPr/solidFill") for run in runs):
            fill.clear()


def _shapes(package: Package, part: str, group: Element, names: dict[str, str]) -> Iterator[Block]:
    for shape in sorted(group, key=_position):
        if shape.tag in ("grpSp", "AlternateContent", "Choice"):
            yield from _shapes(package, part, shape, names)
        elif (table := shape.find(".//tbl")) is not None:
            yield _table(package, part, table)
        elif shape.tag == "cxnSp":
            ends = [names.get(value(shape, f".//{end}", "id") or "") for end in ("stCxn", "endCxn")]
            if all(ends):
                yield f"[Line] {ends[0]} {_arrow(shape)} {ends[1]}"
        elif value(shape, ".//ph", "type") != "sldNum":
            yield drawing.shape_text(package, part, shape)
            yield from drawing.graphics(package, part, shape)


def _table(package: Package, part: str, table: Element) -> Table:
    def cell(element: Element) -> Cell:
        across, down = int(element.get("gridSpan", 1)), int(element.get("rowSpan", 1))
        fill = unusual_colour(value(element, "tcPr/solidFill/srgbClr"), "white")
        if (theme := value(element, "tcPr/solidFill/schemeClr") or "bg1") != "bg1":
            fill = f"theme {theme}"
        return Cell(drawing.shape_text(package, part, element), across, down, fill)

    rows = (row.xpath("tc[not(@hMerge='1' or @vMerge='1')]") for row in table.iter("tr"))
    return Table.from_cells([[*map(cell, row)] for row in rows])


def _arrow(line: Element) -> str:
    head = "" if value(line, ".//headEnd", "type") in (None, "none") else "<"
    tail = "" if value(line, ".//tailEnd", "type") in (None, "none") else ">"
    return f"{head}--{tail}"


def _position(shape: Element) -> tuple[int, int]:
    """Return a key that sorts shapes top to bottom, in bands of about 5 mm, then left to right."""
    top, left = (int(value(shape, ".//xfrm/off", axis) or 0) for axis in "yx")
    return top // 200_000, left
