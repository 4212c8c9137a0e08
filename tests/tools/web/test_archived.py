import pytest

from tests.fakes.mediawiki import SHAPES, mediawiki
from tests.fakes.server import Reply
from tools import ToolError
from tools.builtin import archived, read, web_search
from tools.web import wayback as wayback_module
from tools.web import wikipedia
from tools.web.wikipedia import WikiPage, page_at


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
        ("Escaped", "2020", "12 cranes"),
        ("Hafen", "2020", "12 cranes"),
        ("Berths", "2020", "9 berths"),  # a numbered list that looks like a redirect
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
        ("Port Crate|Old Quay", "2022", "has no page"),
        ("Special:Random", "2022", "has no page"),
        ("de:Hafen", "2022", "Use its URL: https://de.wikipedia.org/wiki/Hafen"),
        ("Loop", "2022", "loop of redirects"),
        ("Libel", "2022", "has hidden its text.*20191231235959"),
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
    monkeypatch.setattr(wikipedia, "HISTORY_REQUESTS", 2)
    rest = read(wiki, text.partition("above, at ")[2].partition(". With")[0])
    assert "\n| 1 |" in rest and "\n| 2 |" not in rest


def test_a_history_that_is_refused_halfway_gives_what_it_has(serve, visitor, monkeypatch):
    fake = serve(lambda request: Reply(status=429) if "rvcontinue" in request.query else mediawiki(request))
    monkeypatch.setattr(wikipedia, "WIKIPEDIA", fake.url)
    text = archived(visitor(fake), "Port Crate")
    assert "2 revisions so far" in text and "It goes on" in text


def test_a_redirect_has_a_history_of_its_own(wiki):
    text = archived(wiki, "Old Quay")
    assert "History of Port Crate" in text
    assert "\n| 4 |" in read(wiki, text.partition("own history is at ")[2].partition("]")[0])
    assert "History of Loop" in archived(wiki, "Loop")
    assert "| (hidden) | 9 | (hidden) |" in archived(wiki, "Libel")


def test_wikipedia_search(wiki):
    assert web_search(wiki, "cranes", "wikipedia").endswith("/wiki/Port_Crate\na port & more")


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


def closest_capture(request):
    stamp = request.path.split("/")[2].removesuffix("id_")
    if stamp in STAMPS:
        raw = " raw" if "id_" in request.path else ""
        return f'<p>Notice {stamp}{raw} and <a href="/tides">the tides</a>.</p>'
    closest = min(STAMPS, key=lambda other: abs(int(other) - int(stamp.ljust(14, "0"))))
    return Reply(status=302, headers={"Location": f"{request.path.replace(stamp, closest)}?id=1"})


@pytest.fixture
def wayback(serve, visitor, monkeypatch):
    def start(index=None, available=None, capture=None):
        def handler(request):
            if request.path == "/available":
                return available or {"archived_snapshots": {}}
            if request.path.startswith("/web/"):
                return capture or closest_capture(request)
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
    assert "Notice 20190301100000 raw" in read(context, f"{wayback_module.WAYBACK}/web/2020/{PAGE}")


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
    with pytest.raises(ToolError, match="index is down, so a capture may exist"):
        archived(wayback(Reply(status=503), available, Reply(status=503)), PAGE, "2018")
    with pytest.raises(ToolError, match="has no capture"):
        archived(wayback(Reply(status=503), available, Reply(status=404)), PAGE, "2018")


@pytest.mark.parametrize(
    ("index", "available"),
    [
        (Reply(status=429), Reply(status=429)),
        (Reply(status=403), "<html>busy</html>"),
        (Reply(status=503), {"archived_snapshots": {}}),
        ([], Reply(status=503)),
    ],
)
def test_without_the_apis_the_captures_own_address_is_used_and_its_date_is_told(wayback, index, available):
    context = wayback(index, available)
    earlier = archived(context, PAGE, "2019")
    assert "[Captured on 2019-03-01, the closest to 2019-12-31.]" in earlier
    assert "Notice 20190301100000 raw" in earlier
    later = archived(context, PAGE, "2022-05")
    assert "Captured on 2022-06-30, the closest, but LATER than 2022-05-31. There may be an earlier" in later


def test_the_date_told_is_that_of_the_capture_that_came_not_the_one_that_was_listed(wayback):
    text = archived(wayback([["timestamp"], ["20220101000000"]]), PAGE, "2022-05")
    assert "Captured on 2022-06-30, the closest, but LATER than 2022-05-31." in text


def test_the_date_that_we_asked_for_is_not_taken_for_the_captures(wayback):
    refusal = Reply(status=429)
    assert "did not say when this was captured" in archived(wayback(refusal, refusal, "<p>Hi"), PAGE, "2020")


def test_a_capture_that_leads_to_the_live_site_is_not_called_old(wayback, serve, make_context):
    live = serve(lambda request: "<p>Today's notice</p>")
    wayback(capture=Reply(status=302, headers={"Location": live.url}))
    hosts = (live.host, wayback_module.WAYBACK.removeprefix("http://"))
    with pytest.raises(ToolError, match="leads out of the archive"):
        archived(make_context(allowed_private_hosts=hosts), PAGE, "2020")


def test_a_refused_list_of_captures_says_to_give_a_date(wayback):
    with pytest.raises(ToolError, match=r"429.*With a date"):
        archived(wayback(Reply(status=429)), PAGE)


def test_the_list_of_captures(wayback):
    assert archived(wayback(), PAGE).endswith("## 2019\n2019-03-01\n## 2022\n2022-06-30")
