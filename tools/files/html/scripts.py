"""Tell from a page's HTML whether its scripts supply content. Having scripts is not enough: most pages do."""

import re
from pathlib import Path

from tools.files.html.clutter import remove_boilerplate, remove_invisible
from tools.files.html.elements import parse_html, text_size
from tools.files.package import Element
from tools.files.text import decode

LITTLE_TEXT = 200  # characters
_SHORT_TEXT = 1500  # too little for a page that asks for JavaScript
_MAX_BYTES = 10 * 2**20

# What is looked for in a script
_CODE_TYPE = re.compile(r"|module|.*(java|ecma)script.*|text/babel", re.IGNORECASE | re.DOTALL)  # or none
_WRITES_TO_PAGE = re.compile(
    r"innerHTML|innerText|textContent|insertAdjacent|insertRow|\.(append\w*|html|text|load)\("
)
_NAME_IN_CODE = re.compile(
    r"""
      ["'`] \#? ([\w-]+) ["'` ]                    # "#results"
    | \b (\w+) \. (?:inner|text|append|insert)    # results.innerHTML
    """,
    re.VERBOSE,
)
_MAKES_TABLE = re.compile(r"<t[rd][ >]|insertRow\(|createElement\(.t(able|r).\)")

# What is looked for in the page
_CONTAINER_TAGS = ("div", "section", "main")
_FILLABLE_TAGS = (*_CONTAINER_TAGS, "p", "span", "td", "ul", "ol")
_REPEAT_ATTRIBUTES = ("v-for", "ng-repeat", "data-ng-repeat")  # Vue's and Angular's templates
_MOST_HEADER_ROWS = 2
_LOADING_NOTICE = re.compile(r"\W*(loading|fetching|please wait)(\W*|[\w ]{,30}(\.\.\.|…)\s*)", re.IGNORECASE)
_LONGEST_NOTICE = 50
_CONTENT_NAME = re.compile(
    r"""
      ^ (root|app|__next|__nuxt) $                               # where frameworks put the whole page
    | (?<![a-z]) (data)? (table|grid|results?|data) (?![a-z])
    """,
    re.VERBOSE,
)
_NOT_CONTENT_NAME = re.compile(
    r"(?<![a-z])(ads?|gpt|fb|toc)(?![a-z])|advert|banner|captcha|comment|consent|cookie|copyright|dialog|disqus|"
    r"error|like|menu|modal|newsletter|overlay|player|popup|promo|recommend|related|share|sidebar|social|"
    r"subscri|suggest|taboola|toast|tooltip|of-contents"
)


class PageScripts:
    """A page's scripts. Make this before they are removed from the tree, and ask it afterwards."""

    def __init__(self, root: Element) -> None:
        scripts = [script for script in root.iter("script") if _CODE_TYPE.fullmatch(script.get("type", ""))]
        programs = [script.text for script in scripts if script.text]
        self.present = bool(scripts)
        self._makes_table = any(_MAKES_TABLE.search(program) for program in programs)

        writing_code = " ".join(program for program in programs if _WRITES_TO_PAGE.search(program))
        self._names_in_code = {quoted or bare for quoted, bare in _NAME_IN_CODE.findall(writing_code)}

        # A script from the page's own site that stands right after an empty element usually fills it.
        self._before_own_script = set()
        for script in scripts:
            address = script.get("src")
            if address and "//" not in address:
                self._before_own_script.add(script.getprevious())

    def supply_content(self, root: Element) -> bool:
        """Return whether the page, with its scripts and menus removed, shows a sign of missing content."""
        if not self.present:
            return False
        size = text_size(root)
        if size < LITTLE_TEXT or (size < _SHORT_TEXT and _asks_for_scripts(root)):
            return True
        if self._makes_table and root.find(".//td") is None:
            return True
        return any(self._is_placeholder(element) and _in_content(element) for element in root.iter())

    def _is_placeholder(self, element: Element) -> bool:
        """Return whether an element seems to wait for a script to fill it."""
        tag = element.tag
        if tag == "table":
            return _has_no_body(element)
        if tag in ("tr", "li"):
            return any(element.get(name) for name in _REPEAT_ATTRIBUTES)
        if tag not in _FILLABLE_TAGS or len(element) > 0:
            return False

        if text := (element.text or "").strip():
            return len(text) < _LONGEST_NOTICE and bool(_LOADING_NOTICE.fullmatch(text))
        name = element.get("id")
        if not name:
            return False
        if name in self._names_in_code or element in self._before_own_script:
            return True
        return tag in _CONTAINER_TAGS and bool(_CONTENT_NAME.search(_dashed(name)))


def file_needs_scripts(name: str, any_script: bool) -> bool:
    """Return whether a saved page should be rendered in a browser. Runs in the confined worker.

    With `any_script`, it is enough that the page has a script.
    """
    with Path(name).open("rb") as file:
        content = file.read(_MAX_BYTES)
    if b"<script" not in content.lower():
        return False
    text, _ = decode(content)
    root = parse_html(text)
    scripts = PageScripts(root)
    if any_script or not scripts.present:
        return scripts.present
    remove_invisible(root)
    remove_boilerplate(root)
    return scripts.supply_content(root)


def _asks_for_scripts(root: Element) -> bool:
    return any("javascript" in notice.text_content().lower() for notice in root.iter("noscript"))


def _has_no_body(table: Element) -> bool:
    """Return whether a table has at most a header. A single heading cell is a banner, not a header."""
    if len(table.xpath("tr | */tr")) > _MOST_HEADER_ROWS:
        return False
    if table.xpath("tbody[not(*)]"):
        return True
    return table.find(".//td") is None and len(table.findall(".//th")) != 1


def _in_content(element: Element) -> bool:
    """Return whether an element is shown, and is not part of an advert, a dialog or the like."""
    outwards = [outer for outer in (element, *element.iterancestors()) if outer.tag not in ("body", "html")]
    up_to_parent = outwards[:2]
    up_to_grandparent = outwards[:3]
    for outer in up_to_grandparent:
        if outer.tag in ("aside", "button", "dialog") or outer.get("hidden") is not None:
            return False
    names = " ".join(f"{outer.get('id', '')} {outer.get('class', '')}" for outer in up_to_parent)
    return not _NOT_CONTENT_NAME.search(_dashed(names))


def _dashed(name: str) -> str:
    """Return `resultsTable` as `results-table`."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "-", name).lower()
