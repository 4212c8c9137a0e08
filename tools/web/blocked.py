"""Recognises a page that is blocked or gone, and says what to try instead."""

import datetime
import re
from http import HTTPStatus

from tools import ToolContext
from tools.web import wayback
from tools.web.find_chromium import has_browser

REFUSALS = (HTTPStatus.FORBIDDEN, HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.SERVICE_UNAVAILABLE)
"""The statuses with which a site turns away this client, and might serve another."""
_BROWSER_MAY_HELP = (HTTPStatus.UNAUTHORIZED, *REFUSALS)
_WRONG_REQUEST = (HTTPStatus.BAD_REQUEST, HTTPStatus.METHOD_NOT_ALLOWED, HTTPStatus.UNPROCESSABLE_ENTITY)
_BLOCKED = (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN, HTTPStatus.UNAVAILABLE_FOR_LEGAL_REASONS)
_GONE = (HTTPStatus.NOT_FOUND, HTTPStatus.GONE)

_SHORT_PAGE_CHARS = 1500  # a longer page has real content, whatever else it says
_LINK_ADDRESS_OR_FORM = re.compile(r"\]\([^\s\]]+\)|^\[Form: .*", re.MULTILINE)
_LOOKS_BLOCKED = "This looks like a bot check."
_BOT_CHECK_SIGNS = (
    # A whole heading, such as "# Just a moment..." or "# Attention Required! | Cloudflare".
    r"^#+ (just a moment|attention required|access denied|robot check|security check|client challenge)"
    r"\W*(\||$)",
    r"checking (your browser|if the site connection)",
    r"enable javascript and cookies to continue",
    r"(verify|verifying|confirm|prove|making sure) (that )?you('re|’re| are) (a human|human|not a (ro)?bot)",
    r"are you a (robot|human)",
    r"unusual traffic from your",
    r"pardon our interruption",
    r"incapsula incident",
    r"(complete|solve) the captcha",
    r"you have been blocked",
    r"enable js and disable any ad blocker",
)
_BOT_CHECK = re.compile("|".join(_BOT_CHECK_SIGNS), re.IGNORECASE | re.MULTILINE)
# A heading such as "# Error 404: Page not found" or "# Not Found | Harbour News".
_NOT_FOUND = re.compile(
    r"^#+ ((error )?404\W*)?(404|(page |file )?not found)\W*($|[|–—-] )", re.IGNORECASE | re.MULTILINE
)


def page_problem(context: ToolContext, url: str, text: str, in_browser: bool = False) -> str:
    """Return advice if a page that answered 200 is only a bot check or a "not found" notice, or else ""."""
    if is_bot_check(text):
        return f"{_LOOKS_BLOCKED} {what_to_try(context, url, HTTPStatus.FORBIDDEN, in_browser)}"
    if _is_short(text) and _NOT_FOUND.search(text):
        return what_to_try(context, url, HTTPStatus.NOT_FOUND)
    return ""


def is_bot_check(text: str) -> bool:
    """Whether a page's text is only a bot check."""
    return _is_short(text) and bool(_BOT_CHECK.search(text))


def _is_short(text: str) -> bool:
    visible_text = _LINK_ADDRESS_OR_FORM.sub("", text)
    return len(visible_text) <= _SHORT_PAGE_CHARS


def what_to_try(context: ToolContext, url: str, status: int, in_browser: bool = False) -> str:
    """Return what an HTTP status means for the model, and the other ways to the page."""
    if status in _WRONG_REQUEST:
        return "Check the address and its parameters."
    meaning = ""
    if status in _BLOCKED:
        meaning = "The page is blocked. "
    elif status in _GONE:
        meaning = "The page is gone, or the address is wrong. "

    if wayback.is_capture(url):
        return f"{meaning}Try a capture from another date, or search for another source."
    this_year = datetime.date.today().year
    other_ways = f"archived({url!r}, '{this_year}') for the Wayback Machine's copy"
    if status in _BROWSER_MAY_HELP and not in_browser and has_browser(context.settings):
        other_ways += ", browser()"
    return f"{meaning}Try {other_ways}, or search for another source."
