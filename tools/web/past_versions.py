"""The code behind the archived tool: past versions from Wikipedia's history, or else the Wayback Machine."""

import calendar
import re
from datetime import UTC, datetime
from http import HTTPStatus

from tools import ToolContext, ToolError
from tools.web import is_url, mark_as_data, page_content, wayback, wikipedia, with_note
from tools.web.http_client import FetchError
from tools.web.pages import url_text
from tools.web.visits import visit
from tools.web.wikipedia import WikiPage

_URL_WITHOUT_SCHEME = re.compile(r"[a-z0-9.-]+\.[a-z]{2,}(/\S*)?$")  # a title such as Node.js has a capital
_PERIOD = re.compile(r"(?P<year>\d{4})(?:[-/]?(?P<month>\d\d?)(?:[-/]?(?P<day>\d\d?))?)?")
_WAYBACK_TIMESTAMP = re.compile(r"^(?P<day>\d{8})(?P<time>\d{6})$")
_DECEMBER = 12


def list_versions(context: ToolContext, source: str) -> str:
    """Return the revisions of a Wikipedia title or page, or the days on which another URL was captured."""
    source = _title_or_url(source)
    page = _wiki_page(source)
    if page:
        return url_text(context, page.history_url)
    return mark_as_data(source, wayback.captures(context, source))


def version_at(context: ToolContext, source: str, date: str) -> str:
    """Return the text of a Wikipedia title or a URL as it stood at the end of a year, month or day."""
    source = _title_or_url(source)
    moment = _end_of_period(date)
    page = _wiki_page(source)
    if not page:
        return _capture_text(context, source, moment)
    version = wikipedia.revision(context, page, moment)
    return with_note(url_text(context, version.url), version.description)


def _capture_text(context: ToolContext, url: str, moment: datetime) -> str:
    lead = wayback.find(context, url, moment)
    try:
        capture = visit(context, lead.url)
    except FetchError as error:
        if lead.source != "own address":
            raise
        if error.status == HTTPStatus.NOT_FOUND:
            raise wayback.no_capture_error(url) from None
        raise ToolError(f"The Wayback Machine's index is down, so a capture may exist. {error}") from None
    if not wayback.is_capture(capture.download.url):
        raise ToolError("The capture leads out of the archive, to a page of today. Try another date.")
    description = wayback.describe(lead, capture.download.url, moment)
    return with_note(page_content.text(context, capture), description)


def _title_or_url(source: str) -> str:
    source = source.strip()
    if not source:
        raise ToolError("Give a Wikipedia title or a URL.")
    if _URL_WITHOUT_SCHEME.match(source):
        return f"https://{source}"
    return source


def _wiki_page(title_or_url: str) -> WikiPage | None:
    if is_url(title_or_url):
        return wikipedia.page_at(title_or_url)
    return WikiPage(wikipedia.WIKIPEDIA, title_or_url)


def _end_of_period(date: str) -> datetime:
    """Return the last second, in UTC, of a year, month or day. A full timestamp is taken as it is."""
    date = date.strip()
    period = _PERIOD.fullmatch(date)
    try:
        if period:
            return _last_second(period)
        moment = datetime.fromisoformat(_WAYBACK_TIMESTAMP.sub(r"\g<day>T\g<time>", date))
        if moment.tzinfo:
            return moment.astimezone(UTC)
        return moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise ToolError(f"{date[:40]!r} is not a date. Write YYYY, YYYY-MM or YYYY-MM-DD.") from None


def _last_second(period: re.Match[str]) -> datetime:
    year = int(period["year"])
    month = int(period["month"] or _DECEMBER)
    _, days_in_month = calendar.monthrange(year, month)
    day = int(period["day"] or days_in_month)
    return datetime(year, month, day, hour=23, minute=59, second=59, tzinfo=UTC)
