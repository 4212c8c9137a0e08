"""The contact and the pace that Wikimedia asks for. Here its one domain is `localhost`."""

import re
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from harness import doctor
from settings import Settings
from tests.fakes.mediawiki import mediawiki
from tests.fakes.server import Reply
from tools import ToolError
from tools.builtin import archived, download, read, web_search
from tools.web import forward, wikimedia, wikipedia
from tools.web.deadline import Deadline
from ui.state import Choices
from ui.users import Users

PROFILE = "https://huggingface.co/ann"
KEY = "tvly-0123456789abcdefghij"
SEARCH = "/w/api.php?action=query&format=json&list=search&srsearch=port"


class Clock:
    """A time that passes only when a request waits."""

    def __init__(self):
        self.now = 0.0

    def sleep(self, seconds):
        self.now += max(seconds, 0)


@pytest.fixture
def clock(monkeypatch):
    clock = Clock()
    monkeypatch.setattr(wikimedia, "time", SimpleNamespace(monotonic=lambda: clock.now))
    monkeypatch.setattr(Deadline, "sleep", lambda deadline, seconds: clock.sleep(seconds))
    monkeypatch.setattr(forward, "INTERVAL_SECONDS", 0)
    return clock


@pytest.fixture
def wiki(serve, make_context, monkeypatch):
    """It refuses API requests past Wikimedia's limits, and gives its `replies` before any others."""
    api_times = []

    def handle(request):
        if fake.replies:
            return fake.replies.pop(0)
        if request.path == "/w/api.php":
            now = wikimedia.time.monotonic()
            api_times.append(now)
            limit = 200 if re.search(r"https?://|\w@\w", request.headers["User-Agent"]) else 10
            if sum(then > now - 60 for then in api_times) > limit:
                fake.refusals += 1
                return Reply(status=429, headers={"Retry-After": 30})
        return mediawiki(request)

    fake = serve(handle)
    fake.replies = []
    fake.refusals = 0
    fake.url = fake.url.replace("127.0.0.1", "localhost")
    fake.question = lambda **settings: make_context(
        allowed_private_hosts=("localhost", "127.0.0.1"), browser_enabled=False, **settings
    )
    monkeypatch.setattr(wikimedia, "DOMAINS", ("localhost",))
    monkeypatch.setattr(wikipedia, "WIKIPEDIA", fake.url)
    return fake


def search(context, count, first=0):
    for number in range(first, first + count):
        assert "Port Crate" in web_search(context, f"port {number}", "wikipedia")


@pytest.mark.parametrize(
    ("settings", "contact"),
    [
        ({}, ""),
        ({"hf_username": "@ann"}, PROFILE),
        ({"hf_username": "ann", "space_id": "ann/agent"}, "https://huggingface.co/spaces/ann/agent"),
        ({"space_id": "ann/agent", "web_contact": "Ann <ann@example.org>"}, "ann@example.org"),
        ({"web_contact": "ann@example.org", "wikipedia_contact": "[[User:Ann]]"}, "[[User:Ann]]"),
        ({"web_contact": "Ann", "hf_username": "ann"}, PROFILE),
        ({"wikipedia_contact": "https://example.org/ann?token=abc\r\nX: y"}, "https://example.org/ann"),
        ({"wikipedia_contact": "https://ann:word@example.org/code"}, ""),
        ({"wikipedia_contact": "https://some.token@example.org/code"}, ""),
        ({"wikipedia_contact": f"https://example.org/{KEY}", "tavily_api_key": KEY}, ""),
        ({"wikipedia_contact": f"https://example.org/{'a' * 500}"}, ""),
        ({"hf_username": "hf_pastedIntoTheWrongBox"}, ""),
        ({"hf_username": "Ann Smith"}, ""),
    ],
)
def test_the_contact_is_the_users_own_and_never_a_key(settings, contact):
    assert wikimedia.contact(Settings(**settings)) == contact


def test_wikimedias_sites_are_told_from_others():
    for host in ("de.m.wikipedia.org", "upload.wikimedia.org", "www.wikidata.org", "EN.Wikipedia.org."):
        assert wikimedia.owns(f"https://{host}/a")
    for host in ("notwikipedia.org", "wikipedia.org.example.test", "en.wikipedia.org@example.test"):
        assert not wikimedia.owns(f"https://{host}/wikipedia.org")


@pytest.mark.parametrize("settings", [{"hf_username": "ann"}, {"space_id": "ann/agent"}])
def test_only_wikimedia_is_sent_the_contact_even_across_redirects(wiki, serve, settings):
    other = serve(lambda r: Reply(status=302, headers={"Location": wiki.url}) if r.path == "/in" else b"ok")
    context = wiki.question(**settings)
    wiki.replies.append(Reply(status=302, headers={"Location": other.url}))
    download(context, f"{wiki.url}/out")
    download(context, f"{other.url}/in")
    assert ["huggingface.co" in request.headers["User-Agent"] for request in wiki.requests] == [True, True]
    assert ["huggingface.co" in str(request.headers) for request in other.requests] == [False, False]


def test_a_key_in_web_contact_is_sent_nowhere(wiki):
    download(wiki.question(web_contact=f"ann@example.org {KEY}", tavily_api_key=KEY), wiki.url)
    assert KEY not in str(wiki.requests[0].headers)


def test_with_a_contact_many_requests_go_at_once(wiki, clock):
    search(wiki.question(hf_username="ann"), 25)
    assert (clock.now, wiki.refusals) == (0, 0)


def test_without_one_all_questions_share_ten_a_minute_and_none_is_refused(wiki, clock):
    search(wiki.question(), 6)
    search(wiki.question(), 4, first=6)
    assert clock.now == 0
    search(wiki.question(), 11, first=10)
    assert (clock.now, wiki.refusals) == (2 * wikimedia.MINUTE_SECONDS, 0)


def test_requests_from_many_threads_keep_the_pace(wiki, monkeypatch):
    monkeypatch.setattr(wikimedia, "MINUTE_SECONDS", 600)
    context = wiki.question()
    with ThreadPoolExecutor(4) as pool:
        searches = [pool.submit(search, context, 1, first) for first in range(16)]
    assert sum(future.exception() is None for future in searches) == len(wiki.requests) == 10


def test_the_codes_requests_have_the_same_contact_and_pace(wiki, clock):
    own_agent = [["User-Agent", "Mozilla/5.0 (bot@example.com)"]]
    forward.send(wiki.question(hf_username="ann"), "GET", wiki.url, own_agent, b"", None)
    assert wiki.requests[0].headers["User-Agent"].endswith(f"; {PROFILE})")

    context = wiki.question()
    search(context, 10)
    assert forward.send(context, "GET", wiki.url + SEARCH, own_agent, b"", None).reply["status"] == 200
    assert (clock.now, wiki.refusals) == (wikimedia.MINUTE_SECONDS, 0)


def test_a_turn_past_the_time_limit_is_not_waited_for_and_articles_can_still_be_read(wiki, clock):
    context = wiki.question(tool_timeout_seconds=45)
    search(context, 10)
    with pytest.raises(ToolError, match=r"for 61 s.*WIKIPEDIA_CONTACT"):
        archived(context, "Port Crate", "2022")
    assert "19 cranes" in read(context, f"{wiki.url}/wiki/Port_Crate")
    assert (clock.now, len(wiki.requests)) == (0, 11)


@pytest.mark.parametrize(
    ("status", "headers", "seconds"),
    [(429, {"Retry-After": 20}, 20), (503, {"Retry-After": 9}, 9), (429, {}, 5)],
)
def test_a_refusal_of_one_question_holds_the_others(wiki, clock, status, headers, seconds):
    wiki.replies.append(Reply(status=status, headers=headers))
    assert forward.send(wiki.question(), "POST", wiki.url + SEARCH, [], b"", None).reply["status"] == status
    search(wiki.question(), 1)
    assert clock.now == seconds


def test_retry_after_is_waited_for_once(wiki, clock):
    wiki.replies.append(Reply(status=429, headers={"Retry-After": 20}))
    search(wiki.question(), 1)
    assert (clock.now, len(wiki.requests)) == (20, 2)


def test_a_long_retry_after_is_kept_without_waiting_or_asking(wiki, clock):
    wiki.replies.append(Reply(status=429, headers={"Retry-After": 1000}))
    with pytest.raises(ToolError, match="429"):
        search(wiki.question(), 1)
    with pytest.raises(ToolError, match="for 1,000 s"):
        search(wiki.question(), 1)
    assert (clock.now, len(wiki.requests)) == (0, 1)


def test_a_request_in_line_heeds_a_refusal_that_comes_while_it_waits(make_context, clock):
    allowance = wikimedia.Allowance(rate=5)
    allowance.pause(10)
    pauses = [30]

    def sleep(seconds):
        if pauses:
            allowance.pause(pauses.pop())
        clock.sleep(seconds)

    allowance.wait_for_turn(SimpleNamespace(left=300, sleep=sleep))
    assert clock.now == 30


def test_the_end_of_a_question_ends_its_wait(wiki):
    context = wiki.question()
    search(context, 10)
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(search, context, 1, 10)
        time.sleep(0.1)
        context.cancelled.set()
        assert "has ended" in str(waiting.exception(timeout=20))


def test_the_name_and_link_typed_on_the_page_are_a_contact_unless_one_is_set():
    def contact_with(typed, **settings):
        user = Users(Settings(**settings)).find()
        user.state.choices = Choices(**typed)
        return wikimedia.contact(user.run_settings())

    link = "https://example.org/code"
    assert contact_with({"username": "ann", "code_link": "soon"}) == PROFILE
    assert contact_with({"username": "ann", "code_link": link}) == link
    assert contact_with({"code_link": link}, web_contact="ann@example.org") == "ann@example.org"


def test_doctor_says_how_to_give_a_contact():
    (without,) = doctor._check_wikipedia(Settings())
    assert without.state == "warning" and "HF_USERNAME, or WIKIPEDIA_CONTACT" in without.text
    (with_one,) = doctor._check_wikipedia(Settings(hf_username="ann"))
    assert with_one.state == "ok" and PROFILE in with_one.text
