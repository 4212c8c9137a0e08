"""The parts of the practice site that a plain download cannot read: a form, an API, a cookie and a script."""

import json
from collections.abc import Mapping
from random import Random

from harness.practice import isles
from harness.practice.write_documents import html_page, html_table

Reply = tuple[int, dict[str, str], str]
"""A status, headers and a body."""

_rng = Random("varrow-services")
_NAMES = [island.name for island in isles.ISLANDS]
_PER_PAGE = 10
BOATS = [(f"VR{100 + number}", _rng.choice(_NAMES), _rng.randint(6, 24)) for number in range(80)]
LANDINGS = [(_rng.choice(["cod", "herring", "ling"]), _rng.randint(20, 900)) for _ in range(1200)]
TIDES_CM = {name: _rng.randint(280, 520) for name in _NAMES}
PUFFINS = dict(zip(_NAMES, _rng.sample(range(300, 9000), len(_NAMES)), strict=True))

PAGES = {
    "Varrow boat register": '<p>Look up the fishing boats of a home island.</p><form method="post" '
    'action="/register"><input type="hidden" name="edition" value="current"><label>Island <input '
    'name="island"></label><button>Search</button></form>',
    "Varrow fish landings API": '<p>Every landing of 2021 is in <a href="/api/landings">the API</a>, as '
    "JSON, ten to a page. The Link header names the next page.</p>",
    "Varrow tide tables": '<p>Please <a href="/terms/accept">accept the terms</a>, and then open '
    '<a href="/tides">the highest tides</a>.</p>',
    "Varrow puffin survey": "<p>Wardens count the burrows of every island in June, and count again after "
    "rain, since a wet entrance shows whether a pair is at home.</p>"
    * 30
    + '<h2>Pairs counted</h2><table id="pairs"></table><script>fetch("/api/puffins").then(r => r.json())'
    '.then(rows => pairs.innerHTML = "<tr><th>Island<th>Pairs" + rows.map(r => `<tr><td>${r[0]}<td>${r[1]}`)'
    '.join(""))</script>',
}


def respond(method: str, path: str, fields: Mapping[str, str], cookies: str) -> Reply | None:
    """Answer a request with its query or form `fields`, or return None if the path is not one of these."""
    as_json = {"Content-Type": "application/json"}
    match method, path:
        case "POST", "/register" if fields.get("edition") == "current":
            found = [boat for boat in BOATS if boat[1].lower() == fields.get("island", "").strip().lower()]
            return 200, {}, html_page("Boats", html_table([("Number", "Island", "Metres"), *found]))
        case _, "/register":
            return 400, {}, html_page("Boats", "<p>Send the whole form, by POST.</p>")
        case "GET", "/api/landings" if fields.get("page", "1")[:9].isdecimal():
            end = (page := int(fields.get("page", "1")[:9])) * _PER_PAGE
            link = {"Link": f'</api/landings?page={page + 1}>; rel="next"'} if end < len(LANDINGS) else {}
            rows = [{"species": species, "kg": kg} for species, kg in LANDINGS[end - _PER_PAGE : end]]
            return 200, as_json | link, json.dumps(rows)
        case "GET", "/api/puffins":
            return 200, as_json, json.dumps(list(PUFFINS.items()))
        case "GET", "/terms/accept":
            return 200, {"Set-Cookie": "terms=accepted; Path=/"}, html_page("Terms", "<p>Thank you.</p>")
        case "GET", "/tides" if "terms=accepted" in cookies:
            return 200, {}, html_page("Highest tides", html_table([("Island", "cm"), *TIDES_CM.items()]))
        case "GET", "/tides":
            return (
                200,
                {},
                html_page("Highest tides", '<p><a href="/terms/accept">Accept the terms</a> first.</p>'),
            )
    return None
