"""Finds a URL's captures in the Wayback Machine. It writes a time as a timestamp: YYYYMMDDhhmmss."""

import json
import re
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from tools import ToolContext, ToolError
from tools.web import answer_keys
from tools.web.deadline import HostPacer
from tools.web.guard import endpoint
from tools.web.http_client import WebClient

WAYBACK = "https://web.archive.org"
AVAILABILITY = "https://archive.org/wayback/available"
INDEX_INTERVAL_SECONDS = 2.0  # it allows 30 requests a minute
_TIMESTAMP_DIGITS = 14
_MAX_LISTED = 5000
_INDEX_SECONDS = 70
_ONLY_THE_LAST = -1  # as the index's `limit`
_ONE_FOR_EACH_DAY = "timestamp:8"  # as its `collapse`
_pacer = HostPacer()


@dataclass(frozen=True)
class Lead:
    """Where to ask for a capture. The archive may redirect from there to a capture of another date."""

    url: str
    source: Literal["index", "availability", "own address"]
    """Which API named the capture. With neither, the address has only the date that is wanted."""


def find(context: ToolContext, url: str, moment: datetime) -> Lead:
    """Return the way to a URL's last capture by `moment`, or else to the closest one."""
    url = _checked_url(context, url)
    wanted = _timestamp(moment)
    both_answered = True
    try:
        earlier_timestamps = _capture_timestamps(context, url, to=wanted, limit=_ONLY_THE_LAST)
        if earlier_timestamps:
            return Lead(_capture_url(url, earlier_timestamps[-1]), "index")
    except ToolError:  # the index is often overloaded while the rest of the archive answers
        both_answered = False
    try:
        closest = _closest_timestamp(context, url, wanted)
        if closest:
            return Lead(_capture_url(url, closest), "availability")
    except ToolError:
        both_answered = False

    if both_answered:
        raise no_capture_error(url)
    return own_address(context, url, moment)


def own_address(context: ToolContext, url: str, moment: datetime) -> Lead:
    """Return the address that redirects to the capture closest to `moment`. It needs neither API."""
    return Lead(_capture_url(_checked_url(context, url), _timestamp(moment)), "own address")


def captured_on(lead: Lead, final_url: str) -> str:
    """Return the day of the capture that a lead led to, or "" if the archive has not said."""
    timestamp = _confirmed_timestamp(lead, final_url)
    return _day(timestamp) if timestamp else ""


def describe(lead: Lead, final_url: str, moment: datetime) -> str:
    """Tell the model the date of the capture that a lead led to, and how it relates to `moment`."""
    wanted = _timestamp(moment)
    timestamp = _confirmed_timestamp(lead, final_url)
    if not timestamp:
        return f"The archive did not say when this was captured. It may be LATER than {_day(wanted)}."
    if timestamp > wanted:
        description = f"Captured on {_day(timestamp)}, the closest, but LATER than {_day(wanted)}."
        if lead.source == "own address":
            description += " There may be an earlier one: try an earlier date."
        return description
    if lead.source == "index" and final_url == lead.url:
        return f"Captured on {_day(timestamp)}, the last by {_day(wanted)}."
    return f"Captured on {_day(timestamp)}, the closest to {_day(wanted)}."


def _confirmed_timestamp(lead: Lead, final_url: str) -> str:
    reached = _match_capture(final_url)
    asked = _match_capture(lead.url)
    if not reached or not asked or len(reached["timestamp"]) != _TIMESTAMP_DIGITS:
        return ""
    if lead.source == "own address" and reached["timestamp"] == asked["timestamp"]:
        return ""  # it is only the date that we wrote
    return reached["timestamp"]


def captures(context: ToolContext, url: str) -> str:
    """Return the days on which a URL was captured, as text grouped by year."""
    url = _checked_url(context, url)
    try:
        timestamps = _capture_timestamps(context, url, collapse=_ONE_FOR_EACH_DAY, limit=_MAX_LISTED)
    except ToolError as error:
        raise ToolError(f"{error} With a date, archived() can do without this list.") from None
    if not timestamps:
        raise no_capture_error(url)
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


def is_capture(url: str) -> bool:
    return _match_capture(url) is not None


def _capture_url(url: str, timestamp: str) -> str:
    return f"{WAYBACK}/web/{timestamp}id_/{url}"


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
        _pacer.wait(WAYBACK, INDEX_INTERVAL_SECONDS, client.deadline)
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


def no_capture_error(url: str) -> ToolError:
    return ToolError(
        f"The Wayback Machine has no capture of {url}. Try it without its query, or the site's front page."
    )


def _timestamp(moment: datetime) -> str:
    return f"{moment:%Y%m%d%H%M%S}"


def _day(timestamp: str) -> str:
    """Return a timestamp's day as YYYY-MM-DD."""
    return f"{timestamp[:4]}-{timestamp[4:6]}-{timestamp[6:8]}"
