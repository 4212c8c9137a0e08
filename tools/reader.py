"""The one reader, for files and URLs alike."""

import re
from concurrent.futures import ThreadPoolExecutor

from tools import ToolContext, ToolError, paging, tool

_AT_ONCE = 8
_FRAME_CHARS = 700  # kept free on a page for its heading, its table header and its footer


@tool
def read(
    context: ToolContext,
    source: str | list[str],
    find: str | None = None,
    page: int | None = None,
    part: int | None = None,
) -> str:
    """The whole text of a file or URL of any kind (web page, PDF, sheet, slides, ZIP, audio, YouTube),
    or of several at once. find= gives only the passages with or about those words, page= one page."""
    sources = [source] if isinstance(source, str) else source

    def view(name: str) -> str:
        text = _whole_text(context, name)
        if find is None and page is None and part is None:
            return text
        size = page_size(context.page_chars() // len(sources))
        number = next(n for n in (part, page, 1) if n is not None)
        if find is not None:
            return paging.find(text, find, number, size, name)
        return (paging.page if part is None else paging.part)(text, number, size, name)

    def section(name: str) -> str:
        try:
            return f"# {name}\n{view(name)}"
        except ToolError as error:
            return f"# {name}\nNot read: {error}"

    if isinstance(source, str):
        return view(source)
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        return "\n\n".join(pool.map(section, sources))


def page_size(room: int) -> int:
    """The size of a page that can be printed whole in an observation of `room` characters."""
    return max(room - _FRAME_CHARS, room // 2, 200)


def is_url(source: str) -> bool:
    return bool(re.match(r"[a-z][a-z0-9+.-]+://", source.strip(), re.IGNORECASE))


def _whole_text(context: ToolContext, source: str) -> str:
    if is_url(source):
        from tools.web import url_text

        return context.once(("read", source), lambda: url_text(context, source.strip()))
    from tools.files import file_text

    path = context.path(source)
    version = path.stat()
    return context.once(
        ("read", path, version.st_mtime_ns, version.st_size), lambda: file_text(context, path)
    )
