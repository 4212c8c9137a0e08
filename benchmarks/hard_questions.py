"""Fifteen multi-step questions and their website, for benchmarks/relay.py. A seed draws all their data."""
# ruff: noqa: E501

import base64
import io
import itertools
import json
import sqlite3
from email.utils import formatdate
from random import Random
from typing import Any
from urllib.parse import parse_qsl

import networkx
import openpyxl
from PIL import Image

from harness.practice import write_documents as write
from tests.fakes.server import Reply, Request

rng = Random("hard questions")
TOWNS = "Alder Birch Cedar Damson Elder Fir Gorse Hazel Ivy Juniper Larch Maple Nettle Oak".split()  # noqa: SIM905
PERMITS = [
    (f"P{n}", rng.choice(TOWNS[:3]), rng.randint(2015, 2022), rng.randint(40, 400)) for n in range(400)
]
ORDERS = [(rng.choice(["EUR", "NOK", "GBP"]), rng.randint(10, 999), rng.random() < 0.2) for _ in range(230)]
RATES = {"EUR": 11, "NOK": 1, "GBP": 13}
WELLS = [rng.randint(8, 140) for _ in range(150)]
METERS = [(rng.choice(TOWNS[:4]), rng.randint(1000, 99_999)) for _ in range(500)]
RUNNERS = [(town, rng.randint(2400, 4200), rng.choice([0, 0, 30, 120])) for town in TOWNS]
SPANS = {f"{a} {b} Bridge": rng.randint(30, 900) for a in TOWNS for b in TOWNS[:5]}
MIRRORS = {town: (rng.randint(1_600_000_000, 1_700_000_000), rng.randint(100, 999)) for town in TOWNS[:8]}
TRAIL = rng.sample(range(2, 400), 14)
STAMPS = [rng.randint(1, 9) for _ in TRAIL]
BERTH_FEE = rng.randint(31, 79)
_ONES = "zero one two three four five six seven eight nine".split()  # noqa: SIM905
_CLUES = [
    lambda n: f"The next post is {n + 12} less a dozen.",
    lambda n: f"Double the next post's number would be {2 * n}.",
    lambda n: f"Spell the next post backwards and you get {'-'.join(_ONES[int(d)] for d in str(n)[::-1])}.",
    lambda n: f"Take a score from {n + 20} to find the way on.",
    lambda n: f"A programmer scratched the next post here: {hex(n)}.",
    lambda n: f"Ignore the sign to post {n + 1}. Go to the one just below it.",
    lambda n: f"The way on is as many as the weeks in {7 * n} days.",
]
PAGES = {
    "Tarn county permit search": "/permits",
    "Tarn shop API documentation": "/docs",
    "Tarn well survey API": "/wells",
    "Tarn power company downloads": "/power",
    "Tarn hill race results": "/race",
    "Tarn bridge inspection report": "/bridges",
    "Tarn atlas mirrors": "/mirrors",
    "Tarn moor trail": "/trail/1",
    "Tarn marina fees": "/marina",
}
_calls = itertools.count()


def site(request: Request) -> Any:
    path, query, base = request.path, request.query, f"http://{request.headers['Host']}"
    title = next((title for title, place in PAGES.items() if place == path), "Tarn")

    def page(body: str, status: int = 200, **headers: str) -> Reply:
        return Reply(write.html_page(title, body), status, headers)

    match path.strip("/").split("/"):
        case ["search"]:
            words = set(query["q"].lower().split())
            best = sorted(PAGES, key=lambda title: -len(words & set(title.lower().split())))[:4]
            return {
                "results": [{"title": title, "url": base + PAGES[title], "content": title} for title in best]
            }
        case ["permits"] if request.method == "GET":
            fields = '<input type="hidden" name="token" value="t91"><input name="town"><input name="page" value="1">'
            return page(f'<form method="post">{fields}<button>Go</button></form>', **{"Set-Cookie": "s=t91"})
        case ["permits"]:
            form = dict(parse_qsl(request.body.decode()))
            if f"s={form.get('token')}" not in request.headers.get("Cookie", ""):
                return page("<p>Your session has expired.</p>", 403)
            rows, number = [row for row in PERMITS if row[1] == form.get("town")], int(form.get("page", 1))
            table = write.html_table(
                [("Permit", "Town", "Year", "m2"), *rows[number * 25 - 25 : number * 25]]
            )
            return page(f"<p>Page {number} of {-(-len(rows) // 25)}</p>{table}")
        case ["docs"]:
            return page(
                '<p>POST /orders with JSON {"cursor": ...} and the header X-Demo: open. Start with no cursor. '
                'GET <a href="/rates">/rates</a> gives NOK for one unit.</p>'
            )
        case ["orders"] if request.method == "POST" and request.headers.get("X-Demo") == "open":
            start = int(request.json.get("cursor") or "0", 16)
            rows = [
                dict(zip(("currency", "amount", "refunded"), row, strict=True)) for row in ORDERS[start:][:20]
            ]
            return {"orders": rows, "next": f"{start + 20:x}" if start + 20 < len(ORDERS) else None}
        case ["rates"]:
            return RATES
        case ["wells"]:
            return page("<p>GET /wells/N gives well N, from 1 to 150. The service is sometimes busy.</p>")
        case ["wells", number]:
            busy = next(_calls) % 40 == 39
            return (
                Reply({"error": "busy"}, 429, {"Retry-After": 1}) if busy else {"m": WELLS[int(number) - 1]}
            )
        case ["power"]:
            return page('<p><a href="/meters.zip">Meter readings</a>, for partners, by HTTP Basic login.</p>')
        case ["meters.zip"] if (
            request.headers.get("Authorization") == f"Basic {base64.b64encode(b'guest:heron').decode()}"
        ):
            rows = [(town, f"{amount / 100:.2f}".replace(".", ",")) for town, amount in METERS]
            return write.archive({"2021/readings.csv": write.delimited([("Town", "kWh"), *rows], ";")})
        case ["meters.zip"]:
            return page("<p>Log in.</p>", 401, **{"WWW-Authenticate": "Basic"})
        case ["race"]:
            return page(
                "<p>The race climbs the hill twice, and penalties are added for missed gates.</p>" * 20
                + '<table id="t"></table><script src="/race.js"></script>'
            )
        case ["race.js"]:
            data = base64.b64encode(json.dumps(RUNNERS).encode()).decode()
            row = "r => `<tr><td>${r[0]}<td>${r[1] + r[2]}`"
            script = f't.innerHTML = "<tr><th>Team<th>Final seconds" + JSON.parse(atob("{data}")).map({row}).join("")'
            return Reply(script.encode(), headers={"Content-Type": "text/javascript"})
        case ["bridges"]:
            return page(
                '<p>The <a href="/bridges.pdf">report</a> has a page for each bridge, and errata.</p>'
            )
        case ["bridges.pdf"]:
            filler = [("The deck, the bearings and the parapets were examined, and found to be sound.",)] * 30
            pages = [[(name,), *filler, (f"Its span is {span} metres.",)] for name, span in SPANS.items()]
            return write.pdf(
                [*pages, [("Errata",), (f"The span of {max(SPANS, key=SPANS.__getitem__)} is 85 metres.",)]]
            )
        case ["mirrors"]:
            return page("".join(f'<p><a href="/mirrors/{town}">{town}</a></p>' for town in MIRRORS))
        case ["mirrors", town]:
            headers = {
                "Last-Modified": formatdate(MIRRORS[town][0], usegmt=True),
                "Content-Type": "text/plain",
            }
            return Reply(f"The atlas has {MIRRORS[town][1]} maps.".encode(), headers=headers)
        case ["trail", number] if int(number) in (posts := [1, *TRAIL]):
            place = posts.index(int(number))
            stamp = f"Stamp: {STAMPS[place - 1]}." if place else "Posts are at /trail/NUMBER."
            clue = _CLUES[place % len(_CLUES)](TRAIL[place]) if place < len(TRAIL) else "The trail ends here."
            return page(f"<p>{stamp} {clue}</p>")
        case ["marina"]:
            return page(f"<p>A metre of boat costs <s>{BERTH_FEE + 9}</s> {BERTH_FEE} crowns a month.</p>")
    return page("<p>Not found.</p>", 404)


def _workbook() -> tuple[bytes, int]:
    prices = {town: rng.randint(3, 40) for town in TOWNS}
    orders = [(rng.choice(TOWNS), rng.randint(1, 30)) for _ in range(60)]
    book = openpyxl.Workbook()
    sheet, price_list = book.active, book.create_sheet("Prices")
    sheet.append(["Wood", "Count", "Cost", None, '=SUMIF(B2:B61,">=10",C2:C61)-MAX(C2:C61)'])
    for number, order in enumerate(orders, 2):
        sheet.append([*order, f"=B{number}*VLOOKUP(A{number},Prices!A:B,2,FALSE)-IF(B{number}>20,15,0)"])
    for row in prices.items():
        price_list.append(row)
    costs = [(count, count * prices[wood] - 15 * (count > 20)) for wood, count in orders]
    return write.saved_bytes(book.save), sum(c for n, c in costs if n >= 10) - max(c for _, c in costs)


def _database() -> tuple[bytes, str]:
    members = [(number, town, rng.random() < 0.3) for number, town in enumerate(TOWNS)]
    loans = [(rng.randrange(len(TOWNS)), rng.randint(1, 60)) for _ in range(500)]
    database = sqlite3.connect(":memory:", isolation_level=None)
    database.executescript("CREATE TABLE members (id, name, deleted); CREATE TABLE loans (member, days)")
    database.executemany("INSERT INTO members VALUES (?, ?, ?)", members)
    database.executemany("INSERT INTO loans VALUES (?, ?)", loans)
    late = {
        name: sum(max(d - 28, 0) for m, d in loans if m == id_) for id_, name, gone in members if not gone
    }
    return database.serialize(), max(late, key=late.__getitem__)


def _genome() -> tuple[bytes, int]:
    forward, longest = "".join(rng.choices("ACGT", k=9000)), 0
    for strand in (forward, forward[::-1].translate(str.maketrans("ACGT", "TGCA"))):
        for start in (place for place in range(len(strand)) if strand.startswith("ATG", place)):
            stops = (
                end for end in range(start, len(strand), 3) if strand[end : end + 3] in ("TAA", "TAG", "TGA")
            )
            longest = max(longest, (next(stops, start) - start) // 3)
    return write.lines([">sample", *(forward[place : place + 60] for place in range(0, 9000, 60))]), longest


def _maze() -> tuple[bytes, int]:
    grid, image = networkx.grid_2d_graph(15, 15), Image.new("RGB", (31, 31))
    networkx.set_edge_attributes(grid, {edge: rng.random() for edge in grid.edges}, "weight")
    tree = networkx.minimum_spanning_tree(grid)
    for (a, b), (c, d) in tree.edges:
        for place in ((2 * a + 1, 2 * b + 1), (a + c + 1, b + d + 1), (2 * c + 1, 2 * d + 1)):
            image.putpixel(place, (255, 255, 255))
    image.putpixel((1, 1), (0, 200, 0))
    image.putpixel((29, 29), (220, 0, 0))
    image.resize((372, 372), Image.Resampling.NEAREST).save(file := io.BytesIO(), "PNG")
    return file.getvalue(), 2 * networkx.shortest_path_length(tree, (0, 0), (14, 14))


def questions() -> list[tuple[str, dict[str, bytes], object]]:
    """Return each question with its attachments and its answer."""
    (book, total), (database, member), (genome, protein), (maze, moves) = (
        _workbook(),
        _database(),
        _genome(),
        _maze(),
    )
    spans = sorted(SPANS.values())
    contract = ["The boat is [-9-][+12+] metres long.", "It stays for [-five-][+seven+] months; one is free."]
    fen = "r3k2r/1pq2ppp/p1n2n2/3pP3/1b4P1/2N2N1P/PPPBQP2/R3KB1R w KQkq d6 0 12"
    return [
        ("By the Tarn county permit search, how many m2 were permitted in Birch from 2018 to 2020?", {},
         sum(area for _, town, year, area in PERMITS if town == "Birch" and 2018 <= year <= 2020)),
        ("By the Tarn shop API, what are all orders that were not refunded worth, in NOK?", {},
         sum(RATES[currency] * amount for currency, amount, refunded in ORDERS if not refunded)),
        ("By the Tarn well survey API, how many metres deep are all wells deeper than 50 m together?", {},
         sum(depth for depth in WELLS if depth > 50)),
        ("Use the login in the attached note to get the Tarn power company's meter readings. How many kWh did "
         "Cedar use, to two decimals?", {"note.txt": b"Log in as guest. It was otter, but is now heron."},
         f"{sum(amount for town, amount in METERS if town == 'Cedar') / 100:.2f}"),
        ("Which team came third in the Tarn hill race, by final time?", {},
         sorted(RUNNERS, key=lambda runner: runner[1] + runner[2])[2][0]),
        ("By the Tarn bridge inspection report as corrected, how many metres do the three longest spans add up "
         "to?", {}, sum(spans[-4:-1])),
        ("How many maps has the atlas on whichever Tarn atlas mirror was modified most recently?", {},
         max(MIRRORS.values())[1]),
        ("Follow the Tarn moor trail to its end. What do the stamps add up to?", {}, sum(STAMPS)),
        ("With its tracked changes accepted, how many crowns does the attached berth contract cost at the Tarn "
         "marina's current fees?", {"contract.docx": write.docx("Berth", contract)}, 12 * 6 * BERTH_FEE),
        ("Which number does Excel show in E1 of the attached workbook's first sheet?", {"wood.xlsx": book}, total),
        ("Loans may last 28 days. Which member who is not deleted has the most overdue days in all?",
         {"library.db": database}, member),
        ("How many amino acids has the longest protein, from ATG to a stop codon, on either strand of the "
         "attached sequence?", {"sample.fasta": genome}, protein),
        ("The attached maze is 31 squares wide. How many moves from square to square does the shortest way from "
         "green to red take?", {"maze.png": maze}, moves),
        # Counted with python-chess.
        (f"How many different sequences of three half-moves are legal from {fen}?", {}, 67_774),
        ("Of the starting numbers below 3,000,000 that are multiples of 7, which has the longest Collatz chain? "
         "If several do, give the smallest.", {}, max(range(7, 3_000_000, 7), key=_chain)),
    ]  # fmt: skip


def _chain(number: int) -> int:
    steps = 0
    while number > 1:
        number, steps = 3 * number + 1 if number & 1 else number >> 1, steps + 1
    return steps
