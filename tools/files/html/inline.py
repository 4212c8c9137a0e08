"""Write the elements that stand within a line, such as emphasis, links and pictures, as Markdown."""

import re

from tools.files.html.clutter import is_pager
from tools.files.html.elements import BLOCK_TAGS, HEADING_TAGS, collapse_spaces, is_smaller_than, join_url
from tools.files.html.spacing import BLOCK_EDGE, KEPT_SPACE, LINE_BREAK, keep_spaces
from tools.files.html.style import Appearance, appearance_of
from tools.files.input_file import InputFile
from tools.files.marks import CODE, LOWERED, RAISED, Mark, Marks, described_as, marked
from tools.files.package import Element
from tools.support.links import Links

_SPACED_TAGS = BLOCK_TAGS | {"option", "button"}  # their text must not run into the words beside them
_IN_BRACKETS = Mark("(", ")")
_SMALLEST_PICTURE_PIXELS = 33  # anything smaller is an icon
_SHORT_URL_CHARS = 120
_PICTURE_IN_ADDRESS = re.compile(r"data:image/(\w+);base64,(.{200,})", re.DOTALL)  # a shorter one is a spacer
_EMPHASISED = re.compile(r"(\*++)([^*]++)\1")


class InlineWriter:
    """Writes inline elements. With `links`, a link is written as `[text]`, and its URL is added there."""

    def __init__(self, source: InputFile, base_url: str, links: Links | None) -> None:
        self._source = source
        self._base_url = base_url
        self._links = links

    def text(self, element: Element, inherited: Marks, in_link: bool = False) -> str:
        """Return an element as text for `finish_text`. The `inherited` marks are written further out."""
        match element.tag:
            case "br":
                return LINE_BREAK
            case "img":
                return self._image(element)
            case "iframe" | "frame" | "embed" | "source" | "video" | "audio" if element.get("src"):
                player = self._link(element, element.tag, self._url(element.get("src")))
                return f" {player} "
            case "iframe" | "frame" | "embed" | "source" | "rp":
                return ""
            case "input":
                return _input_text(element)
        return self._styled_text(element, inherited, in_link)

    def _styled_text(self, element: Element, inherited: Marks, in_link: bool) -> str:
        """Return what an ordinary element holds, with its link, its marks and the space around it."""
        tag = element.tag
        appearance = appearance_of(element)
        in_link = in_link or tag == "a"
        if appearance.keeps_spaces and tag != "code":
            keep_spaces(element)

        text: str = element.text or ""
        for child in element:
            text += self.text(child, appearance.marks + inherited, in_link)
            text += child.tail or ""
        if tag == "a":
            text = self._anchor(element, text)
        if appearance.marks or appearance.description:
            text = marked(text, *_new_marks(appearance, inherited, in_link))
        if tag == "rt":  # how the word before it is pronounced
            text = marked(text, _IN_BRACKETS)
        text = KEPT_SPACE * appearance.indent + text

        if appearance.own_line and not in_link:
            return f"{BLOCK_EDGE}{text}{BLOCK_EDGE}"
        if appearance.own_line or tag in _SPACED_TAGS:
            return f" {text} "
        return text

    def _anchor(self, anchor: Element, text: str) -> str:
        """Return an `<a>` with that text as a link, or as only text if the link would add nothing."""
        url = self._url(anchor.get("href"))
        if not url:
            return text
        if not text.strip():
            text = anchor.get("aria-label") or anchor.get("title") or ""
        words = text.strip()
        if not words or words == url:
            return text

        link = self._link(anchor, collapse_spaces(text), url)
        if text[0].isspace():
            link = f" {link}"
        trailing_space = text.removeprefix(text.rstrip())
        return link + trailing_space

    def _image(self, image: Element) -> str:
        label = collapse_spaces(image.get("alt") or image.get("title") or "")
        if is_smaller_than(image, _SMALLEST_PICTURE_PIXELS):
            return f" {label} " if label else ""
        address = image.get("data-src") or image.get("src") or ""
        if embedded := _PICTURE_IN_ADDRESS.fullmatch(address):
            suffix, encoded = embedded.groups()
            return self._source.save_base64_picture(encoded, suffix, label)
        if url := self._url(address):
            return self._link(image, label, url, prefix="!")
        return label

    def _link(self, element: Element, label: str, url: str, prefix: str = "") -> str:
        """Return `[label](url)`, or `[name]` if the URL goes to `links`. A picture has the `prefix` `!`."""
        if self._links is None or _keeps_its_url(element, url):
            return f"{prefix}[{label}]({url})"
        stars = ""
        if emphasised := _EMPHASISED.fullmatch(label):  # the marks are no part of its name
            stars, label = emphasised.groups()
        name = self._links.add(label or "picture", url)
        return f"{stars}{prefix}[{name}]{stars}"

    def _url(self, address: str | None) -> str:
        """Return a link's absolute URL, or an empty string if it is a script or stays on this page."""
        address = (address or "").strip()
        if not address or address.lower().startswith(("#", "javascript:", "data:")):
            return ""
        url = join_url(self._base_url, address)
        page, has_fragment, _ = url.partition("#")
        if has_fragment and page == self._source.url:
            return ""
        return re.sub(r"\s", "%20", url)


def _new_marks(appearance: Appearance, inherited: Marks, in_link: bool) -> list[Mark]:
    """Return the marks that an element adds to those around it. Text can be raised or lowered twice."""
    marks = [mark for mark in appearance.marks if mark not in inherited or mark in (RAISED, LOWERED)]
    in_code = CODE in appearance.marks or CODE in inherited
    if appearance.description and not in_link and not in_code:  # their colours mean nothing
        marks.append(described_as(appearance.description))
    return marks


def _keeps_its_url(element: Element, url: str) -> bool:
    """Return whether a link's URL is worth its place in the text: a pager's, a heading's or a player's."""
    if is_pager(element):
        return True
    is_player = element.tag not in ("a", "img")
    parent = element.getparent()
    in_heading = parent is not None and parent.tag in HEADING_TAGS
    return (is_player or in_heading) and len(url) < _SHORT_URL_CHARS


def _input_text(element: Element) -> str:
    if element.get("type") in ("checkbox", "radio"):
        return "☐ " if element.get("checked") is None else "☒ "
    if value := element.get("value"):
        return f" [{value}] "
    return ""
