"""Read EPUB books, whose chapters are web pages in a ZIP archive."""

import posixpath
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

from tools.files.blocks import Block
from tools.files.html import html_file
from tools.files.input_file import InputFile
from tools.files.package import Element, Package
from tools.files.text import decode
from tools.support.context import ToolError

_CONTAINER = "META-INF/container.xml"  # it names the part that describes the book
_ENCRYPTION = "META-INF/encryption.xml"
_FACTS = "metadata//*[self::title or self::creator or self::publisher or self::date]"


def read(source: InputFile) -> Iterator[Block]:
    """Unpack the book, and yield its title and authors, then its chapters in reading order."""
    package = Package(source)
    main = package.xml(_CONTAINER).xpath(".//rootfile/@full-path")[0]
    book = package.xml(main)
    for fact in book.xpath(_FACTS):
        if fact.text:
            yield f"[{fact.tag}: {fact.text}]"

    parts_by_id = {}
    for item in book.iterfind("manifest/item"):
        parts_by_id[item.get("id")] = _linked_part(main, item.get("href", ""))
    saved = _unpack(package, list(parts_by_id.values()))
    style_sheets = _style_sheets(package, list(saved))
    encrypted = _encrypted_parts(package)

    for part in _chapters(book, parts_by_id):
        if part in encrypted:
            raise ToolError("The book is copy-protected (DRM), so its text cannot be read.")
        if part not in saved:
            yield f"[{part} is missing from the file.]"
            continue
        chapter = replace(source, path=saved[part], url=None, content_type=None)
        yield f"[{chapter.name}]"
        yield from _read_chapter(chapter, part, style_sheets)


def _unpack(package: Package, parts: list[str]) -> dict[str, Path]:
    """Save those of the parts that the file has, and return where each is."""
    package.source.budget.spend(0, members=len(parts))
    saved = {}
    for part in parts:
        if part in package and part not in saved:
            saved[part] = package.source.save(part, [package.content(part)])
    return saved


def _style_sheets(package: Package, parts: list[str]) -> dict[str, str]:
    """Return the text of each part that is CSS."""
    style_sheets = {}
    for part in parts:
        if part.lower().endswith(".css"):
            text, _ = decode(package.content(part))
            style_sheets[part] = text
    return style_sheets


def _encrypted_parts(package: Package) -> set[str]:
    if _ENCRYPTION not in package:
        return set()
    return {unquote(address) for address in package.xml(_ENCRYPTION).xpath(".//@URI")}


def _chapters(book: Element, parts_by_id: dict[str, str]) -> list[str]:
    """Return the parts to read, in order and each once. An id that the book does not list stands as it is."""
    parts = [parts_by_id.get(part_id, part_id) for part_id in book.xpath("spine/itemref/@idref")]
    return list(dict.fromkeys(parts))


def _read_chapter(chapter: InputFile, part: str, style_sheets: dict[str, str]) -> Iterator[Block]:
    def style_sheet_at(address: str) -> str:
        return style_sheets.get(_linked_part(part, address), "")

    return html_file.read(chapter, style_sheet_at)


def _linked_part(part: str, address: str) -> str:
    """Return the part that an address in another part leads to, as `css/a.css` for `../css/a.css`."""
    folder = posixpath.dirname(part)
    return posixpath.normpath(posixpath.join(folder, unquote(address)))
