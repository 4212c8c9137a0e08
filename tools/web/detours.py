"""Gets a page that its site refuses to our HTTP client: in the browser, or else from the Wayback Machine."""

from collections.abc import Callable
from datetime import UTC, datetime
from http import HTTPStatus
from typing import NamedTuple

from tools import ToolContext, ToolError
from tools.web import answer_keys, fallbacks, page_content, wayback, wikimedia
from tools.web.blocked import REFUSALS
from tools.web.find_chromium import has_browser
from tools.web.http_client import FetchError
from tools.web.visits import Visit, visit, visit_in_browser

_BROWSER = "the browser"
_ARCHIVE = "the Wayback Machine"


class ReachedPage(NamedTuple):
    visit: Visit
    note: str = ""
    """What the model has to know, if this is not the site's page of today."""


def reach(context: ToolContext, url: str) -> ReachedPage:
    """Visit a URL, by a detour if the site refuses us. If none helps, its error or bot check stands."""
    try:
        direct = visit(context, url)
    except FetchError as error:
        if error.status not in REFUSALS:
            raise
        detours = _detours(context, url, error.status)
        page = _first_that_works(context, url, detours)
        if page:
            return page
        raise _with_what_was_tried(error, url, list(detours)) from None

    if page_content.is_bot_check(context, direct):
        page = _first_that_works(context, url, _detours(context, url, HTTPStatus.FORBIDDEN))
        if page:
            return page
    return ReachedPage(direct)


_Detours = dict[str, Callable[[ToolContext, str], ReachedPage]]


def _detours(context: ToolContext, url: str, status: int) -> _Detours:
    """Return the ways that are open for this URL, by name and in order."""
    detours: _Detours = {}
    if wayback.is_capture(url):
        return detours
    # A site that asks us to slow down means the browser too, and Wikimedia's pace is kept only by our client.
    may_ask_again = status != HTTPStatus.TOO_MANY_REQUESTS and not wikimedia.owns(url)
    if may_ask_again and has_browser(context.settings):
        detours[_BROWSER] = _in_browser
    if fallbacks.may_be_shared(context, url):
        detours[_ARCHIVE] = _from_archive
    return detours


def _first_that_works(context: ToolContext, url: str, detours: _Detours) -> ReachedPage | None:
    """Take each detour in turn, but none that has already failed for this URL and question."""
    failed: set[str] = context.once(("failed detours", url), set)
    for name, detour in detours.items():
        if name in failed:
            continue
        try:
            return detour(context, url)
        except answer_keys.Withheld:  # then no other copy is wanted, nor a model's account
            raise
        except ToolError as error:
            failed.add(name)
            context.note("page_fallback_failed", url=url, reason=f"With {name}: {error}")
    return None


def _in_browser(context: ToolContext, url: str) -> ReachedPage:
    in_browser = visit_in_browser(context, url)
    if not page_content.is_real_page(context, in_browser):
        raise ToolError("It was not shown the page either.")
    return ReachedPage(in_browser)


def _from_archive(context: ToolContext, url: str) -> ReachedPage:
    lead = context.once(("newest capture", url), lambda: _find_newest_capture(context, url))
    capture = _visit_capture(context, lead)
    day = wayback.captured_on(lead, capture.download.url) or "an unknown date"
    note = f"The site refused us, so this is the Wayback Machine's copy of {day}. It may have changed since."
    return ReachedPage(capture, note)


def _find_newest_capture(context: ToolContext, url: str) -> wayback.Lead:
    """Try the quick way first. If that capture is a refusal too, the index knows of one that is not."""
    now = datetime.now(UTC)
    newest = wayback.own_address(context, url, now)
    try:
        _visit_capture(context, newest)
    except FetchError as error:
        if error.status not in (HTTPStatus.FORBIDDEN, HTTPStatus.SERVICE_UNAVAILABLE):
            raise
        return wayback.find(context, url, now)
    return newest


def _visit_capture(context: ToolContext, lead: wayback.Lead) -> Visit:
    capture = visit(context, lead.url)
    if not wayback.is_capture(capture.download.url) or not page_content.is_real_page(context, capture):
        raise FetchError("Its capture does not show the page.", HTTPStatus.FORBIDDEN)
    return capture


def _with_what_was_tried(error: FetchError, url: str, tried: list[str]) -> FetchError:
    """Return the error with advice that does not send the model along the same ways again."""
    if not tried:
        return error
    advice = f"The page is blocked, and {' and '.join(tried)} did not give it. Search for another source"
    return FetchError(
        error.reason, error.status, f"{advice}, or see if archived({url!r}) lists older copies."
    )
