"""The parts of the practice site that a plain download cannot read: a form, an API, a cookie and a script."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from random import Random

from harness.practice import isles
from harness.practice.write_documents import html_page, html_table

_rng = Random("varrow-services")
_NAMES = [island.name for island in isles.ISLANDS]
_LANDINGS_PER_PAGE = 10
_MAX_PAGE_DIGITS = 9
_JSON = {"Content-Type": "application/json"}

BOATS = [(f"VR{100 + number}", _rng.choice(_NAMES), _rng.randint(6, 24)) for number in range(80)]
LANDINGS = [(_rng.choice(["cod", "herring", "ling"]), _rng.randint(20, 900)) for _ in range(1200)]
TIDES_CM = {name: _rng.randint(280, 520) for name in _NAMES}
PUFFINS = dict(zip(_NAMES, _rng.sample(range(300, 9000), len(_NAMES)), strict=True))

_PUFFIN_METHOD = (
    "<p>Wardens count the burrows of every island in June, and count again after "
    "rain, since a wet entrance shows whether a pair is at home.</p>"
)
_PUFFIN_TABLE = (
    '<h2>Pairs counted</h2><table id="pairs"></table><script>fetch("/api/puffins").then(r => r.json())'
    '.then(rows => pairs.innerHTML = "<tr><th>Island<th>Pairs" + rows.map(r => `<tr><td>${r[0]}<td>${r[1]}`)'
    '.join(""))</script>'
)
PAGES = {
    "Varrow boat register": (
        '<p>Look up the fishing boats of a home island.</p><form method="post" action="/register">'
        '<input type="hidden" name="edition" value="current"><label>Island <input name="island"></label>'
        "<button>Search</button></form>"
    ),
    "Varrow fish landings API": (
        '<p>Every landing of 2021 is in <a href="/api/landings">the API</a>, as JSON, ten to a page. '
        "The Link header names the next page.</p>"
    ),
    "Varrow tide tables": (
        '<p>Please <a href="/terms/accept">accept the terms</a>, and then open '
        '<a href="/tides">the highest tides</a>.</p>'
    ),
    # With so much text, the page looks complete before its script has run.
    "Varrow puffin survey": _PUFFIN_METHOD * 30 + _PUFFIN_TABLE,
}
"""The body of each page that leads to one of these parts, by its title."""


@dataclass(frozen=True)
class Served:
    """What the site sends back. It is HTML, unless the headers say otherwise."""

    body: str
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)


def respond(method: str, path: str, fields: Mapping[str, str], cookies: str) -> Served | None:
    """Answer a request with its query or form `fields`, or return None if the path is not one of these."""
    match method, path:
        case "POST", "/register" if fields.get("edition") == "current":
            return _boats_of(fields.get("island", ""))
        case _, "/register":
            return Served(html_page("Boats", "<p>Send the whole form, by POST.</p>"), status=400)
        case "GET", "/api/landings":
            return _landings(fields.get("page", "1"))
        case "GET", "/api/puffins":
            return Served(json.dumps(list(PUFFINS.items())), headers=_JSON)
        case "GET", "/terms/accept":
            thanks = html_page("Terms", "<p>Thank you.</p>")
            return Served(thanks, headers={"Set-Cookie": "terms=accepted; Path=/"})
        case "GET", "/tides":
            return _tides(cookies)
    return None


def _boats_of(wanted_island: str) -> Served:
    rows: list[tuple[object, ...]] = [("Number", "Island", "Metres")]
    for number, island, metres in BOATS:
        if island.lower() == wanted_island.strip().lower():
            rows.append((number, island, metres))
    return Served(html_page("Boats", html_table(rows)))


def _landings(page_field: str) -> Served | None:
    digits = page_field[:_MAX_PAGE_DIGITS]
    if not digits.isdecimal():
        return None
    page = int(digits)
    end = page * _LANDINGS_PER_PAGE
    start = end - _LANDINGS_PER_PAGE
    rows = [{"species": species, "kg": kg} for species, kg in LANDINGS[start:end]]
    headers = dict(_JSON)
    if end < len(LANDINGS):
        headers["Link"] = f'</api/landings?page={page + 1}>; rel="next"'
    return Served(json.dumps(rows), headers=headers)


def _tides(cookies: str) -> Served:
    if "terms=accepted" in cookies:
        body = html_table([("Island", "cm"), *TIDES_CM.items()])
    else:
        body = '<p><a href="/terms/accept">Accept the terms</a> first.</p>'
    return Served(html_page("Highest tides", body))
