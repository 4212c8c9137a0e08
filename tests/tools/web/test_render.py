"""read and tables with real Chromium, which is started once for all of these tests."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from settings import Settings
from tests.fakes.server import Reply
from tools import ToolError
from tools.builtin import browser, read, tables
from tools.web import chromium, render, window
from tools.web.find_chromium import find_chromium
from tools.web.site_state import cookie_jar

pytestmark = pytest.mark.skipif(not find_chromium(Settings()), reason="no Chromium")
QUESTION = "According to the port's own ledger for 1931, how many crates were lost that night?"
ARTICLE = "<h1>Harbour</h1>" + "<p>The harbour took in crates all through the year.</p>" * 50
PAGES = {
    "/a.css": Reply(b".was { text-decoration: line-through }", headers={"Content-Type": "text/css"}),
    "/": f"""<link rel=stylesheet href=/a.css>{ARTICLE}<p class=was>Closed</p><table><tr><th>Year<th>Ships<tr><td>1930<td>4</table>
        <table><thead><tr><th>Ship<th>Crates<tbody></table><script src="/fill.js"></script>""",
    "/fill.js": Reply(
        b"""fetch('/rows').then(r => r.json()).then(row => setTimeout(() =>
        document.querySelector('thead + tbody').innerHTML = `<tr><td>${row.join('<td>')}`, 600))"""
    ),
    "/rows": ["Tern", 58],
    "/unmarked": f"{ARTICLE}<div></div><script src='/make.js'></script>",
    "/make.js": Reply(
        b"""document.querySelector('div').attachShadow({mode: 'open'}).innerHTML =
        '<table><tr><th>Ship<th>Crates<tr><td>Gull<td>7</table>'"""
    ),
    "/who": "<p id=out></p><script>out.textContent = `[${document.cookie}]`</script>",
    "/shrinks": f"{ARTICLE}<p>Loading...</p><script>document.body.innerHTML = 'Subscribe'</script>",
    "/key": f"<script>document.write({QUESTION[:20]!r} + {QUESTION[20:]!r} + ' Answer: 58')</script>",
    "/frozen": "<p>wait</p><script>while (true);</script>",
}


def port(request):
    return PAGES.get(request.path, Reply("<p>nothing here</p>", 404))


@pytest.fixture(scope="module", autouse=True)
def shared():
    with chromium.shared_chromium(Settings()) as running:
        yield running


@pytest.fixture(autouse=True)
def timing(monkeypatch):
    monkeypatch.setattr(window, "QUIET_SECONDS", 0.1)
    monkeypatch.setattr(render, "LATE_CONTENT_SECONDS", 60)
    monkeypatch.setattr(render, "PAGE_SECONDS", 120)


def test_a_table_that_a_script_fills_is_read(serve, visitor):
    site = serve(port)
    context = visitor(site)
    assert [table["rows"] for table in tables(context, site.url)] == [[[1930, 4]], [["Tern", 58]]]
    text = read(context, site.url)
    assert "|Tern|58|" in text and "took in crates" in text and "were not run" not in text
    assert "~~Closed~~" in text
    assert [request.path for request in site.requests].count("/rows") == 1
    assert tables(context, f"{site.url}/unmarked")[0]["rows"] == [["Gull", 7]]


def test_rendering_loses_no_text_and_shows_no_answer_key(serve, visitor):
    site = serve(port)
    context = visitor(site, question=QUESTION, graded=True)
    text = read(context, f"{site.url}/shrinks")
    assert "took in crates" in text and "the page is shorter" in text
    with pytest.raises(ToolError, match="primary sources"):
        read(context, f"{site.url}/key")
    assert not list(context.workspace.glob("key-rendered*"))


def test_cookies_go_both_ways(serve, make_context):
    def club(request):
        if request.path == "/enter":
            return Reply("<p>Welcome</p>", headers={"Set-Cookie": "member=1; HttpOnly"})
        if request.path == "/swap":
            page = "<script>document.cookie = 'theme=dark'</script>"
            return Reply(page, headers={"Set-Cookie": "member=; Max-Age=0"})
        return f"<p>Sent: {request.headers['Cookie']}.</p>"

    site = serve(club).host.replace("127.0.0.1", "localhost")  # Python names such a host differently
    context, url = make_context(allowed_private_hosts=(site,)), f"http://{site}"
    read(context, f"{url}/enter")
    assert "Sent: member=1." in read(context, url) and "Sent: member=1." in browser(context, "open", url)
    browser(context, "open", f"{url}/swap")
    assert "Sent: theme=dark." in read(context, url)
    cookie_jar(context).clear()
    assert "Sent: None." in browser(context, "open", url)


def test_more_questions_than_slots_share_one_browser_and_no_cookies(serve, visitor, shared):
    site = serve(port)
    contexts = [visitor(site) for _ in range(chromium.MAX_RENDERS + 1)]
    for number, context in enumerate(contexts):
        cookie_jar(context).set("visitor", str(number), domain="127.0.0.1", rest={})
    with ThreadPoolExecutor(len(contexts)) as pool:
        texts = list(pool.map(lambda context: read(context, f"{site.url}/who"), contexts))
    assert all(f"[visitor={number}]" in text for number, text in enumerate(texts))
    assert {window.window_opener(context).chromium for context in contexts} == {shared}
    assert len(shared._starting.result().contexts) <= 1  # a profile has one of its own


def test_each_question_has_its_own_guard(serve, visitor):
    inner = serve(lambda request: Reply("private", headers={"Access-Control-Allow-Origin": "*"}))
    outer = serve(
        lambda request: (
            f"""<script>fetch('{inner.url}').then(r => r.text(), () => 'refused')
        .then(text => document.body.append(text))</script><body>"""
        )
    )
    assert "refused" in read(visitor(outer), outer.url) and inner.requests == []
    assert "private" in read(visitor(outer, inner), outer.url)


def test_a_frozen_page_gives_its_static_text(serve, visitor, monkeypatch):
    monkeypatch.setattr(render, "PAGE_SECONDS", 1)
    site = serve(port)
    text = read(visitor(site), f"{site.url}/frozen")
    assert "\nwait\n" in text and "still busy" in text
