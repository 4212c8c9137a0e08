"""The embedded model's web_search, which also reads the best pages and returns only a few passages.

A small model does not follow a result to its page, and on a CPU it has no time to read one.
"""

from smolagents import Tool

from agent.stages.small_passages import Page, best_passages, keywords
from tools import ToolContext, ToolError, builtin
from tools.support import reader
from tools.support.function_tool import FunctionTool

PASSAGES_CHARS = 900
"""For all the passages of one search."""
_PAGES_READ = 3
_MOST_PAGE_CHARS = 300_000
_MOST_QUERY_WORDS = 32  # search engines ignore the rest, or refuse the query


def as_query(question: str) -> str:
    """Return what to type into a search engine for a question."""
    return " ".join(keywords(question)[:_MOST_QUERY_WORDS])


def with_reading_search(tools: list[Tool]) -> list[Tool]:
    """Return the tools, with `web_search` below in place of the built-in one."""
    replaced = []
    for tool in tools:
        if isinstance(tool, FunctionTool) and tool.function is builtin.web_search:
            replaced.append(FunctionTool(web_search))
        else:
            replaced.append(tool)
    return replaced


def web_search(context: ToolContext, query: str) -> str:
    """The passages of the best pages that bear on a query."""
    from tools.web.search import search

    hits = search(context, [query], "web").hits[:_PAGES_READ]
    pages = context.map(lambda hit: _read(context, hit), hits)
    asked = query
    if query == as_query(context.question):
        asked = context.question
    return best_passages(pages, asked, PASSAGES_CHARS) or "No results. Try other words."


def _read(context: ToolContext, hit: dict[str, str]) -> Page:
    """Return a result's page, or only its snippet if it cannot be read."""
    try:
        text = reader.whole_text(context, hit["url"])
    except ToolError:
        text = hit["snippet"]
    return Page(hit["title"], text[:_MOST_PAGE_CHARS])
