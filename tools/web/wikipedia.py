"""Wikipedia and its sister sites: search, the revision in force at a date, and a page's history."""

import html
import re
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any
from urllib.parse import parse_qsl, quote, unquote, urlsplit

from tools import ToolContext, ToolError
from tools.web import wikimedia
from tools.web.deadline import Deadline
from tools.web.hits import MAX_HITS, Hit, strip_markup
from tools.web.http_client import FetchError, WebClient

WIKIPEDIA = "https://en.wikipedia.org"
HISTORY_REQUESTS = 10
_HISTORY_REQUESTS_WITHOUT_CONTACT = 4  # so that one page's history does not take the whole minute's
_REVISIONS_PER_REQUEST = 500
_MAX_REDIRECTS = 3
_MAX_SIMILAR_TITLES = 5
_HISTORY_PARAMETERS = {"title", "action", "limit", "offset", "dir", "redirect"}
_HISTORY_COLUMNS = ("revid", "timestamp", "user", "size", "comment")
_NOT_A_DIGIT = re.compile(r"\D")
_NOT_A_PAGE = {"missing", "invalid", "special"}  # the API's marks on a title
_PROJECTS = "wikipedia|wiktionary|wikiquote|wikisource|wikibooks|wikinews|wikivoyage|wikiversity|wikimedia"
_SITE = re.compile(rf"https?://(?P<language>[a-z-]+)(?:\.m)?\.(?P<project>{_PROJECTS})\.org/")
# `#REDIRECT [[Title]]`, with any first word, since each language has its own.
_REDIRECT = re.compile(r"\s*(?P<keyword>#[^\W\d]+)\s*+:?\s*\[\[:?(?P<title>[^\]|#]+)")


@dataclass(frozen=True)
class WikiPage:
    site: str
    title: str

    @property
    def url(self) -> str:
        return f"{self.site}/wiki/{self._slug}"

    @property
    def history_url(self) -> str:
        return f"{self.site}/w/index.php?title={self._slug}&action=history"

    @property
    def _slug(self) -> str:
        return quote(self.title.replace(" ", "_"), safe="/:(),")


@dataclass(frozen=True)
class PastVersion:
    """Where a page's earlier version can be read, and a sentence that tells the model which one it is."""

    url: str
    description: str


@dataclass(frozen=True)
class _RevisionBatch:
    """One reply of the API about a page's revisions."""

    page: WikiPage
    """The page under its proper title."""
    revisions: list[Any]
    continuation: dict[str, str]
    """The options that ask for the next batch. It is empty after the last."""
    redirected_from: str = ""
    """The title that was asked for, if a redirect led from it to `page`."""


def page_at(url: str) -> WikiPage | None:
    """Return the wiki page that a URL names, or None."""
    site = _site_of(url)
    if not site:
        return None
    path = urlsplit(url).path
    if path.startswith("/wiki/"):
        title = unquote(path.removeprefix("/wiki/"))
    else:
        title = _url_parameters(url).get("title", "")
    if not title or title.startswith("Special:"):
        return None
    return WikiPage(site, title.replace("_", " "))


def _site_of(url: str) -> str | None:
    """Return the desktop address of the wiki that a URL is on, or None."""
    match = _SITE.match(url)
    if match:
        language = match["language"].replace("www", "en")
        return f"https://{language}.{match['project']}.org"
    if url.startswith(f"{WIKIPEDIA}/"):
        return WIKIPEDIA
    return None


def is_history(url: str) -> bool:
    """Return whether a URL is a page's history with no filters, which `history` can list."""
    if not page_at(url):
        return False
    parameters = _url_parameters(url)
    return parameters.get("action") == "history" and set(parameters) <= _HISTORY_PARAMETERS


def search(context: ToolContext, query: str, deadline: Deadline, site: str = "") -> list[Hit]:
    """Search the English Wikipedia, or another `site`."""
    site = site or WIKIPEDIA
    with WebClient(context, deadline.left) as client:
        reply = _query(client, site, list="search", srsearch=query, srwhat="text", srlimit=MAX_HITS)
    hits = []
    for row in reply["query"].get("search", []):
        page = WikiPage(site, row["title"])
        hits.append(Hit(page.title, page.url, strip_markup(row.get("snippet"))))
    return hits


def revision(context: ToolContext, page: WikiPage, moment: datetime) -> PastVersion:
    """Return the revision of a page that was current at `moment`."""
    with WebClient(context) as client:
        # Redirects are followed as they stood then: today's may lead to a page that absorbed this one.
        for _ in range(_MAX_REDIRECTS + 1):
            batch = _last_revision_by(client, page, moment)
            row = batch.revisions[0]
            target = _redirect_target(client, page.site, _main_slot(row))
            if not target:
                return _past_version(batch.page, row, moment)
            page = WikiPage(page.site, target)
    raise ToolError(f"On {moment:%Y-%m-%d}, {page.title!r} was in a loop of redirects. Try another date.")


def _past_version(page: WikiPage, row: Any, moment: datetime) -> PastVersion:
    which = f"{page.title} on {moment:%Y-%m-%d}: revision {row['revid']} of {row['timestamp']}."
    if "texthidden" in _main_slot(row):
        just_before = datetime.fromisoformat(row["timestamp"]) - timedelta(seconds=1)
        raise ToolError(
            f"{which} An administrator has hidden its text. "
            f"archived({page.url!r}, '{just_before:%Y%m%d%H%M%S}') gives the one before it."
        )
    advice = "Templates and images show as they are today; add &action=raw to the URL for the source text."
    return PastVersion(f"{page.site}/w/index.php?oldid={row['revid']}", f"{which} {advice}")


def _redirect_target(client: WebClient, site: str, main_slot: Any) -> str:
    """Return the title that a revision redirects to, or "". A numbered list also starts with #."""
    wikitext = main_slot.get("content") or main_slot.get("*") or ""
    match = _REDIRECT.match(wikitext)
    if not match:
        return ""
    keyword = match["keyword"].casefold()
    if keyword != "#redirect" and keyword not in _redirect_keywords(client, site):
        return ""
    return html.unescape(unquote(match["title"])).strip()


def _redirect_keywords(client: WebClient, site: str) -> list[str]:
    """Return the words that make a redirect in a wiki's language, such as #weiterleitung."""
    reply = _query(client, site, meta="siteinfo", siprop="magicwords")
    for magic_word in reply["query"].get("magicwords", []):
        if magic_word["name"] == "redirect":
            return [alias.casefold() for alias in magic_word["aliases"]]
    return []


def _last_revision_by(client: WebClient, page: WikiPage, moment: datetime) -> _RevisionBatch:
    """Return a batch of that one revision, or raise ToolError if the page is younger than `moment`."""
    options: dict[str, Any] = {
        "rvlimit": 1,
        "rvprop": "ids|timestamp|user|content",
        "rvslots": "main",
        "rvdir": "older",
        "rvstart": f"{moment:%Y-%m-%dT%H:%M:%SZ}",
    }
    batch = _fetch_revisions(client, page, **options)
    if not batch.revisions:  # the title came later, but the page may be older under another name
        batch = _fetch_revisions(client, batch.page, follow_redirect=True, **options)
    if not batch.revisions:
        raise ToolError(
            f"{batch.page.title!r} has no revision by {moment:%Y-%m-%d}. "
            f"archived({batch.page.url!r}) lists its versions."
        )
    return batch


def _main_slot(row: Any) -> Any:
    """Return the part of a revision that holds its source text, wherever this version of the API puts it."""
    return row.get("slots", {}).get("main", row)


def history(context: ToolContext, url: str) -> str:
    """Return a table of revisions for the URL of a history page."""
    page = page_at(url)
    assert page
    parameters = _url_parameters(url)
    oldest_first = parameters.get("dir") == "prev"
    listing = _list_revisions(context, page, oldest_first, parameters)

    count = f"{len(listing.revisions):,} revisions"
    if listing.continuation:
        count += " so far"
    order = "oldest first" if oldest_first else "newest first"
    lines = [f"# History of {listing.page.title}: {count}, {order}"]
    if listing.redirected_from:
        own_history = f"{page.history_url}&redirect=no"
        lines.append(f"[{listing.redirected_from} redirects here. Its own history is at {own_history}]")
    lines += [
        f"A revision: {page.site}/w/index.php?oldid=ID. Its changes: {page.site}/w/index.php?diff=ID",
        "| ID | time (UTC) | user | bytes | comment | tags |",
    ]
    for row in listing.revisions:
        lines.append(_history_row(row))

    if listing.continuation and listing.revisions:
        next_url = _next_history_url(listing, oldest_first)
        lines.append(
            f"[It goes on, after the last row above, at {next_url}. With &dir=prev the oldest come first.]"
        )
    return "\n".join(lines)


def _next_history_url(listing: _RevisionBatch, oldest_first: bool) -> str:
    url = f"{listing.page.history_url}&redirect=no"
    if oldest_first:
        url += "&dir=prev"
    last_row = listing.revisions[-1]
    return f"{url}&offset={_digits(last_row['timestamp'])}%7C{last_row['revid']}"


def _list_revisions(
    context: ToolContext, page: WikiPage, oldest_first: bool, parameters: dict[str, str]
) -> _RevisionBatch:
    """Return the revisions that a history's URL asks for, as many as a few requests give, as one batch."""
    options: dict[str, Any] = {
        "rvlimit": _REVISIONS_PER_REQUEST,
        "rvprop": "ids|timestamp|user|size|flags|comment|tags",
        "rvdir": "newer" if oldest_first else "older",
    }
    offset = parameters.get("offset", "")
    if offset:
        options["rvstart"], _, _ = offset.partition("|")

    with WebClient(context) as client:
        follow_redirect = parameters.get("redirect") != "no"
        first = _fetch_revisions(client, page, follow_redirect, **options)
        revisions = list(first.revisions)
        continuation = first.continuation
        for _request in range(_history_requests(context) - 1):
            if not continuation:
                break
            options |= continuation
            try:
                batch = _fetch_revisions(client, first.page, **options)
            except FetchError:  # the table says how to go on
                break
            revisions += batch.revisions
            continuation = batch.continuation

    revisions = [row for row in revisions if _is_past(offset, row, oldest_first)]
    return replace(first, revisions=revisions, continuation=continuation)


def _is_past(offset: str, row: Any, oldest_first: bool) -> bool:
    """Whether a row comes after an offset, such as 20220630220000|31. The API gives all of that second."""
    timestamp, _, revision_id = offset.partition("|")
    if _digits(row["timestamp"]) != _digits(timestamp):
        return True
    if not revision_id.isdecimal():
        return False
    if oldest_first:
        return int(row["revid"]) > int(revision_id)
    return int(row["revid"]) < int(revision_id)


def _digits(timestamp: str) -> str:
    """Return a time as the wiki's URLs have it: 2022-06-30T22:00:00Z becomes 20220630220000."""
    return _NOT_A_DIGIT.sub("", timestamp)


def _history_requests(context: ToolContext) -> int:
    if wikimedia.contact(context.settings):
        return HISTORY_REQUESTS
    return min(HISTORY_REQUESTS, _HISTORY_REQUESTS_WITHOUT_CONTACT)


def _history_row(row: Any) -> str:
    tags = row.get("tags", [])
    if row.get("minor", False) is not False:  # the API's older format marks it with an empty string
        tags = ["minor", *tags]
    cells = []
    for name in _HISTORY_COLUMNS:
        if f"{name}hidden" in row:  # by an administrator
            cells.append("(hidden)")
        else:
            cells.append(_table_cell(row.get(name, "")))
    cells.append(_table_cell(", ".join(tags)))
    return f"| {' | '.join(cells)} |"


def _table_cell(value: object) -> str:
    one_line = " ".join(str(value).split())
    return one_line.replace("|", "\\|")


def _fetch_revisions(
    client: WebClient, page: WikiPage, follow_redirect: bool = False, **options: Any
) -> _RevisionBatch:
    if "|" in page.title:  # no title has one, and the API would take it for several
        raise _no_page_error(client, page)
    query: dict[str, Any] = {"prop": "revisions", "titles": page.title, "iwurl": 1}
    if follow_redirect:
        query["redirects"] = 1
    reply = _query(client, page.site, **query, **options)
    redirects = reply["query"].get("redirects")
    entries = reply["query"].get("pages") or []
    if isinstance(entries, dict):  # the API's older format has them by id
        entries = list(entries.values())

    if entries and _NOT_A_PAGE.isdisjoint(entries[0]):
        return _RevisionBatch(
            page=WikiPage(page.site, entries[0]["title"]),
            revisions=entries[0].get("revisions", []),
            continuation=reply.get("continue", {}),
            redirected_from=redirects[0]["from"] if redirects else "",
        )
    if follow_redirect and redirects:  # it leads to no page here, but has revisions of its own
        return _fetch_revisions(client, page, **options)
    elsewhere = reply["query"].get("interwiki")  # for a title such as de:Hafen
    if elsewhere:
        raise ToolError(f"{page.title!r} is on another wiki. Use its URL: {elsewhere[0].get('url')}")
    raise _no_page_error(client, page)


def _no_page_error(client: WebClient, page: WikiPage) -> ToolError:
    message = f"{urlsplit(page.site).hostname} has no page {page.title!r}. "
    try:
        hits = search(client.context, page.title, client.deadline, page.site)
    except ToolError:
        hits = []
    if hits:
        titles = [hit.title for hit in hits[:_MAX_SIMILAR_TITLES]]
        message += f"Similar titles: {'; '.join(titles)}. "
    message += "For a deleted page or another site, read 'https://web.archive.org/web/YYYYMMDD/' + its URL."
    return ToolError(message)


def _query(client: WebClient, site: str, **options: Any) -> Any:
    """Send a query to a wiki's API and return its reply, or raise ToolError with the API's complaint."""
    params = {"action": "query", "format": "json", "formatversion": 2, **options}
    reply = client.json(f"{site}/w/api.php", params=params)
    complaint = None
    if isinstance(reply, dict):
        if "query" in reply:
            return reply
        complaint = reply.get("error", {}).get("info")
    raise ToolError(f"Wikipedia did not take the request: {complaint or 'its reply has an unexpected form'}")


def _url_parameters(url: str) -> dict[str, str]:
    return dict(parse_qsl(urlsplit(url).query))
