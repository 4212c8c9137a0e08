import pytest
import requests

from harness.own_site import OwnSite
from harness.practice.service import PracticeService


@pytest.fixture(autouse=True)
def machine_name(monkeypatch):
    monkeypatch.setattr("socket.gethostname", lambda: "Lab7")
    monkeypatch.setattr("socket.getfqdn", lambda: "lab7.campus.example")


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "[::1]", "0.0.0.0", "[::]"])
def test_a_name_that_a_stranger_can_point_here_is_never_its_own(host):
    site = OwnSite.listening_on(host, [""])
    own = ["localhost:8000", "LOCALHOST.", "127.0.0.1:7860", "[::1]:7860", "192.0.2.7", "a.gradio.live"]
    others = ["", "[", "other.example", "localhost.other.example", "127.0.0.1.other.example"]
    others += ["lab7.other.example", "notgradio.live", "localhost@other.example"]
    assert [name for name in own + others if site.has_host(name)] == own


@pytest.mark.parametrize("name", ["lab7:7860", "desk", "Lab7.local:7860", "lab7.lan", "lab7.campus.example"])
def test_names_on_the_network_count_only_when_it_listens_there(name):
    assert OwnSite.listening_on("0.0.0.0").has_host(name)
    assert not OwnSite.listening_on("127.0.0.1").has_host(name)


def test_the_names_that_the_user_gives_are_its_own():
    site = OwnSite.listening_on("desk.example", ["https://Proxy.example/agent", ".tunnel.example"])
    assert all(map(site.has_host, ["desk.example:7860", "proxy.example", "a.tunnel.example"]))
    proxied = {"host": "127.0.0.1:7860", "x-forwarded-host": "proxy.example"}
    assert not site.is_from_another_page(proxied | {"origin": "http://proxy.example"})
    assert site.is_from_another_page(proxied | {"origin": "http://proxy.example:81"})


def test_the_practice_service_answers_no_other_page():
    answers = {"username": "me", "agent_code": "code", "answers": []}
    with PracticeService() as service:

        def statuses(headers):
            listed = requests.get(f"{service.url}/questions", headers=headers)
            scored = requests.post(f"{service.url}/submit", json=answers, headers=headers)
            return listed.status_code, scored.status_code

        assert statuses({}) == statuses({"Origin": service.url}) == (200, 200)
        for headers in ({"Host": "other.example"}, {"Origin": "http://127.0.0.1:1"}, {"Origin": "null"}):
            assert statuses(headers) == (403, 403)
        assert statuses({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate"}) == (200, 403)
        assert requests.get(f"{service.url}/questions").headers["X-Frame-Options"] == "DENY"
