"""A page that its site refuses is tried in the browser, then in the archive, and only then by a model."""

import pytest

from settings import Settings
from tests.fakes.server import Reply
from tools import ToolError
from tools.builtin import links, read, tables
from tools.web import chromium, render, wayback, wikimedia, window
from tools.web.find_chromium import find_chromium

needs_chromium = pytest.mark.skipif(not find_chromium(Settings()), reason="no Chromium")
QUESTION = "How many crates did the harbour trust of Brim lose in the storm of 1931?"
PAGE = "<p>The <a href='/ledger'>ledger</a></p><table><tr><th>Ship<th>Crates<tr><td>Tern<td>{}</table>"
BOT_CHECK = "<h1>Just a moment...</h1>"
REFUSAL = Reply("<p>No.</p>", 403)
NEWEST = "20240506070809"
OLDER = "20200102030405"


@pytest.fixture(scope="module")
def shared():
    with chromium.shared_chromium(Settings()) as running:
        yield running


@pytest.fixture(autouse=True)
def public(monkeypatch):
    """This test's own servers count as public."""
    monkeypatch.setattr("tools.web.guard.is_public", lambda address: address == "127.0.0.1")
    monkeypatch.setattr(window, "QUIET_SECONDS", 0.1)


@pytest.fixture
def archive(serve, monkeypatch):
    """A Wayback Machine whose `captures` are by timestamp. Its index lists the OLDER one."""

    def handle(request):
        if request.path.startswith("/cdx"):
            return [["timestamp"], [OLDER]]
        if not fake.captures:
            return Reply(status=404)
        stamp = request.path.split("/")[2].removesuffix("id_")
        if stamp in fake.captures:
            return fake.captures[stamp]
        return Reply(status=302, headers={"Location": request.path.replace(stamp, NEWEST)})

    fake = serve(handle)
    fake.captures = {NEWEST: PAGE.format(41)}
    monkeypatch.setattr(wayback, "WAYBACK", fake.url)
    return fake


@pytest.fixture
def question(make_context):
    """`question()` gives a context whose model can give an account of any page."""

    def make(browser_enabled=False, **settings):
        context = make_context(browser_enabled=browser_enabled, **settings)
        context.models.accounts = []
        context.models.read_page = lambda url: context.models.accounts.append(url) or "About 60 crates."
        return context

    return make


def is_browser(request):
    return "Chrome" in request.headers["User-Agent"]


@pytest.mark.parametrize("refusal", [REFUSAL, Reply(status=429), Reply(status=503), BOT_CHECK])
def test_the_archive_comes_before_a_models_account_and_its_date_is_told(serve, archive, question, refusal):
    site = serve(lambda request: refusal)
    context = question()
    text = read(context, site.url)
    assert "Wayback Machine's copy of 2024-05-06" in text and "|Tern|41|" in text
    (table,) = tables(context, site.url)
    assert table["rows"] == [["Tern", 41]] and "copy of 2024-05-06" in table["notes"][-1]
    assert links(context, site.url)["ledger"] == f"{site.url}/ledger"
    assert not context.models.accounts and len(archive.requests) == 2


@pytest.mark.parametrize("newest", [REFUSAL, BOT_CHECK])
def test_a_capture_of_a_refusal_gives_way_to_an_older_one(serve, archive, question, newest):
    archive.captures = {NEWEST: newest, OLDER: PAGE.format(30)}
    text = read(question(), serve(lambda request: REFUSAL).url)
    assert "copy of 2020-01-02" in text and "|Tern|30|" in text


def test_a_models_account_comes_last_and_a_failed_detour_is_not_taken_again(serve, archive, question):
    archive.captures = {}
    site = serve(lambda request: REFUSAL)
    context = question()
    assert "not the page itself" in read(context, site.url)
    with pytest.raises(ToolError, match=r"403.*the Wayback Machine did not give it"):
        tables(context, site.url)
    assert len(archive.requests) == 1


def test_a_page_that_is_gone_is_not_replaced_by_a_copy(serve, archive, question):
    with pytest.raises(ToolError, match="gone"):
        read(question(), serve(lambda request: Reply(status=404)).url)
    assert not archive.requests


def test_the_archive_is_not_sent_a_secret_or_a_private_address(serve, archive, question, monkeypatch):
    site = serve(lambda request: REFUSAL)
    key = "tvly-0123456789abcdefghij"
    context = question(tavily_api_key=key, allowed_private_hosts=(site.host, archive.host))
    for url in (f"http://ann:word@{site.host}/", f"{site.url}/?key={key}"):
        with pytest.raises(ToolError, match="403"):
            read(context, url)
    monkeypatch.setattr("tools.web.guard.is_public", lambda address: False)
    with pytest.raises(ToolError, match="403"):
        read(context, site.url)
    assert not archive.requests


def test_published_answers_in_a_capture_are_withheld(serve, archive, question):
    archive.captures = {NEWEST: f"<p>{QUESTION} Final answer: 58</p>"}
    context = question(question=QUESTION, graded=True)
    with pytest.raises(ToolError, match="was skipped"):
        read(context, serve(lambda request: REFUSAL).url)
    assert not context.models.accounts


def test_the_browser_is_no_way_round_a_request_to_slow_down(serve, archive, question, monkeypatch):
    monkeypatch.setattr(render, "render", lambda *_: pytest.fail("the browser was used"))
    assert "|Tern|41|" in read(question(True), serve(lambda request: Reply(status=429)).url)
    monkeypatch.setattr(wikimedia, "DOMAINS", ("127.0.0.1",))
    assert "|Tern|41|" in read(question(True), serve(lambda request: REFUSAL).url)


@needs_chromium
@pytest.mark.parametrize("refusal", [REFUSAL, BOT_CHECK])
def test_the_browser_comes_first(serve, archive, question, shared, refusal):
    site = serve(lambda request: PAGE.format(58) if is_browser(request) else refusal)
    context = question(browser_enabled=True)
    text = read(context, f"{site.url}/crates")
    assert "|Tern|58|" in text and "Wayback" not in text
    assert tables(context, f"{site.url}/crates")[0]["rows"] == [["Tern", 58]]
    assert sum(is_browser(request) and request.path == "/crates" for request in site.requests) == 1
    assert not archive.requests and not context.models.accounts


@needs_chromium
def test_a_refusal_whose_script_loads_the_page_is_waited_for(serve, archive, question, shared, monkeypatch):
    monkeypatch.setattr(render, "SITE_CHECK_SECONDS", 30)
    script = "<script>setTimeout(() => { document.cookie = 'seen=1'; location.reload() }, 400)</script>"
    site = serve(lambda request: PAGE.format(58) if request.headers["Cookie"] else Reply(script, 403))
    assert "|Tern|58|" in read(question(browser_enabled=True), site.url)


@needs_chromium
@pytest.mark.parametrize("for_browser", [REFUSAL, BOT_CHECK, "<body></body>", {"error": "no"}])
def test_when_the_browser_gets_no_page_either_the_archive_is_next(
    serve, archive, question, shared, for_browser
):
    site = serve(lambda request: for_browser if is_browser(request) else REFUSAL)
    assert "|Tern|41|" in read(question(browser_enabled=True), site.url)
    assert any(is_browser(request) for request in site.requests)
