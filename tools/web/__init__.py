"""The web: search, pages, downloads, archives, YouTube and a browser. The tools are in `toolset`."""

from dataclasses import dataclass
from pathlib import Path

from tools import ToolContext

__all__ = ["Download", "download_file", "url_text"]


@dataclass(frozen=True)
class Download:
    """A fetched file in the workspace, and the address that it came from after any redirects."""

    path: Path
    url: str
    content_type: str


def url_text(context: ToolContext, url: str) -> str:
    """The whole text at an address, after one line that marks it as data."""
    from tools.web import _pages

    return _pages.text(context, url)


def download_file(context: ToolContext, url: str) -> Download:
    """The file at an address, fetched once for each question. A YouTube address gives its video."""
    from tools.web import _pages

    return _pages.file(context, url)
