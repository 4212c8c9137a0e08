"""Finds a URL's captures in the Wayback Machine. It writes a time as a timestamp: YYYYMMDDhhmmss."""

import json
import re
from dataclasses import dataclass
from datetime import datetime

from tools import ToolContext, ToolError
from tools.web import answer_keys
from tools.web.guard import endpoint
from tools.web.http_client import WebClient

WAYBACK = "https://web.archive.org"
AVAILABILITY = "https://archive.org/wayback/available"
_MAX_LISTED = 5000
_INDEX_SECONDS = 70
_ONLY_THE_LAST = -1  # as the index's `limit`
_ONE_FOR_EACH_DAY = "timestamp:8"  # as its `collapse`


@dataclass(frozen=True)
class PastVersion:
    """Where a page's earlier version can be read, and a sentence that tells the model which one it is."""

    url: str
    description: str


def capture(context: ToolContext, url: str, moment: datetime) -> PastVersion:
    """Return a URL's last capture by `moment`, or else the closest one."""
    url = _checked_url(context, url)
    wanted = f"{moment:%Y%m%d%H%M%S}"
    earlier_timestamps = []
    index_error = None
    try:
        earlier_timestamps = _capture_timestamps(context, url, to=wanted, limit=_ONLY_THE_LAST)
    except ToolError as error:  # the index is often overloaded while the other service answers
        index_error = error

    timestamp: str | None
    if earlier_timestamps:
        timestamp = earlier_timestamps[-1]
        relation = "the last by"
    else:
        timestamp = _closest_timestamp(context, url, wanted)
        relation = "the closest to"
    if not timestamp and index_error:
        raise ToolError(f"The Wayback Machine's index is down, so a capture may exist. {index_error}")
    if not timestamp:
        raise _no_capture_error(url)
    if timestamp > wanted:
        relation = "the closest, but LATER than"
    return PastVersion(
        url=f"{WAYBACK}/web/{timestamp}id_/{url}",
        description=f"Captured on {_day(timestamp)}, {relation} {_day(wanted)}.",
    )


def captures(context: ToolContext, url: str) -> str:
    """Return the days on which a URL was captured, as text grouped by year."""
    url = _checked_url(context, url)
    timestamps = _capture_timestamps(context, url, collapse=_ONE_FOR_EACH_DAY, limit=_MAX_LISTED)
    if not timestamps:
        raise _no_capture_error(url)
    days_by_year: dict[str, list[str]] = {}
    for timestamp in timestamps:
        year = timestamp[:4]
        days_by_year.setdefault(year, []).append(_day(timestamp))

    lines = [f"# Days on which the Wayback Machine captured it ({len(timestamps):,})"]
    for year, days in days_by_year.items():
        lines.append(f"## {year}")
        lines.append(", ".join(days))
    if len(timestamps) >= _MAX_LISTED:
        lines.append("[There are later ones too.]")
    return "\n".join(lines)


def unwrapped(url: str) -> str:
    """Rewrite a capture's URL so that it gives the original bytes, without the archive's toolbar."""
    return _with_mode(url, "id_")


def with_scripts(url: str) -> str:
    """Rewrite a capture's URL so that its scripts and their data load from the archive too."""
    return _with_mode(url, "if_")


def original(url: str) -> str:
    """Return the URL that a capture is a copy of. Any other URL is returned as it is."""
    match = _match_capture(url)
    if not match:
        return url
    if "://" in match["original"]:
        return match["original"]
    return f"http://{match['original']}"


def _with_mode(url: str, mode: str) -> str:
    match = _match_capture(url)
    if not match:
        return url
    return f"{WAYBACK}/web/{match['timestamp']}{mode}/{match['original']}"


def _match_capture(url: str) -> re.Match[str] | None:
    _, _, host = WAYBACK.partition("://")
    path = r"/web/(?P<timestamp>\d+)(?P<mode>[a-z]{2}_)?/(?P<original>.+)"
    return re.match(f"https?://{re.escape(host)}{path}", url)


def _checked_url(context: ToolContext, url: str) -> str:
    """Return the URL to look up. Raise ToolError if it is no web address, or holds published answers."""
    url, _, _ = original(url).partition("#")
    endpoint(url)
    answer_keys.refuse(context, url)
    return url


def _capture_timestamps(context: ToolContext, url: str, **options: object) -> list[str]:
    """Ask the index for the timestamps of a URL's successful captures, oldest first."""
    query = {"url": url, "output": "json", "filter": "statuscode:200", **options}
    with WebClient(context, _INDEX_SECONDS) as client:
        body = client.body(f"{WAYBACK}/cdx/search/cdx", params=query)
    try:
        table = json.loads(body.strip() or "[]")
        if not table:
            return []
        header, *rows = table
        return [str(row[header.index("timestamp")]) for row in rows if row]
    except (ValueError, LookupError, TypeError, AttributeError):
        raise ToolError("The Wayback Machine's reply has an unexpected form. Try again later.") from None


def _closest_timestamp(context: ToolContext, url: str, wanted: str) -> str | None:
    with WebClient(context, _INDEX_SECONDS) as client:
        reply = client.json(AVAILABILITY, params={"url": url, "timestamp": wanted})
    try:
        closest = reply["archived_snapshots"]["closest"]
        if not closest.get("available", True):
            return None
        return str(closest["timestamp"])
    except (LookupError, TypeError):
        return None


def _no_capture_error(url: str) -> ToolError:
    return ToolError(
        f"The Wayback Machine has no capture of {url}. Try it without its query, or the site's front page."
    )


def _day(timestamp: str) -> str:
    """Return a timestamp's day as YYYY-MM-DD."""
    return f"{timestamp[:4]}-{timestamp[4:6]}-{timestamp[6:8]}"
