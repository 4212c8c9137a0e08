"""Wikipedia and its sister sites: search, the revision in force at a date, and a page's history."""

import re
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from urllib.parse import parse_qsl, quote, unquote, urlsplit

from tools import ToolContext, ToolError
from tools.web.deadline import Deadline
from tools.web.hits import MAX_HITS, Hit, strip_markup
from tools.web.http_client import WebClient
from tools.web.wayback import PastVersion

WIKIPEDIA = "https://en.wikipedia.org"
HISTORY_REQUESTS = 10
_REVISIONS_PER_REQUEST = 500
_MAX_REDIRECTS = 3
_MAX_SIMILAR_TITLES = 5
_HISTORY_PARAMETERS = {"title", "action", "limit", "offset", "dir"}
_HISTORY_COLUMNS = ("revid", "timestamp", "user", "size", "comment")
_PROJECTS = "wikipedia|wiktionary|wikiquote|wikisource|wikibooks|wikinews|wikivoyage|wikiversity|wikimedia"
_SITE = re.compile(rf"https?://(?P<language>[a-z-]+)(?:\.m)?\.(?P<project>{_PROJECTS})\.org/")
# `#REDIRECT [[Title]]`, with the first word in any language.
_REDIRECT = re.compile(r"\s*#[^\W\d]+\s*+:?\s*\[\[:?(?P<title>[^\]|#]+)")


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
class _RevisionBatch:
    """One reply of the API about a page's revisions."""

    page: WikiPage
    """The page under its proper title."""
    revisions: list[Any]
    continuation: dict[str, str]
    """The options that ask for the next batch. It is empty after the last."""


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
        reply = _query(client, site, list="search", srsearch=query, srlimit=MAX_HITS)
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
            page = batch.page
            row = batch.revisions[0]
            redirect = _REDIRECT.match(_wikitext(row))
            if not redirect:
                break
            page = WikiPage(page.site, redirect["title"].strip())
    description = (
        f"{page.title} on {moment:%Y-%m-%d}: revision {row['revid']} of {row['timestamp']}. "
        "Templates and images show as they are today; add &action=raw to the URL for the source text."
    )
    return PastVersion(f"{page.site}/w/index.php?oldid={row['revid']}", description)


def _last_revision_by(client: WebClient, page: WikiPage, moment: datetime) -> _RevisionBatch:
    """Return a batch of that one revision, or raise ToolError if the page is younger than `moment`."""
    options = {
        "rvlimit": 1,
        "rvprop": "ids|timestamp|user|content",
        "rvslots": "main",
        "rvdir": "older",
        "rvstart": f"{moment:%Y-%m-%dT%H:%M:%SZ}",
    }
    batch = _fetch_revisions(client, page, **options)
    if not batch.revisions:  # the title came later, but the page may be older under another name
        batch = _fetch_revisions(client, batch.page, redirects=1, **options)
    if not batch.revisions:
        raise ToolError(
            f"{batch.page.title!r} has no revision by {moment:%Y-%m-%d}. "
            f"archived({batch.page.url!r}) lists its versions."
        )
    return batch


def _wikitext(row: Any) -> str:
    """Return a revision's source text, wherever this version of the API puts it."""
    main_slot = row.get("slots", {}).get("main", row)
    return main_slot.get("content") or main_slot.get("*") or ""


def history(context: ToolContext, url: str) -> str:
    """Return a table of revisions for the URL of a history page."""
    page = page_at(url)
    assert page
    parameters = _url_parameters(url)
    oldest_first = parameters.get("dir") == "prev"
    listing = _list_revisions(context, page, oldest_first, parameters.get("offset"))
    page = listing.page

    count = f"{len(listing.revisions):,} revisions"
    if listing.continuation:
        count += " so far"
    order = "oldest first" if oldest_first else "newest first"
    lines = [
        f"# History of {page.title}: {count}, {order}",
        f"A revision: {page.site}/w/index.php?oldid=ID. Its changes: {page.site}/w/index.php?diff=ID",
        "| ID | time (UTC) | user | bytes | comment | tags |",
    ]
    for row in listing.revisions:
        lines.append(_history_row(row))

    if listing.continuation:
        next_url = page.history_url
        if oldest_first:
            next_url += "&dir=prev"
        next_url += f"&offset={listing.revisions[-1]['timestamp']}"
        lines.append(
            f"[It goes on, from the last row above, at {next_url}. With &dir=prev the oldest come first.]"
        )
    return "\n".join(lines)


def _list_revisions(
    context: ToolContext, page: WikiPage, oldest_first: bool, offset: str | None
) -> _RevisionBatch:
    """Return the revisions from `offset` on, as many as HISTORY_REQUESTS give, as one batch."""
    options: dict[str, Any] = {
        "rvlimit": _REVISIONS_PER_REQUEST,
        "rvprop": "ids|timestamp|user|size|flags|comment|tags",
        "rvdir": "newer" if oldest_first else "older",
        "redirects": 1,
    }
    if offset:
        timestamp, _, _revision_id = offset.partition("|")
        options["rvstart"] = timestamp

    revisions = []
    with WebClient(context) as client:
        for _request in range(HISTORY_REQUESTS):
            batch = _fetch_revisions(client, page, **options)
            page = batch.page
            revisions += batch.revisions
            if not batch.continuation:
                break
            options |= batch.continuation
    return _RevisionBatch(page, revisions, batch.continuation)


def _history_row(row: Any) -> str:
    tags = row.get("tags", [])
    if row.get("minor", False) is not False:  # the API's older format marks it with an empty string
        tags = ["minor", *tags]
    cells = [_table_cell(row.get(name, "")) for name in _HISTORY_COLUMNS]
    cells.append(_table_cell(", ".join(tags)))
    return f"| {' | '.join(cells)} |"


def _table_cell(value: object) -> str:
    one_line = " ".join(str(value).split())
    return one_line.replace("|", "\\|")


def _fetch_revisions(client: WebClient, page: WikiPage, **options: Any) -> _RevisionBatch:
    reply = _query(client, page.site, prop="revisions", titles=page.title, **options)
    entries = reply["query"].get("pages") or []
    if isinstance(entries, dict):  # the API's older format has them by id
        entries = list(entries.values())
    if not entries or "missing" in entries[0] or "invalid" in entries[0]:
        raise _no_page_error(client, page)
    entry = entries[0]
    return _RevisionBatch(
        page=WikiPage(page.site, entry["title"]),
        revisions=entry.get("revisions", []),
        continuation=reply.get("continue", {}),
    )


def _no_page_error(client: WebClient, page: WikiPage) -> ToolError:
    message = f"{urlsplit(page.site).hostname} has no page {page.title!r}. "
    hits = search(client.context, page.title, client.deadline, page.site)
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
