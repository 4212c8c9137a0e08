"""Works with what `archived` returns: a history as a table, the edit that added something, a difference."""

import bisect
import difflib
import re
from collections.abc import Callable
from typing import Any

import pandas

_COLUMNS = ["id", "time", "user", "bytes", "comment", "tags"]
_EDIT_ROW = re.compile(r"\| \d+ \| \d{4}-")  # | 1234 | 2021-06-30T22:00:00Z | ...
_CELL_BORDER = re.compile(r"(?<!\\)\|")
_REVISION_URL = re.compile(r"A revision: (?P<start>\S+oldid=)ID")
_NEXT_PART = re.compile(r"\[It goes on, after the last row above, at (?P<url>\S+)\. ")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n+")


def edits(*histories: str) -> pandas.DataFrame:
    """Return the edits in the text of a Wikipedia history, or of its several parts, oldest first."""
    revision_url = _REVISION_URL.search(histories[0])
    if not revision_url:
        raise ValueError("This is no Wikipedia history. Pass what archived(title) returns, with no date.")
    rows = []
    for line in "\n".join(histories).splitlines():
        if _EDIT_ROW.match(line):
            cells = _CELL_BORDER.split(line)[1:-1]
            rows.append([cell.strip().replace("\\|", "|") for cell in cells])

    table = pandas.DataFrame(rows, columns=_COLUMNS).drop_duplicates("id")
    table["url"] = revision_url["start"] + table["id"]
    table["id"] = table["id"].astype(int)
    table["time"] = pandas.to_datetime(table["time"]).dt.tz_localize(None)
    table["bytes"] = pandas.to_numeric(table["bytes"], errors="coerce")
    table = table.sort_values(["time", "id"], ignore_index=True)
    table["added"] = table["bytes"].diff()

    more = _NEXT_PART.search(histories[-1])
    if more:
        print(f"This is only a part of the history. Also pass edits() the text of read({more['url']!r}).")
    return table


def first_with(history: pandas.DataFrame, holds: Callable[[str], bool]) -> dict[str, Any]:
    """Return the edit from which `holds(url)` is true, by halving. It must be true of the last one.

    If the thing was removed and put back, this may be the later time. Then try again on the rows before.
    """
    urls = list(history["url"])
    if not holds(urls[-1]):
        raise ValueError("The last of these versions does not have it. End the table at one that does.")
    place = bisect.bisect_left(urls, True, hi=len(urls) - 1, key=lambda url: bool(holds(url)))
    return dict(history.iloc[place].to_dict())


def changes(old: str, new: str) -> str:
    """Return the sentences and lines that were removed (-) or added (+)."""
    difference = difflib.unified_diff(_SENTENCE_END.split(old), _SENTENCE_END.split(new), n=0, lineterm="")
    lines = [line for line in list(difference)[2:] if not line.startswith("@@")]
    return "\n".join(lines) or "The two are the same."
