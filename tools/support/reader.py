"""The code behind the read, links, tables and cells tools, for files and URLs alike."""

import contextlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from tools import ToolContext, ToolError
from tools.files.reading import file_text, parse
from tools.support import paging, passages, phrases
from tools.support.links import MENUS_FILE, links_in
from tools.web import is_url

__all__ = ["data", "is_url", "links", "page_size", "read", "save_text", "whole_text"]

_THREADS = 8
_FRAME_CHARS = 700  # kept free on a page for its heading, its table header and its footer


def read(
    context: ToolContext,
    source: str | list[str],
    find: str | None,
    page: int | None,
    part: int | None,
    ask: str | None = None,
) -> str:
    """Return the text of each source: all of it, the matches of `find`, a page, or passages on `ask`."""
    sources = [source] if isinstance(source, str) else source

    def view(name: str) -> str:
        text = whole_text(context, name)
        size = page_size(context.page_chars() // len(sources))
        if ask and find is None and page is None:
            requests = max(passages.MAX_REQUESTS // len(sources), 1)
            return passages.ask(context, text, ask, name, part or 1, size, requests)
        if find is None and page is None and part is None:
            return text
        number = next(n for n in (part, page, 1) if n is not None)
        if find is not None:
            for menus in MENUS_FILE.findall(text)[:1]:
                with contextlib.suppress(ToolError):  # the model's code may have deleted the file
                    aside = whole_text(context, menus)
                    if any(phrases.matches(aside, find)) and not any(phrases.matches(text, find)):
                        return f"[Only in {menus}]\n{paging.find(aside, find, number, size, menus)}"
            return paging.find(text, find, number, size, name)
        return (paging.page if part is None else paging.part)(text, number, size, name)

    def section(name: str) -> str:
        try:
            return f"# {name}\n{view(name)}"
        except ToolError as error:
            return f"# {name}\nNot read: {error}"

    if isinstance(source, str):
        return view(source)
    with ThreadPoolExecutor(_THREADS) as pool:
        return "\n\n".join(pool.map(section, sources))


def links(context: ToolContext, source: str) -> dict[str, str]:
    """Return the URL of each link in a file or a page, by the link's text."""
    return links_in(whole_text(context, source), lambda name: whole_text(context, name))


def page_size(room: int) -> int:
    """Return the size of a page that can be printed whole in an observation of `room` characters."""
    return max(room - _FRAME_CHARS, room // 2, 200)


def whole_text(context: ToolContext, source: str) -> str:
    """Return all the text of a file or URL. It is parsed once per question, unless the file changes."""
    if is_url(source):
        from tools.web.pages import url_text

        return url_text(context, source.strip())
    path = context.path(source)
    return context.once(_cache_key(path), lambda: file_text(context, path))


def save_text(context: ToolContext, name: str, text: str) -> str:
    """Save text in a file that reads back unchanged, even if it looks like HTML. Return its name."""
    path = context.save(name, [text.encode()])
    context.once(_cache_key(path), lambda: text)
    return path.name


def _cache_key(path: Path) -> tuple[object, ...]:
    facts = path.stat()
    return "read", path, facts.st_mtime_ns, facts.st_size


def data(context: ToolContext, view: str, source: str, **arguments: Any) -> Any:
    """Return the "tables" or "cells" view of a file or URL."""
    if not is_url(source):
        return parse(context, view, context.path(source), url=None, content_type=None, **arguments)
    from tools.web.pages import download_file, url_tables

    if view == "tables":
        return url_tables(context, source.strip())
    found = download_file(context, source)
    return parse(context, view, found.path, url=found.url, content_type=found.content_type, **arguments)
