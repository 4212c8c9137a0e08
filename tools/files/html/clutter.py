"""Remove the parts of a web page that are not its content, such as scripts, menus and banners."""

import itertools
import re
from collections.abc import Callable

from tools.files.html.elements import prose_size, text_size
from tools.files.package import Element

HIDDEN = re.compile(r"display\s*:\s*none", re.IGNORECASE)

_INVISIBLE_TAGS = ("script", "style", "template", "title", "meta", "link", "base", "datalist")
_INVISIBLE_CLASSES = {"mw-editsection", "mw-cite-backlink", "mw-jump-link", "sortkey", "headerlink"}
_INVISIBLE_INPUTS = ("hidden", "submit", "password")
_SMALL_TAGS = ("span", "sup", "img", "iframe")  # anything larger that is hidden may be a tab, and is kept

_BOILERPLATE_TAGS = ("nav", "header", "footer")
_BOILERPLATE_ROLES = {"navigation", "banner", "contentinfo", "search", "menu", "menubar"}
_BOILERPLATE_NAME = re.compile(  # a whole class or id
    r"""
      (site-|main-|top-|global-|page-)? (nav|navbar|navigation|footer) | site-header | skip-link
    | (cookie|consent|gdpr) [-_]? (banner|bar|notice|consent|popup) \S* | onetrust\S*
    | ads? | advert(isement)?
    | (share|social) [-_] (buttons|bar|links)
    | vector-(dropdown|page-toolbar|sticky-header\S*)  # Wikipedia's
    """,
    re.IGNORECASE | re.VERBOSE,
)
_MOST_BOILERPLATE = 0.9  # of a page's text

_PAGER_NAME = re.compile(r"pagina|pager", re.IGNORECASE)
_PAGER_TEXT = re.compile(r"\W*+(next|prev(ious)?|older|newer)\b", re.IGNORECASE)
_PAGER_DEPTH = 3  # how far above a link the element that is named as a pager may be

_LONG_ARTICLE_CHARS = 4000
_FEWEST_LINKS_IN_LIST = 5
_SENTENCE_CHARS = 25


def remove_invisible(root: Element) -> None:
    """Remove scripts, styles and hidden text such as sort keys. Keep tabs and folded sections."""
    for element in list(root.iterdescendants()):
        if element.tag == "title" and element.getparent().tag == "svg":  # it may be all that names an icon
            element.getparent().set("title", element.text or "")
        if _is_invisible(element):
            element.drop_tree()


def _is_invisible(element: Element) -> bool:
    tag = element.tag
    if tag in _INVISIBLE_TAGS:
        return True
    if tag in _SMALL_TAGS and HIDDEN.search(element.get("style", "")):
        return True
    if tag == "input" and element.get("type") in _INVISIBLE_INPUTS:
        return True
    return not _INVISIBLE_CLASSES.isdisjoint(element.get("class", "").split())


def remove_boilerplate(root: Element) -> list[Element]:
    """Remove menus, banners and footers, and return them. Remove none if they are most of the page."""
    boilerplate = _outermost(root, _is_boilerplate)
    if sum(text_size(element) for element in boilerplate) > _MOST_BOILERPLATE * text_size(root):
        return []
    _remove(boilerplate)
    return boilerplate


def _is_boilerplate(element: Element) -> bool:
    """Return whether an element calls itself a menu, banner or footer, and holds nothing of the content."""
    tag = element.tag
    role = element.get("role")
    if not (tag in _BOILERPLATE_TAGS or role in _BOILERPLATE_ROLES or _has_boilerplate_name(element)):
        return False

    if element.xpath(".//main | .//article | .//a[@rel='next']"):
        return False
    if tag != "nav" and element.xpath(".//h1"):
        return False
    if tag in ("header", "footer") or role == "search":
        # An article's own header and footer hold its date, author and notes, and its search form is content.
        return not element.xpath(
            "ancestor::*[self::article or self::main or self::section or self::blockquote]"
        )
    if "navbox" in _names(element):  # Wikipedia's tables of related articles hold facts
        return False
    labels = element.xpath("(. | *)/@class | @aria-label")
    return not any(_PAGER_NAME.search(label) for label in labels)


def _has_boilerplate_name(element: Element) -> bool:
    if element.tag not in ("div", "ul", "aside", "a"):
        return False
    return any(map(_BOILERPLATE_NAME.fullmatch, _names(element)))


def _names(element: Element) -> list[str]:
    """Return an element's classes and its id."""
    return [*element.get("class", "").split(), element.get("id", "")]


def remove_link_lists(root: Element) -> list[Element]:
    """Remove the lists of links that stand around a long article, such as other stories, and return them."""
    article = _long_article(root)
    if article is None:
        return []
    kept = {*article.iter(), *article.iterancestors()}
    link_lists = _outermost(root, lambda element: element not in kept and _is_link_list(element))
    _remove(link_lists)
    return link_lists


def _long_article(root: Element) -> Element | None:
    """Return the innermost article that is long and has most of the page's prose, if there is one."""
    least_prose = max(prose_size(root) / 2, _LONG_ARTICLE_CHARS)
    for article in reversed(root.xpath("//main | //article | //*[@role='main']")):
        if prose_size(article) > least_prose:
            return article
    return None


def _is_link_list(element: Element) -> bool:
    """Return whether an element is mostly links, and has no sentence, table, title or pager."""
    links = element.findall(".//a[@href]")
    if len(links) < _FEWEST_LINKS_IN_LIST or element.xpath(".//table | .//h1"):
        return False
    if any(is_pager(link) for link in links):
        return False
    if any(prose_size(paragraph) > _SENTENCE_CHARS for paragraph in element.iter("p")):
        return False
    return prose_size(element) < text_size(element) / 3


def is_pager(link: Element) -> bool:
    """Return whether a link leads to the next or the previous page of a series."""
    if link.get("rel") in ("next", "prev") or _PAGER_TEXT.match(link.text or ""):
        return True
    around = itertools.islice(link.iterancestors(), _PAGER_DEPTH)
    classes = " ".join(element.get("class", "") for element in (link, *around))
    return bool(_PAGER_NAME.search(classes))


def _outermost(root: Element, is_wanted: Callable[[Element], bool]) -> list[Element]:
    """Return the wanted elements that are not in a table, nor in another wanted one, in the page's order."""
    wanted = []
    to_visit = list(reversed(root))
    while to_visit:
        element = to_visit.pop()
        if is_wanted(element):
            wanted.append(element)
        elif element.tag != "table":
            to_visit += reversed(element)
    return wanted


def _remove(elements: list[Element]) -> None:
    """Take the elements out of the page. The text after each stays in the page, and only there."""
    for element in elements:
        element.drop_tree()
        element.tail = None
