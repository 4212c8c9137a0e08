"""Parse a web page, and read the text, numbers and addresses in its elements."""

import re
from urllib.parse import urljoin

import lxml.html
from lxml import etree

from tools.files.package import Element

HEADING_TAGS = ("h1", "h2", "h3", "h4", "h5", "h6")
BLOCK_TAGS = frozenset(
    """address article aside blockquote body caption center dd details dialog div dl dt fieldset figcaption
    figure footer form h1 h2 h3 h4 h5 h6 header hr html legend li main menu nav ol p pre section summary table
    tbody td tfoot th thead tr ul""".split()  # noqa: SIM905
)
"""The elements that start a new line."""

_MAX_DEPTH = 150
_CONTROL_CHARACTER = re.compile(r"[\0-\x08\x0b\x0c\x0e-\x1f]")
_MATHML_PREFIX = re.compile(r"<(/?)(?:m|mml):")
_END_OF_PAGE = re.compile(r"</(html|body)\s*>", re.IGNORECASE)
_FORMATTING_TAG = re.compile(r"</?(font|span|[biu]|em|strong|small|big)\b[^<>]*>", re.IGNORECASE)
_GROUPING_TAG = re.compile(r"</?(div|center|section|blockquote|[uod]l)\b[^<>]*>", re.IGNORECASE)

_WHOLE_NUMBER = re.compile(r"\s*(\d{1,9})(?![\d%])")  # not a percentage
_PLAIN_PATH = re.compile(r"(/\w[^/]*+)++")  # from the top of the site, with no . or .. in it
_SITE = re.compile(r"https?://[^/?#]+")


def parse_html(text: str) -> Element:
    """Return the root element of a page, however broken its markup is."""
    parser = lxml.html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    # One class for all elements is faster than lxml's choice of a class for each.
    parser.set_element_class_lookup(etree.ElementDefaultClassLookup(element=lxml.html.HtmlElement))

    text = _CONTROL_CHARACTER.sub(" ", text)
    text = _MATHML_PREFIX.sub(r"<\1", text)
    text = _END_OF_PAGE.sub("", text)  # libxml2 stops at the first of these, where browsers go on
    root = lxml.html.document_fromstring(f"{text}<p>".encode(), parser)  # it refuses a page with no element

    is_too_deep = root.xpath("/*" * _MAX_DEPTH)
    if is_too_deep:  # from tags that were never closed, which would pass the parser's own limit
        text = _FORMATTING_TAG.sub("", text)
        text = _GROUPING_TAG.sub("<br>", text)
        root = lxml.html.document_fromstring(text.encode(), parser)
    return root


def text_size(element: Element) -> int:
    """Return how many characters an element's text has, apart from white space."""
    return len("".join(element.text_content().split()))


def prose_size(element: Element) -> int:
    """Return how many characters of an element's text are not in links."""
    in_links = sum(text_size(link) for link in element.iterfind(".//a[@href]"))
    return text_size(element) - in_links


def collapse_spaces(text: str) -> str:
    """Return the text on one line, with one space between its words."""
    return " ".join(text.split())


def int_attribute(element: Element, name: str, default: int = 1) -> int:
    """Return the whole number that an attribute starts with, or else `default`."""
    value = element.get(name)
    if not value:
        return default
    number = _WHOLE_NUMBER.match(value)
    if not number:
        return default
    return int(number[1])


def is_smaller_than(image: Element, pixels: int) -> bool:
    """Return whether an image states a width or a height below that many pixels."""
    width = int_attribute(image, "width", default=pixels)
    height = int_attribute(image, "height", default=pixels)
    return min(width, height) < pixels


def join_url(base: str, address: str) -> str:
    """Return an address as an absolute URL. The two common kinds skip urljoin, which is slow."""
    if address.startswith(("https://", "http://")):
        return address
    if _PLAIN_PATH.fullmatch(address):
        site = _SITE.match(base)
        if site:
            return site[0] + address
    try:
        return urljoin(base, address)
    except ValueError:
        return address
