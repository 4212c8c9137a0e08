"""Read what an Excel worksheet has beside its cells: links, comments and drawings."""

from collections.abc import Iterator

from tools.files.blocks import Block, blocks_text
from tools.files.documents import drawing
from tools.files.grid.addresses import Position, address, position
from tools.files.package import Element, Package
from tools.files.sheets.formats import UNFORMATTED
from tools.files.sheets.xlsx_strings import read_string
from tools.files.sheets.xlsx_styles import Styles


def link_note(package: Package, sheet_part: str, hyperlink: Element) -> str:
    """Return a line such as `Link on A1: https://example.org`."""
    link = package.links(sheet_part).get(hyperlink.get("r_id"))
    target = link.target if link else hyperlink.get("location")
    return f"Link on {hyperlink.get('ref')}: {target}"


def read_comments(package: Package, sheet_part: str, styles: Styles) -> dict[Position, str]:
    """Return a worksheet's comments. A thread of replies replaces the copy that is kept for old programs."""
    comments = {}
    for part in package.linked(sheet_part, "comments"):
        for comment in package.xml(part).iter("comment"):
            at = position(comment.get("ref"))
            text, _ = UNFORMATTED.shown(read_string(comment, styles))
            comments[at] = " ".join(text.split())
    threads: dict[Position, list[str]] = {}
    for part in package.linked(sheet_part, "threadedComment"):
        for comment in package.xml(part).iter("threadedComment"):
            at = position(comment.get("ref"))
            threads.setdefault(at, []).append(comment.findtext("text") or "")
    for at, replies in threads.items():
        comments[at] = " / ".join(replies)
    return comments


def drawing_notes(package: Package, sheet_part: str) -> Iterator[str]:
    """Yield each text box, chart and picture of a worksheet, after the address of the cell that it is at."""
    for part in package.linked(sheet_part, "drawing"):
        for anchor in package.xml(part):
            row = int(anchor.findtext(".//from/row") or 0) + 1
            column = int(anchor.findtext(".//from/col") or 0) + 1
            blocks: list[Block] = []
            for body in anchor.iter("txBody"):
                if text := drawing.shape_text(package, part, body):
                    blocks.append(f"[Text box] {text}")
            blocks += drawing.graphics(package, part, anchor)
            if blocks:
                yield f"At {address((row, column))}: {blocks_text(blocks)}"
