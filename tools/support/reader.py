"""The code behind the read, links, tables and cells tools, for files and URLs alike."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tools import ToolContext, ToolError, files
from tools.media.vision import show_again
from tools.support import paging, passages, phrase_search
from tools.support.links import MENUS_FILE, links_in
from tools.web import is_url

_FRAME_CHARS = 700  # kept free on a page for its heading, its table header and its footer
_SMALLEST_PAGE_CHARS = 200


@dataclass(frozen=True)
class ReadRequest:
    """The arguments of the `read` tool that choose a piece of the text. With none, it is the whole text."""

    find: str | None
    page: int | None
    part: int | None
    ask: str | None

    @property
    def page_of_matches(self) -> int:
        """Which page of `find`'s matches is wanted. The model may say so with `part` or with `page`."""
        if self.part is not None:
            return self.part
        if self.page is not None:
            return self.page
        return 1


def read_one(context: ToolContext, source: str, request: ReadRequest, source_count: int = 1) -> str:
    """Return a source's text, or the piece of it that is asked for.

    Where `source_count` sources are read in one call, they share the observation and the model's requests.
    """
    return show_again(context, _piece(context, source, request, source_count))


def _piece(context: ToolContext, source: str, request: ReadRequest, source_count: int) -> str:
    text = whole_text(context, source)
    size = page_size(context.page_chars() // source_count)
    if request.find is not None:
        return _find(context, text, request.find, request.page_of_matches, size, source)
    if request.ask and request.page is None:
        batch = request.part or 1
        model_requests = max(passages.MAX_REQUESTS // source_count, 1)
        return passages.ask(context, text, request.ask, source, batch, size, model_requests)
    if request.part is not None:
        return paging.part(text, request.part, size, source)
    if request.page is not None:
        return paging.page(text, request.page, size, source)
    return text


def read_several(context: ToolContext, sources: list[str], request: ReadRequest) -> str:
    """Read the sources in parallel, and return each under its name. One that fails spoils no other."""

    def section(source: str) -> str:
        try:
            text = read_one(context, source, request, len(sources))
        except ToolError as error:
            text = f"Not read: {error}"
        return f"# {source}\n{text}"

    return "\n\n".join(context.map(section, sources))


def _find(context: ToolContext, text: str, phrase: str, number: int, size: int, source: str) -> str:
    """Return a page of a phrase's matches. A web page's menus are searched if its own text has none."""
    menus_note = MENUS_FILE.search(text)
    if menus_note:
        menus_file = menus_note[1]
        try:
            menus = whole_text(context, menus_file)
            if any(phrase_search.matches(menus, phrase)) and not any(phrase_search.matches(text, phrase)):
                return f"[Only in {menus_file}]\n{paging.find(menus, phrase, number, size, menus_file)}"
        except ToolError:
            pass  # the model's code may have deleted the file
    return paging.find(text, phrase, number, size, source)


def links(context: ToolContext, source: str) -> dict[str, str]:
    """Return the URL of each link in a file or a page, by the link's text."""
    text = whole_text(context, source)
    return links_in(text, read=lambda file_name: whole_text(context, file_name))


def tables(
    context: ToolContext, source: str, header: int | None = None, encoding: str | None = None
) -> list[dict[str, Any]]:
    """Return each table in a file or at a URL."""
    options = files.TableOptions(header, encoding)
    if is_url(source):
        from tools.web.pages import url_tables

        return url_tables(context, source.strip(), options)
    return files.read(context, context.path(source)).tables(options)


def cells(context: ToolContext, source: str, sheet: str | int | None) -> dict[str, Any]:
    """Return the cells of one sheet in a file or at a URL, by address."""
    if is_url(source):
        from tools.web.pages import download_file

        download = download_file(context, source)
        document = files.read(context, download.path, download.url, download.content_type)
    else:
        document = files.read(context, context.path(source))
    return document.cells(sheet)


def page_size(observation_chars: int) -> int:
    """Return the size of a page that can be printed whole in an observation of that many characters."""
    return max(observation_chars - _FRAME_CHARS, observation_chars // 2, _SMALLEST_PAGE_CHARS)


def whole_text(context: ToolContext, source: str) -> str:
    """Return all the text of a file or URL. It is parsed once per question, unless the file changes."""
    if is_url(source):
        from tools.web.pages import url_text

        return url_text(context, source.strip())
    path = context.path(source)
    return context.once(_cache_key(path), lambda: files.read(context, path).text())


def save_text(context: ToolContext, name: str, text: str) -> str:
    """Save text in a file that reads back unchanged, even if it looks like HTML. Return its name."""
    path = context.save(name, [text.encode()])
    context.once(_cache_key(path), lambda: text)
    return path.name


def _cache_key(path: Path) -> tuple[object, ...]:
    status = path.stat()
    return "read", path, status.st_mtime_ns, status.st_size
