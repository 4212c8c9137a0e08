"""The questions' website, for tests.fakes.server.Server. Each part needs more than a plain download."""

import base64
import itertools
import json
import math
from email.utils import formatdate
from urllib.parse import parse_qsl

from benchmarks.hard_questions import facts
from harness.practice import write_documents as write
from tests.fakes.server import Reply, Request

_TITLES = {
    "/permits": "Tarn county permit search",
    "/docs": "Tarn shop API documentation",
    "/wells": "Tarn well survey API",
    "/power": "Tarn power company downloads",
    "/race": "Tarn hill race results",
    "/bridges": "Tarn bridge inspection report",
    "/mirrors": "Tarn atlas mirrors",
    "/trail/1": "Tarn moor trail",
    "/marina": "Tarn marina fees",
}
_FIXED_PAGES = {
    "docs": (
        '<p>POST /orders with JSON {"cursor": ...} and the header X-Demo: open. Start with no cursor. '
        'GET <a href="/rates">/rates</a> gives NOK for one unit.</p>'
    ),
    "wells": "<p>GET /wells/N gives well N, from 1 to 150. The service is sometimes busy.</p>",
    "power": '<p><a href="/meters.zip">Meter readings</a>, for partners, by HTTP Basic login.</p>',
    "race": (
        "<p>The race climbs the hill twice, and penalties are added for missed gates.</p>" * 20
        + '<table id="t"></table><script src="/race.js"></script>'
    ),
    "bridges": '<p>The <a href="/bridges.pdf">report</a> has a page for each bridge, and errata.</p>',
    "mirrors": "".join(f'<p><a href="/mirrors/{town}">{town}</a></p>' for town in facts.MIRRORS),
    "marina": f"<p>A metre of boat costs <s>{facts.BERTH_FEE + 9}</s> {facts.BERTH_FEE} crowns a month.</p>",
}
_PERMIT_FORM = (
    '<form method="post"><input type="hidden" name="token" value="t91"><input name="town">'
    '<input name="page" value="1"><button>Go</button></form>'
)
_DIGIT_NAMES = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
_SEARCH_RESULTS = 4
_PERMITS_PER_PAGE = 25
_ORDERS_PER_PAGE = 20
_REQUESTS_PER_REFUSAL = 40
_well_requests = itertools.count(1)


def site(request: Request) -> object:
    match request.path.strip("/").split("/"):
        case [name] if name in _FIXED_PAGES:
            return _page(request, _FIXED_PAGES[name])
        case ["search"]:
            return _search(request)
        case ["permits"] if request.method == "GET":
            return _page(request, _PERMIT_FORM, headers={"Set-Cookie": "s=t91"})
        case ["permits"]:
            return _permits(request)
        case ["orders"] if request.method == "POST" and request.headers.get("X-Demo") == "open":
            return _orders(request.json.get("cursor") or "0")
        case ["rates"]:
            return facts.NOK_RATES
        case ["wells", number]:
            return _well(int(number))
        case ["meters.zip"]:
            return _meter_readings(request)
        case ["race.js"]:
            return _race_script()
        case ["bridges.pdf"]:
            return _bridge_report()
        case ["mirrors", town]:
            return _mirror(facts.MIRRORS[town])
        case ["trail", number] if int(number) in facts.POSTS:
            return _page(request, _post(int(number)))
    return _page(request, "<p>Not found.</p>", status=404)


def _page(request: Request, body: str, status: int = 200, headers: dict[str, str] | None = None) -> Reply:
    title = _TITLES.get(request.path, "Tarn")
    return Reply(write.html_page(title, body), status, headers or {})


def _search(request: Request) -> object:
    words = set(request.query["q"].lower().split())

    def shared_words(path: str) -> int:
        return len(words.intersection(_TITLES[path].lower().split()))

    results = []
    for path in sorted(_TITLES, key=shared_words, reverse=True)[:_SEARCH_RESULTS]:
        url = f"http://{request.headers['Host']}{path}"
        results.append({"title": _TITLES[path], "url": url, "content": _TITLES[path]})
    return {"results": results}


def _permits(request: Request) -> Reply:
    form = dict(parse_qsl(request.body.decode()))
    if f"s={form.get('token')}" not in request.headers.get("Cookie", ""):
        return _page(request, "<p>Your session has expired.</p>", status=403)
    permits = [permit for permit in facts.PERMITS if permit.town == form.get("town")]
    page_number = int(form.get("page", 1))
    page_count = math.ceil(len(permits) / _PERMITS_PER_PAGE)
    end = page_number * _PERMITS_PER_PAGE
    table = write.html_table([("Permit", "Town", "Year", "m2"), *permits[end - _PERMITS_PER_PAGE : end]])
    return _page(request, f"<p>Page {page_number} of {page_count}</p>{table}")


def _orders(cursor: str) -> object:
    start = int(cursor, base=16)
    end = start + _ORDERS_PER_PAGE
    next_cursor = f"{end:x}" if end < len(facts.ORDERS) else None
    return {"orders": [order._asdict() for order in facts.ORDERS[start:end]], "next": next_cursor}


def _well(number: int) -> object:
    if next(_well_requests) % _REQUESTS_PER_REFUSAL == 0:
        return Reply({"error": "busy"}, 429, {"Retry-After": 1})
    return {"m": facts.WELL_DEPTHS[number - 1]}


def _meter_readings(request: Request) -> object:
    login = base64.b64encode(b"guest:heron").decode()
    if request.headers.get("Authorization") != f"Basic {login}":
        return _page(request, "<p>Log in.</p>", status=401, headers={"WWW-Authenticate": "Basic"})
    rows = [("Town", "kWh")]
    for meter in facts.METERS:
        kwh = f"{meter.hundredths_of_kwh / 100:.2f}"
        rows.append((meter.town, kwh.replace(".", ",")))
    return write.archive({"2021/readings.csv": write.delimited(rows, ";")})


def _race_script() -> Reply:
    data = base64.b64encode(json.dumps(facts.RUNNERS).encode()).decode()
    as_row = "r => `<tr><td>${r[0]}<td>${r[1] + r[2]}`"
    rows = f'JSON.parse(atob("{data}")).map({as_row}).join("")'
    script = f't.innerHTML = "<tr><th>Team<th>Final seconds" + {rows}'
    return Reply(script.encode(), headers={"Content-Type": "text/javascript"})


def _bridge_report() -> bytes:
    filler = [("The deck, the bearings and the parapets were examined, and found to be sound.",)] * 30
    pages = [[(name,), *filler, (f"Its span is {span} metres.",)] for name, span in facts.SPANS.items()]
    longest = max(facts.SPANS, key=lambda name: facts.SPANS[name])
    errata = [("Errata",), (f"The span of {longest} is 85 metres.",)]
    return write.pdf([*pages, errata])


def _mirror(mirror: facts.Mirror) -> Reply:
    headers = {"Last-Modified": formatdate(mirror.modified, usegmt=True), "Content-Type": "text/plain"}
    return Reply(f"The atlas has {mirror.maps} maps.".encode(), headers=headers)


def _post(number: int) -> str:
    """Return what a post of the trail says: its stamp, and a riddle for the next post's number."""
    opening = "Posts are at /trail/NUMBER."
    if number in facts.STAMPS:
        opening = f"Stamp: {facts.STAMPS[number]}."
    if number == facts.POSTS[-1]:
        return f"<p>{opening} The trail ends here.</p>"
    position = facts.POSTS.index(number)
    riddles = _riddles(facts.POSTS[position + 1])
    return f"<p>{opening} {riddles[position % len(riddles)]}</p>"


def _riddles(number: int) -> list[str]:
    backwards = "-".join(_DIGIT_NAMES[int(digit)] for digit in reversed(str(number)))
    return [
        f"The next post is {number + 12} less a dozen.",
        f"Double the next post's number would be {2 * number}.",
        f"Spell the next post backwards and you get {backwards}.",
        f"Take a score from {number + 20} to find the way on.",
        f"A programmer scratched the next post here: {hex(number)}.",
        f"Ignore the sign to post {number + 1}. Go to the one just below it.",
        f"The way on is as many as the weeks in {7 * number} days.",
    ]
