"""A wiki's API and old revisions, as a handler for `serve`. test_mediawiki.py tries a real one."""

import re

# Each revision's id, time and text. A text of None has been hidden by an administrator.
REVISIONS = {
    "Port Crate": [
        (1, "2019-03-01T10:00:00Z", "A port with 12 cranes"),
        (2, "2022-06-30T22:00:00Z", "A port with 14 cranes"),
        (3, "2023-01-01T00:00:01Z", "A port with 19 cranes"),
    ],
    "Old Quay": [
        (4, "2018-01-01T00:00:00Z", "2 cranes"),
        (5, "2021-01-01T00:00:00Z", "#REDIRECT [[Port Crate]]"),
    ],
    "New Name": [(6, "2024-01-01T00:00:00Z", "#REDIRECT [[Port Crate]]")],
    "Escaped": [(7, "2020-01-01T00:00:00Z", "#redirect[[Port%20Crate&nbsp;]]")],
    "Hafen": [(8, "2020-01-01T00:00:00Z", "#WEITERLEITUNG [[Port Crate]]")],
    "Berths": [(9, "2020-01-01T00:00:00Z", "#See [[Port Crate]]\n#Then count 9 berths")],
    "Loop": [(10, "2020-01-01T00:00:00Z", "#REDIRECT [[Loop]]")],
    "Libel": [(11, "2020-01-01T00:00:00Z", None)],
}
REDIRECTS = dict.fromkeys(["Old Quay", "New Name", "Escaped", "Hafen"], "Port Crate") | {"Loop": "Loop"}
SHAPES = {
    "slots": lambda main: {"slots": {"main": main}},
    "starred": lambda main: {"slots": {"main": {"*": main["content"]} if "content" in main else main}},
    "flat": lambda main: main,
}
LARGEST_BATCH = 2


def mediawiki(request, shape="slots"):
    query = request.query
    if request.path != "/w/api.php":
        texts = {str(number): text for rows in REVISIONS.values() for number, _, text in rows}
        return f"<p>{texts[query.get('oldid', '3')]}</p>"
    if query.get("format") != "json":
        return "<h1>MediaWiki API result</h1>"
    if query.get("list") == "search":
        return _search(query)
    if query.get("siprop") == "magicwords":
        return {"query": {"magicwords": [{"name": "redirect", "aliases": ["#WEITERLEITUNG", "#REDIRECT"]}]}}
    return _revisions(query, shape)


def _search(query):
    """Only the text has the word `cranes`, and a wiki may search titles alone unless it is told otherwise."""
    hit = {"title": "Port Crate", "snippet": 'a <span class="searchmatch">port</span> &amp; more'}
    is_missed = query["srsearch"] == "cranes" and query.get("srwhat") != "text"
    return {"query": {"search": [] if is_missed else [hit]}}


def _revisions(query, shape):
    title = query["titles"]
    if "|" in title:
        return {"error": {"code": "invalidparammix", "info": "rvlimit may only be used on a single page."}}
    if title.startswith("Special:"):
        return {"query": {"pages": [{"title": title, "special": True}]}}
    if title.startswith("de:"):
        url = {"url": f"https://de.wikipedia.org/wiki/{title[3:]}"} if "iwurl" in query else {}
        return {"query": {"interwiki": [{"title": title, "iw": "de", **url}]}}
    if title not in REVISIONS:
        return {"query": {"pages": [{"title": title, "missing": True}]}}

    found = {}
    if "redirects" in query and title in REDIRECTS:
        found["redirects"] = [{"from": title, "to": REDIRECTS[title]}]
        title = REDIRECTS[title]
        if title in REDIRECTS:
            return {"query": found}

    rows = _from_start(REVISIONS[title], query)
    size = min(int(query["rvlimit"]), LARGEST_BATCH)
    page = {"title": title}
    if rows:
        page["revisions"] = [_revision(row, query["rvprop"].split("|"), shape) for row in rows[:size]]
    found["pages"] = {"7": page} if shape == "starred" else [page]
    if len(rows) <= size:
        return {"query": found}
    number, time, _ = rows[size]
    return {"query": found, "continue": {"rvcontinue": f"{_digits(time)}|{number}", "continue": "||"}}


def _from_start(rows, query):
    """The rows in order. A start counts in its own second."""
    start, _, _ = query.get("rvcontinue", query.get("rvstart", "")).partition("|")
    if query["rvdir"] == "older":
        return [row for row in reversed(rows) if not start or _digits(row[1]) <= _digits(start)]
    return [row for row in rows if _digits(row[1]) >= _digits(start)]


def _revision(row, wanted, shape):
    """Only the properties that were asked for."""
    number, time, text = row
    is_hidden = text is None
    properties = {
        "ids": {"revid": number},
        "timestamp": {"timestamp": time},
        "size": {"size": 9},
        "flags": {"minor": number == 2},
        "tags": {"tags": []},
        "user": {"userhidden": True} if is_hidden else {"user": "Editor"},
        "comment": {"commenthidden": True} if is_hidden else {"comment": "a|b"},
        "content": SHAPES[shape]({"texthidden": True} if is_hidden else {"content": text}),
    }
    revision = {}
    for name in wanted:
        revision |= properties[name]
    return revision


def _digits(time):
    return re.sub(r"\D", "", time)
