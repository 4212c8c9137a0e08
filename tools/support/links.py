"""The links of a text, by name. A long web page shows a link as `[name]`, and keeps its address in a file."""

import re
from collections import Counter
from collections.abc import Callable

NOTE = "[Links are shown as [text], a repeated one as [text @2]. links() gives their URLs, from "
LINK = re.compile(r"!?\[((?:[^\[\]]|\[[^\[\]]*+\])*+)\]\(((?:[^()\s]|\([^()\s]*+\))*+)\)")
_LINKS_FILE = re.compile(rf"^{re.escape(NOTE)}(.+)\]$", re.MULTILINE)
MENUS_FILE = re.compile(r"^\[Menus.{,30}: read\('(.+)'\)\]$", re.MULTILINE)


class Links:
    """URLs by name. A text that is used again for another URL gets a number, as in `PDF @2`."""

    def __init__(self) -> None:
        self.urls: dict[str, str] = {}
        self._names: dict[tuple[str, str], str] = {}
        self._uses = Counter[str]()

    def add(self, text: str, url: str) -> str:
        """Add a link, unless it is known, and return its name."""
        if (text, url) not in self._names:
            name = text
            while name in self.urls:
                self._uses[text] += 1
                name = f"{text} @{self._uses[text] + 1}"
            self.urls[name], self._names[text, url] = url, name
        return self._names[text, url]

    def text(self) -> str:
        return "".join(f"[{name}]({url})\n" for name, url in self.urls.items())


def links_in(text: str, read: Callable[[str], str]) -> dict[str, str]:
    """Return the URL of each link in a text, and in the files of links and menus that the text names."""
    links = Links()
    for file in _LINKS_FILE.findall(text):
        for line in read(file).splitlines():
            name, found, url = line[1:-1].rpartition("](")
            if found:
                links.add(name, url)
    for markdown in (text, *map(read, MENUS_FILE.findall(text))):
        for label, url in LINK.findall(markdown):
            links.add(LINK.sub(r"\1", label) or "picture", url)
            for inner, picture in LINK.findall(label):
                links.add(inner or "picture", picture)
    return links.urls
