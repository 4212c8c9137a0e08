"""The tools that come with the agent. To write your own, copy one into a new file in this folder.

- The model reads only a tool's signature and its docstring. Both go into every request, so keep them short.
- The annotations are checked when the model calls, and `find=2019` arrives as the string "2019".
- A first parameter named `context` is filled in by the agent, and the model never sees it.
- Raise ToolError to tell the model what went wrong, and what to try instead.
- Import a large library inside the function. If it fails to load, that then costs only one tool.
"""

# A bare `dict` or `list` is shorter in the prompt than one with its item types.
# mypy: disable-error-code="type-arg"

from typing import Literal

from tools import ToolContext, ToolError, tool
from tools.support import calculator, reader
from tools.web.engines import has_search
from tools.web.find_chromium import has_browser

__all__ = [
    "archived",
    "browser",
    "calculate",
    "cells",
    "download",
    "links",
    "look",
    "read",
    "tables",
    "web_search",
]


@tool
def calculate(expression: str) -> str:
    """Decimal arithmetic to 50 digits: + - * / ^ ( ) sqrt; 5% is 0.05."""
    return calculator.calculate(expression)


@tool
def read(
    context: ToolContext,
    source: str | list[str],
    find: str | None = None,
    page: int | None = None,
    part: int | None = None,
    ask: str | None = None,
) -> str:
    """The whole text of a file or URL of any kind (web page, PDF, sheet, slides, ZIP, audio, YouTube),
    or of several at once. find= gives only the passages with or about those words, page= one page.
    ask='a question' has a model search a long one and quote what bears on it."""
    request = reader.ReadRequest(find=find, page=page, part=part, ask=ask)
    if isinstance(source, str):
        return reader.read_one(context, source, request)
    return reader.read_several(context, source, request)


@tool
def links(context: ToolContext, source: str) -> dict:
    """A page's links and pictures as {text: URL}. A long page shows a link only as [text]: follow it with
    read(links(url)['text'])."""
    return reader.links(context, source)


@tool
def tables(context: ToolContext, source: str, header: int | None = None, encoding: str | None = None) -> list:
    """Each table or sheet in a file or URL (JSON and SQLite too) as {name, columns, rows, notes},
    with numbers and dates typed."""
    return reader.tables(context, source, header, encoding)


@tool
def cells(context: ToolContext, source: str, sheet: str | int | None = None) -> dict:
    """One sheet by address: {'B2': {row, col, value, formula, format, fill (hex), colour (its name), font,
    borders, comment}}."""
    return reader.cells(context, source, sheet)


@tool
def look(
    context: ToolContext,
    source: str,
    question: str = "",
    page: int | None = None,
    box: list[float] | None = None,
    seconds: float | list[float] | str | None = None,
    listen_from: float | None = None,
    grid: int | list | None = None,
) -> str:
    """See an image, PDF page or video (file or URL, YouTube too). box=[left, top, right, bottom], 0 to 1,
    zooms in. grid=[rows, columns] enlarges each cell."""
    from tools.media.media_file import LookRequest
    from tools.support.look import look_at

    request = LookRequest(
        question=question, page=page, box=box, grid=grid, seconds=seconds, listen_from=listen_from
    )
    return look_at(context, source, request)


@tool(when=has_search)  # offered only where a search service is set up
def web_search(
    context: ToolContext,
    query: str | list[str],
    where: Literal["web", "wikipedia", "arxiv"] = "web",
) -> str:
    """Results to print; their .hits is [{title, url, snippet}]. Then read() the best URLs."""
    from tools.web.search import search

    if isinstance(query, str):
        return search(context, [query], where)
    return search(context, query, where)


@tool
def download(context: ToolContext, url: str) -> str:
    """Save a URL's raw bytes (API reply, data set, YouTube video) and return the file's name."""
    from tools.web.pages import download_file

    downloaded = download_file(context, url)
    return downloaded.path.name


@tool
def archived(context: ToolContext, source: str, date: str | int | None = None) -> str:
    """A Wikipedia page (title or URL) or any URL (Wayback Machine) as it stood at the end of
    date (YYYY, YYYY-MM or YYYY-MM-DD). Without date, the list of its versions."""
    from tools.web import past_versions

    if date is None or date == "":
        return past_versions.list_versions(context, source)
    return past_versions.version_at(context, source, str(date))


@tool(when=has_browser)  # offered only where Chromium is installed
def browser(
    context: ToolContext,
    action: Literal["open", "click", "type", "scroll", "screenshot"],
    target: str = "",
    text: str = "",
) -> str:
    """A real browser, for pages that read() cannot get. Returns the page. target: a URL to open, or
    an element's [ref] or visible text. End typed text with \\n to press Enter."""
    try:
        from tools.web.browser import act
    except ImportError as error:
        raise ToolError(f"The browser needs the package playwright ({error}). Use read() instead.") from None
    return act(context, action, target.strip(), text)
