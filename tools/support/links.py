"""The links of a text, by name. A long web page shows a link as `[name]`, and keeps its address in a file."""

import re
from collections import Counter
from collections.abc import Callable

NOTE = "[Links are shown as [text], a repeated one as [text @2]. links() gives their URLs, from "
"""The start of a page's line that names its file of links."""
LINK = re.compile(
    r"""
    !?                                           # a picture's sign
    \[ ( (?: [^\[\]] | \[[^\[\]]*+\] )*+ ) \]    # the label, which may hold [brackets]
    \( ( (?: [^()\s] | \([^()\s]*+\) )*+ ) \)    # the URL, which may hold (brackets)
    """,
    re.VERBOSE,
)
MENUS_FILE = re.compile(r"^\[Menus.{,30}: read\('(.+)'\)\]$", re.MULTILINE)
"""A page's line that names the file to which its menus were moved."""
_LINKS_FILE = re.compile(rf"^{re.escape(NOTE)}(.+)\]$", re.MULTILINE)


class Links:
    """URLs by name. A text that is used again for another URL gets a number, as in `PDF @2`."""

    def __init__(self) -> None:
        self.urls: dict[str, str] = {}
        self._names_by_link: dict[tuple[str, str], str] = {}
        self._repeats: Counter[str] = Counter()

    def add(self, text: str, url: str) -> str:
        """Add a link, unless it is known, and return its name."""
        if (text, url) in self._names_by_link:
            return self._names_by_link[text, url]
        name = text
        while name in self.urls:
            self._repeats[text] += 1
            name = f"{text} @{self._repeats[text] + 1}"
        self.urls[name] = url
        self._names_by_link[text, url] = name
        return name

    def text(self) -> str:
        """Return the content of a file of links: one Markdown link on each line."""
        return "".join(f"[{name}]({url})\n" for name, url in self.urls.items())


def links_in(text: str, read: Callable[[str], str]) -> dict[str, str]:
    """Return the URL of each link in a text, and in the files of links and menus that the text names."""
    links = Links()
    for file_name in _LINKS_FILE.findall(text):
        _add_from_links_file(links, read(file_name))
    _add_from_markdown(links, text)
    for file_name in MENUS_FILE.findall(text):
        _add_from_markdown(links, read(file_name))
    return links.urls


def _add_from_links_file(links: Links, content: str) -> None:
    for line in content.splitlines():
        name, separator, url = line[1:-1].rpartition("](")  # a line is [name](url)
        if separator:
            links.add(name, url)


def _add_from_markdown(links: Links, markdown: str) -> None:
    for label, url in LINK.findall(markdown):
        # A label may itself hold a picture: [![a ship](ship.png)](ship.html)
        label_text = LINK.sub(r"\1", label)
        links.add(label_text or "picture", url)
        for picture_text, picture_url in LINK.findall(label):
            links.add(picture_text or "picture", picture_url)
