"""Parse a web page, and remove the parts that are not its content, such as scripts, menus and banners."""

import itertools
import re
from collections.abc import Callable

import lxml.html
from lxml import etree

from tools.files.package import Element

_MAX_DEPTH = 150
_LONG_ARTICLE_CHARS = 4000
_FEWEST_LINKS = 5
_SENTENCE_CHARS = 25
_INVISIBLE_TAGS = ("script", "style", "template", "title", "meta", "link", "base", "datalist")
_INVISIBLE_CLASSES = {"mw-editsection", "mw-cite-backlink", "mw-jump-link", "sortkey", "headerlink"}
_ROLES = {"navigation", "banner", "contentinfo", "search", "menu", "menubar"}
_NAMES = re.compile(
    r"(site-|main-|top-|global-|page-)?(nav|navbar|navigation|footer)|site-header|skip-link|"
    r"(cookie|consent|gdpr)[-_]?(banner|bar|notice|consent|popup)\S*|onetrust\S*|ads?|advert(isement)?|"
    r"(share|social)[-_](buttons|bar|links)|vector-(dropdown|page-toolbar|sticky-header\S*)",
    re.IGNORECASE,
)
_PAGER = re.compile(r"pagina|pager", re.IGNORECASE)
_NEXT = re.compile(r"\W*+(next|prev(ious)?|older|newer)\b", re.IGNORECASE)
HIDDEN = re.compile(r"display\s*:\s*none", re.IGNORECASE)


def parse_html(text: str) -> Element:
    parser = lxml.html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    parser.set_element_class_lookup(etree.ElementDefaultClassLookup(element=lxml.html.HtmlElement))  # faster
    text = re.sub(r"<(/?)(?:m|mml):", r"<\1", re.sub(r"[\0-\x08\x0b\x0c\x0e-\x1f]", " ", text))
    # libxml2 stops at the first end tag of the page, where browsers go on.
    text = re.sub(r"(?i)</(html|body)\s*>", "", text)
    root = lxml.html.document_fromstring(f"{text}<p>".encode(), parser)
    if root.xpath("/*" * _MAX_DEPTH):  # tags that were never closed, which would pass the parser's own limit
        text = re.sub(r"(?i)</?(font|span|[biu]|em|strong|small|big)\b[^<>]*>", "", text)
        text = re.sub(r"(?i)</?(div|center|section|blockquote|[uod]l)\b[^<>]*>", "<br>", text)
        root = lxml.html.document_fromstring(text.encode(), parser)
    return root


def remove_invisible(root: Element) -> None:
    """Remove scripts, styles and hidden text such as sort keys. Keep tabs and folded sections."""
    for element in list(root.iter())[1:]:
        tag = element.tag
        if tag == "title" and element.getparent().tag == "svg":
            element.getparent().set("title", element.text or "")
        if (
            tag in _INVISIBLE_TAGS
            or (tag in ("span", "sup", "img", "iframe") and HIDDEN.search(element.get("style", "")))
            or (tag == "input" and element.get("type") in ("hidden", "submit", "password"))
            or _INVISIBLE_CLASSES.intersection(element.get("class", "").split())
        ):
            element.drop_tree()


def remove_boilerplate(root: Element) -> list[Element]:
    """Remove menus, banners and footers, and return them. Remove none if they are most of the page."""
    found = _outermost(root, _is_boilerplate)
    return [] if sum(map(text_size, found)) > 0.9 * text_size(root) else _removed(found)


def remove_link_lists(root: Element) -> list[Element]:
    """Remove the lists of links that stand around a long article, such as other stories, and return them."""
    enough = max(prose_size(root) / 2, _LONG_ARTICLE_CHARS)
    articles = [e for e in root.xpath("//main | //article | //*[@role='main']") if prose_size(e) > enough]
    if not articles:
        return []
    kept = {*articles[-1].iter(), *articles[-1].iterancestors()}

    def is_link_list(element: Element) -> bool:
        links = [] if element in kept else element.findall(".//a[@href]")
        if len(links) < _FEWEST_LINKS or element.xpath(".//table | .//h1") or any(map(is_pager, links)):
            return False
        has_sentence = any(prose_size(paragraph) > _SENTENCE_CHARS for paragraph in element.iter("p"))
        return not has_sentence and prose_size(element) < text_size(element) / 3

    return _removed(_outermost(root, is_link_list))


def _outermost(root: Element, wanted: Callable[[Element], bool]) -> list[Element]:
    """Return the wanted elements that are not in a table, nor in another wanted one."""
    found, waiting = [], list(root)[::-1]
    while waiting:
        element = waiting.pop()
        if wanted(element):
            found.append(element)
        elif element.tag != "table":
            waiting += list(element)[::-1]
    return found


def _removed(elements: list[Element]) -> list[Element]:
    for element in elements:
        element.drop_tree()
        element.tail = None
    return elements


def _is_boilerplate(element: Element) -> bool:
    tag = element.tag
    names = [*element.get("class", "").split(), element.get("id", "")]
    named = tag in ("div", "ul", "aside", "a") and any(map(_NAMES.fullmatch, names))
    if not (named or tag in ("nav", "header", "footer") or element.get("role") in _ROLES):
        return False
    if element.xpath(".//main | .//article | .//a[@rel='next']") or (tag != "nav" and element.xpath(".//h1")):
        return False
    # An article's own header and footer hold its date, author and notes, and its search form is content.
    if tag in ("header", "footer") or element.get("role") == "search":
        return next(element.iterancestors("article", "main", "section", "blockquote"), None) is None
    labels = element.xpath("(. | *)/@class | @aria-label")
    return "navbox" not in names and not any(map(_PAGER.search, labels))


def is_pager(link: Element) -> bool:
    """Return whether a link leads to the next or the previous page of a series."""
    classes = " ".join(e.get("class", "") for e in (link, *itertools.islice(link.iterancestors(), 3)))
    return link.get("rel") in ("next", "prev") or bool(_PAGER.search(classes) or _NEXT.match(link.text or ""))


def text_size(element: Element) -> int:
    return len("".join(element.text_content().split()))


def prose_size(element: Element) -> int:
    """Return how many characters of an element's text are not in links."""
    return text_size(element) - sum(map(text_size, element.iterfind(".//a[@href]")))
