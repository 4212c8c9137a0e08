"""Tell from a page's HTML whether its scripts supply content. Having scripts is not enough: most pages do."""

import re
from pathlib import Path

from tools.files.html.clutter import parse_html, remove_boilerplate, remove_invisible, text_size
from tools.files.package import Element
from tools.files.text import decode

SCRIPTS_NOTE = "Scripts may build this page"
LITTLE_TEXT = 200
_SHORT_TEXT = 1500
_MAX_BYTES = 10 * 2**20
_CODE_TYPE = re.compile(r"|module|.*(java|ecma)script.*|text/babel", re.IGNORECASE | re.DOTALL)
_WRITES = re.compile(
    r"innerHTML|innerText|textContent|insertAdjacent|insertRow|\.(append\w*|html|text|load)\("
)
_NAME_IN_CODE = re.compile(r"""["'`]#?([\w-]+)["'` ]|\b(\w+)\.(?:inner|text|append|insert)""")
_MAKES_TABLE = re.compile(r"<t[rd][ >]|insertRow\(|createElement\(.t(able|r).\)")
_LOADING = re.compile(r"\W*(loading|fetching|please wait)(\W*|[\w ]{,30}(\.\.\.|…)\s*)", re.IGNORECASE)
_CONTENT_NAME = re.compile(r"^(root|app|__next|__nuxt)$|(?<![a-z])(data)?(table|grid|results?|data)(?![a-z])")
_NOT_CONTENT = re.compile(
    r"(?<![a-z])(ads?|gpt|fb|toc)(?![a-z])|advert|banner|captcha|comment|consent|cookie|copyright|dialog|disqus|"
    r"error|like|menu|modal|newsletter|overlay|player|popup|promo|recommend|related|share|sidebar|social|"
    r"subscri|suggest|taboola|toast|tooltip|of-contents"
)


class Scripts:
    """A page's scripts. Make this before they are removed from the tree, and ask it afterwards."""

    def __init__(self, root: Element) -> None:
        found = [script for script in root.iter("script") if _CODE_TYPE.fullmatch(script.get("type", ""))]
        self.present = bool(found)
        writing = " ".join(s.text for s in found if s.text and _WRITES.search(s.text))
        self._makes_table = any(_MAKES_TABLE.search(script.text or "") for script in found)
        # A script from the page's own site that stands right after an empty element usually fills it.
        self._before_script = {s.getprevious() for s in found if s.get("src") and "//" not in s.get("src")}
        self._named = {quoted or bare for quoted, bare in _NAME_IN_CODE.findall(writing)}

    def supply_content(self, root: Element) -> bool:
        """Return whether the page, with its scripts and menus removed, shows a sign of missing content."""
        if not self.present:
            return False
        size = text_size(root)
        asks_for_scripts = any(
            "javascript" in notice.text_content().lower() for notice in root.iter("noscript")
        )
        if size < (_SHORT_TEXT if asks_for_scripts else LITTLE_TEXT):
            return True
        if self._makes_table and root.find(".//td") is None:
            return True
        return any(self._is_placeholder(element) and _in_content(element) for element in root.iter())

    def _is_placeholder(self, element: Element) -> bool:
        if element.tag == "table":
            rows = element.xpath("tr | */tr")
            header_only = (
                len(rows) <= 2 and element.find(".//td") is None and len(element.findall(".//th")) != 1
            )
            return header_only or (len(rows) <= 2 and bool(element.xpath("tbody[not(*)]")))
        if element.tag in ("tr", "li"):
            return any(element.get(name) for name in ("v-for", "ng-repeat", "data-ng-repeat"))
        if element.tag not in ("div", "section", "main", "p", "span", "td", "ul", "ol") or len(element):
            return False
        if text := (element.text or "").strip():
            return len(text) < 50 and bool(_LOADING.fullmatch(text))
        name = element.get("id", "")
        if name and (name in self._named or element in self._before_script):
            return True
        return element.tag in ("div", "section", "main") and bool(_CONTENT_NAME.search(_dashed(name)))


def file_needs_scripts(name: str, any_script: bool) -> bool:
    """Return whether a saved page should be rendered. Runs in the confined worker."""
    with Path(name).open("rb") as file:
        content = file.read(_MAX_BYTES)
    if b"<script" not in content.lower():
        return False
    root = parse_html(decode(content)[0])
    scripts = Scripts(root)
    if any_script or not scripts.present:
        return scripts.present
    remove_invisible(root)
    remove_boilerplate(root)
    return scripts.supply_content(root)


def _in_content(element: Element) -> bool:
    """Return whether an element is shown, and is not part of an advert, a dialog or the like."""
    nearest = [e for e in (element, *element.iterancestors()) if e.tag not in ("body", "html")][:3]
    names = " ".join(f"{e.get('id', '')} {e.get('class', '')}" for e in nearest[:2])
    hidden = any(e.tag in ("aside", "button", "dialog") or e.get("hidden") is not None for e in nearest)
    return not hidden and not _NOT_CONTENT.search(_dashed(names))


def _dashed(name: str) -> str:
    """Return `resultsTable` as `results-table`."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "-", name).lower()
