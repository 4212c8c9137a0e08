"""Read EPUB books, whose chapters are web pages in a ZIP archive."""

import posixpath
from collections.abc import Iterator
from dataclasses import replace
from urllib.parse import unquote

from tools.files.html import html_file
from tools.files.package import Package
from tools.files.source import Block, Source
from tools.files.text import decode
from tools.support.context import ToolError


def read(source: Source) -> Iterator[Block]:
    """Unpack the book, and yield its title and authors, then its chapters in reading order."""
    package = Package(source)
    book = package.xml(main := package.xml("META-INF/container.xml").xpath(".//rootfile/@full-path")[0])
    for item in book.xpath("metadata//*[self::title or self::creator or self::publisher or self::date]"):
        yield f"[{item.tag}: {item.text}]" if item.text else ""
    parts = {item.get("id"): _beside(main, item.get("href", "")) for item in book.iterfind("manifest/item")}
    source.budget.spend(0, len(parts))
    saved = {one: source.save(one, [package.content(one)]) for one in {*parts.values()} if one in package}
    sheets = {one: decode(package.content(one))[0] for one in saved if one.lower().endswith(".css")}
    locks = "META-INF/encryption.xml"
    locked = {*map(unquote, package.xml(locks).xpath(".//@URI"))} if locks in package else ()
    for part in dict.fromkeys(parts.get(name, name) for name in book.xpath("spine/itemref/@idref")):
        if part in locked:
            raise ToolError("The book is copy-protected (DRM), so its text cannot be read.")
        if part not in saved:
            yield f"[{part} is missing from the file.]"
            continue
        yield f"[{saved[part].as_posix()}]"
        chapter = replace(source, path=saved[part], url=None, content_type=None)
        yield from html_file.read(chapter, lambda href: sheets.get(_beside(part, href), ""))  # noqa: B023


def _beside(part: str, href: str) -> str:
    return posixpath.normpath(posixpath.join(part, "..", unquote(href)))
