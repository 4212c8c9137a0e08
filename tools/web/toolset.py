"""What the model sees of the web. Pages themselves are read with `tools.reader.read`."""

from typing import Literal

from tools import ToolContext, tool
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
