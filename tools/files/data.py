"""Tables and cells as data for the model's code."""

from typing import Any

from tools import ToolContext, tool
from tools.files import parse
from tools.reader import is_url


@tool
def tables(context: ToolContext, source: str) -> list:  # type: ignore[type-arg]
    """Each table or sheet in a file or URL as {name, columns, rows, notes}, with numbers and dates typed."""
    return list(_view(context, "tables", source))


@tool
def cells(context: ToolContext, source: str, sheet: str | int | None = None) -> dict:  # type: ignore[type-arg]
    """One sheet by address: {'B2': {row, col, value, formula, format, fill (hex), colour (its name), font,
    borders, comment}}."""
    return dict(_view(context, "cells", source, sheet=sheet))


def _view(context: ToolContext, view: str, source: str, **arguments: Any) -> Any:
    if not is_url(source):
        return parse(context, view, context.path(source), url=None, content_type=None, **arguments)
    from tools.web import download_file

    found = download_file(context, source.strip())
    return parse(context, view, found.path, url=found.url, content_type=found.content_type, **arguments)
