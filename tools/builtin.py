"""The tools that come with the agent. Their signatures and docstrings are all that the model reads of them.

Each imports what it needs when it is first called, so that a library that fails to load costs one tool.
"""

from typing import Literal

from tools import ToolContext, ToolError, tool
from tools.support import calculator, reader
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
    return reader.read(context, source, find, page, part, ask)


@tool
def links(context: ToolContext, source: str) -> dict:  # type: ignore[type-arg]
    """A page's links and pictures as {text: URL}. A long page shows a link only as [text]: follow it with
    read(links(url)['text'])."""
    return reader.links(context, source)


@tool
def tables(context: ToolContext, source: str) -> list:  # type: ignore[type-arg]
    """Each table or sheet in a file or URL (JSON and SQLite too) as {name, columns, rows, notes},
    with numbers and dates typed."""
    return list(reader.data(context, "tables", source))


@tool
def cells(context: ToolContext, source: str, sheet: str | int | None = None) -> dict:  # type: ignore[type-arg]
    """One sheet by address: {'B2': {row, col, value, formula, format, fill (hex), colour (its name), font,
    borders, comment}}."""
    return dict(reader.data(context, "cells", source, sheet=sheet))


@tool
def look(
    context: ToolContext,
    source: str,
    question: str = "",
    page: int | None = None,
    box: list[float] | None = None,
    seconds: float | list[float] | None = None,
    listen_from: float | None = None,
) -> str:
    """See an image (file, URL or your saved plot), a PDF's page, or a video's frames at those seconds;
    or ask about a YouTube URL. box=[left, top, right, bottom], each 0 to 1, zooms in."""
    from tools.support.look import look

    return look(context, source, question, page, box, seconds, listen_from)


@tool
def calculate(expression: str) -> str:
    """Decimal arithmetic to 50 digits: + - * / ^ ( ) sqrt; 5% is 0.05."""
    return calculator.calculate(expression)


@tool
def web_search(
    context: ToolContext, query: str | list[str], where: Literal["web", "wikipedia", "arxiv"] = "web"
) -> str:
    """Titles, URLs and snippets for a query, or for several at once. Then read() the best URLs."""
    from tools.web import search

    return search.search(context, [query] if isinstance(query, str) else query, where)


@tool
def download(context: ToolContext, url: str) -> str:
    """Save a URL's raw bytes (API reply, data set, YouTube video) and return the file's name."""
    from tools.web import pages

    return pages.download_file(context, url).path.name


@tool
def archived(context: ToolContext, source: str, date: str | int | None = None) -> str:
    """A Wikipedia page (title or URL) or any URL (Wayback Machine) as it stood at the end of
    date (YYYY, YYYY-MM or YYYY-MM-DD). Without date, the list of its versions."""
    from tools.web import pages

    return pages.archived(context, source.strip(), None if date is None else str(date))


@tool(when=has_browser)
def browser(
    context: ToolContext,
    action: Literal["open", "click", "type", "scroll", "screenshot"],
    target: str = "",
    text: str = "",
) -> str:
    """A real browser, for pages that read() cannot get. Returns the page. target: a URL to open, or
    an element's [ref] or visible text. End typed text with \\n to press Enter."""
    try:
        from tools.web import browser
    except ImportError as error:
        raise ToolError(f"The browser needs the package playwright ({error}). Use read() instead.") from None
    return browser.act(context, action, target.strip(), text)
