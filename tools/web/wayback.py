"""Finds a URL's captures in the Wayback Machine."""

import json
import re
from datetime import datetime

from tools import ToolContext, ToolError
from tools.web import answer_keys
from tools.web.guard import endpoint
from tools.web.http_client import Client

WAYBACK = "https://web.archive.org"
AVAILABILITY = "https://archive.org/wayback/available"
_MAX_LISTED = 5000
_INDEX_SECONDS = 70


def capture(context: ToolContext, url: str, moment: datetime) -> tuple[str, str]:
    """Return the URL of the last capture by `moment`, or else the closest, and a sentence with its date."""
    url, wanted = _checked_url(context, url), f"{moment:%Y%m%d%H%M%S}"
    index_error = None
    try:
        stamps = _capture_times(context, url, to=wanted, limit=-1)
    except ToolError as error:  # the index is often overloaded while the other service answers
        stamps, index_error = [], error
    stamp = stamps[-1] if stamps else _closest(context, url, wanted)
    if not stamp and index_error:
        raise ToolError(f"The Wayback Machine's index is down, so a capture may exist. {index_error}")
    if not stamp:
        raise _no_capture_error(url)
    if stamp > wanted:
        relation = "the closest, but LATER than"
    else:
        relation = "the last by" if stamps else "the closest to"
    return f"{WAYBACK}/web/{stamp}id_/{url}", f"Captured on {_day(stamp)}, {relation} {_day(wanted)}."


def captures(context: ToolContext, url: str) -> str:
    """Return the days on which a URL was captured, as text grouped by year."""
    url = _checked_url(context, url)
    stamps = _capture_times(context, url, collapse="timestamp:8", limit=_MAX_LISTED)
    if not stamps:
        raise _no_capture_error(url)
    years: dict[str, list[str]] = {}
    for stamp in stamps:
        years.setdefault(stamp[:4], []).append(_day(stamp))
    lines = [f"# Days on which the Wayback Machine captured it ({len(stamps):,})"]
    lines += [f"## {year}\n{', '.join(days)}" for year, days in years.items()]
    if len(stamps) >= _MAX_LISTED:
        lines.append("[There are later ones too.]")
    return "\n".join(lines)


def unwrapped(url: str) -> str:
    """Rewrite a capture's URL so that it gives the original bytes, without the archive's toolbar."""
    found = _match_capture(url)
    return f"{WAYBACK}/web/{found[1]}id_/{found[2]}" if found else url


def with_scripts(url: str) -> str:
    """Rewrite a capture's URL so that its scripts and their data load from the archive too."""
    found = _match_capture(url)
    return f"{WAYBACK}/web/{found[1]}if_/{found[2]}" if found else url


def original(url: str) -> str:
    """Return the URL that a capture is a copy of. Any other URL is returned as it is."""
    found = _match_capture(url)
    if not found:
        return url
    return found[2] if "://" in found[2] else f"http://{found[2]}"


def _match_capture(url: str) -> re.Match[str] | None:
    return re.match(rf"https?://{re.escape(WAYBACK.partition('://')[2])}/web/(\d+)(?:[a-z]{{2}}_)?/(.+)", url)


def _checked_url(context: ToolContext, url: str) -> str:
    url = original(url).partition("#")[0]
    endpoint(url)
    answer_keys.refuse(context, url)
    return url


def _capture_times(context: ToolContext, url: str, **options: object) -> list[str]:
    """Return the timestamps of a URL's successful captures, oldest first."""
    query = {"url": url, "output": "json", "filter": "statuscode:200", **options}
    with Client(context, _INDEX_SECONDS) as client:
        body = client.body(f"{WAYBACK}/cdx/search/cdx", params=query)
    try:
        header, *rows = json.loads(body.strip() or "[]") or [["timestamp"]]
        return [str(row[header.index("timestamp")]) for row in rows if row]
    except (ValueError, LookupError, TypeError, AttributeError):
        raise ToolError("The Wayback Machine's reply has an unexpected form. Try again later.") from None


def _closest(context: ToolContext, url: str, stamp: str) -> str | None:
    with Client(context, _INDEX_SECONDS) as client:
        reply = client.json(AVAILABILITY, params={"url": url, "timestamp": stamp})
    try:
        closest = reply["archived_snapshots"]["closest"]
        return str(closest["timestamp"]) if closest.get("available", True) else None
    except (LookupError, TypeError):
        return None


def _no_capture_error(url: str) -> ToolError:
    return ToolError(
        f"The Wayback Machine has no capture of {url}. Try it without its query, or the site's front page."
    )


def _day(stamp: str) -> str:
    return f"{stamp[:4]}-{stamp[4:6]}-{stamp[6:8]}"
