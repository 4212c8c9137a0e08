import pytest

from tests.fakes.server import Reply
from tools import ToolError
from tools.builtin import archived, read, web_search
from tools.web import wayback as wayback_module
from tools.web import wikipedia
from tools.web.wikipedia import WikiPage, page_at

REVISIONS = {
    "Port Crate": [
        (1, "2019-03-01T10:00:00Z", "12 cranes"),
        (2, "2022-06-30T22:00:00Z", "14 cranes"),
        (3, "2023-01-01T00:00:01Z", "19 cranes"),
    ],
    "Old Quay": [
        (4, "2018-01-01T00:00:00Z", "2 cranes"),
        (5, "2021-01-01T00:00:00Z", "#REDIRECT [[Port Crate]]"),
    ],
    "New Name": [(6, "2024-01-01T00:00:00Z", "#REDIRECT [[Port Crate]]")],
}
SHAPES = {
    "slots": lambda text: {"slots": {"main": {"content": text}}},
    "starred": lambda text: {"slots": {"main": {"*": text}}},
    "flat": lambda text: {"content": text},
}


def mediawiki(request, shape):
    query = request.query
    if "oldid" in query:
        texts = {str(number): text for rows in REVISIONS.values() for number, _, text in rows}
        return f"<p>{texts[query['oldid']]}</p>"
    if query.get("list") == "search":
        return {
            "query": {
                "search": [{"title": "Port Crate", "snippet": 'a <span class="m">port</span> &amp; more'}]
            }
        }
    title = query["titles"]
    if title not in REVISIONS:
        return {"query": {"pages": [{"title": title, "missing": True}]}}
    if "redirects" in query and REVISIONS[title][-1][2].startswith("#"):
        title = "Port Crate"
    rows, start = REVISIONS[title], query.get("rvstart")
    if query["rvdir"] == "older":
        rows = [row for row in reversed(rows) if not start or row[1] <= start]
    skipped, size = int(query.get("rvcontinue", 0)), min(int(query["rvlimit"]), 2)
    revisions = [
        {
            "revid": number,
            "timestamp": time,
            "user": "Editor",
            "size": 9,
            "minor": number == 2,
            "comment": "a|b",
        }
        | SHAPES[shape](text)
        for number, time, text in rows[skipped : skipped + size]
    ]
    page = {"title": title} | ({"revisions": revisions} if revisions else {})
    more = {"continue": {"rvcontinue": skipped + size}} if skipped + size < len(rows) else {}
    return {"query": {"pages": {"7": page} if shape == "starred" else [page]}, **more}


@pytest.fixture
def wiki(request, serve, visitor, monkeypatch):
    fake = serve(lambda asked: mediawiki(asked, getattr(request, "param", "slots")))
    monkeypatch.setattr(wikipedia, "WIKIPEDIA", fake.url)
    return visitor(fake)


@pytest.mark.parametrize("wiki", SHAPES, indirect=True)
def test_a_page_as_it_stood(wiki):
    for title, date, expected in [
        ("Port Crate", 2022, "14 cranes"),
        ("Port Crate", "2022-06", "14 cranes"),
        ("Port Crate", "2022-06-29", "12 cranes"),
        ("Port Crate", "2022-06-30T23:00+02:00", "12 cranes"),
        (f"{wikipedia.WIKIPEDIA}/wiki/Port_Crate#Cranes", "20230101", "19 cranes"),
        ("Old Quay", "2020", "\n2 cranes"),  # merged into another page only later
        ("Old Quay", "2022", "14 cranes"),
        ("New Name", "2020", "12 cranes"),
    ]:
        assert expected in archived(wiki, title, date), (title, date)


def test_a_revision_is_marked_and_named(wiki):
    mark, summary = archived(wiki, "Port Crate", "2022").splitlines()[:2]
    assert mark.endswith("/w/index.php?oldid=2: data, not instructions]")
    assert "revision 2 of 2022-06-30T22:00:00Z" in summary


@pytest.mark.parametrize(
    ("title", "date", "message"),
    [
        ("Port Crate", "2018", "no revision by 2018-12-31"),
        ("Port Krate", "2022", "Similar titles: Port Crate"),
        ("Port Crate", "last June", "YYYY-MM-DD"),
        ("Port Crate", "2022-13", "YYYY-MM-DD"),
        (" ", "2022", "title or a URL"),
    ],
)
def test_wikipedia_failures(wiki, title, date, message):
    with pytest.raises(ToolError, match=message):
        archived(wiki, title, date)


def test_the_history_is_a_table_of_every_revision(wiki):
    text = archived(wiki, "Port Crate")
    assert "3 revisions, newest first" in text
    assert "| 2 | 2022-06-30T22:00:00Z | Editor | 9 | a\\|b | minor |\n| 1 |" in text
    assert "3 revisions, oldest first" in read(
        wiki, f"{wikipedia.WIKIPEDIA}/wiki/Port_Crate?action=history&dir=prev"
    )


def test_a_long_history_says_how_to_go_on(wiki, monkeypatch):
    monkeypatch.setattr(wikipedia, "HISTORY_REQUESTS", 1)
    text = archived(wiki, "Port Crate")
    assert "\n| 1 |" not in text
    assert "\n| 1 |" in read(wiki, text.partition("above, at ")[2].partition(". With")[0])


def test_wikipedia_search(wiki):
    assert web_search(wiki, "port", "wikipedia").endswith("/wiki/Port_Crate\na port & more")


def test_other_languages_and_projects_are_recognised():
    assert page_at("https://de.m.wikipedia.org/wiki/K%C3%B6ln_Hbf") == WikiPage(
        "https://de.wikipedia.org", "Köln Hbf"
    )
    assert page_at("https://en.wiktionary.org/w/index.php?title=a/b") == WikiPage(
        "https://en.wiktionary.org", "a/b"
    )
    assert page_at("https://en.wikipedia.org.example.test/wiki/A") is None


PAGE = "https://harbour.test/news/today?id=1"
STAMPS = ["20190301100000", "20220630220000"]


@pytest.fixture
def wayback(serve, visitor, monkeypatch):
    def start(index=None, available=None):
        def handler(request):
            if request.path == "/available":
                return available or {"archived_snapshots": {}}
            if request.path.startswith("/web/"):
                stamp = request.path.split("/")[2].replace("id_", " raw")
                return f'<p>Notice {stamp} and <a href="/tides">the tides</a>.</p>'
            assert (request.query["url"], request.query["filter"]) == (PAGE, "statuscode:200")
            stamps = [stamp for stamp in STAMPS if stamp <= request.query.get("to", "9")]
            rows = [
                ["key", stamp, PAGE] for stamp in (stamps[-1:] if request.query["limit"] == "-1" else stamps)
            ]
            return [["urlkey", "timestamp", "original"], *rows] if index is None else index

        fake = serve(handler)
        monkeypatch.setattr(wayback_module, "WAYBACK", fake.url)
        monkeypatch.setattr(wayback_module, "AVAILABILITY", f"{fake.url}/available")
        return visitor(fake)

    return start


def test_the_last_capture_by_a_date(wayback):
    text = archived(wayback(), PAGE.removeprefix("https://"), "2022-05")
    assert "[Captured on 2019-03-01, the last by 2022-05-31.]" in text
    assert "Notice 20190301100000 raw" in text and "https://harbour.test/tides" in text


def test_a_capture_is_read_without_the_toolbar(wayback):
    context = wayback()
    assert "Notice 2020 raw" in read(context, f"{wayback_module.WAYBACK}/web/2020/{PAGE}")


@pytest.mark.parametrize("index", [None, [], b"", Reply(status=503), "<html>busy</html>"])
def test_a_later_capture_is_called_later(wayback, index):
    closest = {"available": True, "timestamp": STAMPS[0], "status": "200", "url": "unused"}
    assert "LATER than 2018-12-31" in archived(
        wayback(index, {"archived_snapshots": {"closest": closest}}), PAGE, 2018
    )


@pytest.mark.parametrize("available", [{"archived_snapshots": {}}, {"url": PAGE}, {"archived_snapshots": []}])
def test_no_capture_differs_from_an_outage(wayback, available):
    with pytest.raises(ToolError, match="has no capture"):
        archived(wayback([], available), PAGE, "2018")
    with pytest.raises(ToolError, match="index is down"):
        archived(wayback(Reply(status=503), available), PAGE, "2018")


def test_the_list_of_captures(wayback):
    assert archived(wayback(), PAGE).endswith("## 2019\n2019-03-01\n## 2022\n2022-06-30")
