"""What the model sees of the web. Pages themselves are read with `tools.reader.read`."""

from typing import Literal

from tools import ToolContext, ToolError, tool
from tools.web import download_file


@tool
def web_search(
    context: ToolContext, query: str | list[str], where: Literal["web", "wikipedia", "arxiv"] = "web"
) -> str:
    """Titles, URLs and snippets for a query, or for several at once. Then read() the best URLs."""
    from tools.web import _search

    return _search.search(context, [query] if isinstance(query, str) else query, where)


@tool
def download(context: ToolContext, url: str) -> str:
    """Save a URL's raw bytes (API reply, data set, YouTube video) and return the file's name."""
    return download_file(context, url).path.name


@tool
def archived(context: ToolContext, source: str, date: str | int | None = None) -> str:
    """A Wikipedia page (title or URL) or any URL (Wayback Machine) as it stood at the end of
    date (YYYY, YYYY-MM or YYYY-MM-DD). Without date, the list of its versions."""
    from tools.web import _pages

    return _pages.archived(context, source.strip(), None if date is None else str(date))


@tool(when=lambda settings: settings.browser_enabled)
def browser(
    context: ToolContext,
    action: Literal["open", "click", "type", "scroll", "screenshot"],
    target: str = "",
    text: str = "",
) -> str:
    """A real browser, for pages that read() cannot get. Returns the page. target: a URL to open, or
    an element's [ref] or visible text. End typed text with \\n to press Enter."""
    try:
        from tools.web import _browser
    except ImportError as error:
        raise ToolError(f"The browser needs the package playwright ({error}). Use read() instead.") from None
    return _browser.act(context, action, target.strip(), text)
