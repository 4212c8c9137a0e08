"""Every client, behind a SOCKS proxy and a campus's certificate. Only the proxy knows `site.test`."""

import os
import subprocess
import sys
import urllib.request

import pytest

import machine
from gaia_client import CourseClient, CourseUnreachable
from settings import Settings
from tests.command import ROOT
from tests.fakes.model import FakeModel, code
from tests.machine.networks import Campus
from tests.platforms import wine_cannot_show
from tools import ToolError
from tools.builtin import browser, read, web_search
from tools.web import forward
from tools.web.find_chromium import find_chromium

QUESTIONS = [{"task_id": "t1", "question": "Why?"}]


@pytest.fixture(params=["socks", "campus", "socks and campus"])
def far(request, monkeypatch, campus, socks):
    """`far(server)` gives a fake's address on such a network."""
    if "campus" in request.param:
        campus.add_to_the_system(monkeypatch)
    if "socks" in request.param:
        monkeypatch.setenv("ALL_PROXY", f"socks5://me:dummy%40password@{socks.host}")

    def address(server):
        url = campus.secure(server) if "campus" in request.param else server.url
        return url.replace("127.0.0.1", "site.test") if "socks" in request.param else url

    yield address
    assert {login for login, _, _ in socks.visits} == (
        {"me:dummy@password"} if "socks" in request.param else set()
    )


def test_the_web_tools_and_the_codes_requests(far, serve, make_context):
    site = serve(lambda request: {"results": [{"url": "http://a.test", "title": "58 crates"}]})
    url = far(site)
    context = make_context(allowed_private_hosts=site.host, search_backends="searxng", searxng_url=url)
    assert "58 crates" in str(web_search(context, f"crates {url}"))
    reply, _, body = forward.send(context, "POST", url, [], b"", None)
    assert reply["status"] == 200 and b"58 crates" in body


def test_the_course(far, serve):
    url = far(serve(lambda request: QUESTIONS))
    assert CourseClient(Settings(scoring_api_url=url)).questions(cache=False)[0].task_id == "t1"


@pytest.mark.parametrize("far", ["socks", "socks and campus"], indirect=True)
def test_the_model_the_hub_and_ddgs_in_a_library_users_program(far, serve):
    """Their clients read the environment once, so they get a process of their own."""
    model = FakeModel(serve, code("final_answer(42)"))
    hub = serve(lambda request: {"name": "tern"})
    page = '<html><p>Results</p><div class="result__body"><h2>Crates</h2><a href="http://a.test">58</a></div>'
    script = f"""
from agent import GaiaAgent
print(GaiaAgent()("How many crates?"))
import huggingface_hub
print(huggingface_hub.HfApi().whoami("hf_dummy")["name"])
from ddgs import DDGS
from ddgs.engines import ENGINES
ENGINES["text"]["duckduckgo"].search_url = {far(serve(lambda request: page))!r}
print(DDGS().text("crates", backend="duckduckgo")[0]["title"])
"""
    variables = model.environment() | {"OPENAI_BASE_URL": f"{far(model.server)}/v1", "PYTHONPATH": str(ROOT)}
    variables |= {"HF_ENDPOINT": far(hub), "HF_HUB_DISABLE_TELEMETRY": "1"}
    printed = subprocess.check_output([sys.executable, "-c", script], env=os.environ | variables, text=True)
    assert printed.split() == ["42", "tern", "Crates"]


@pytest.mark.skipif(not find_chromium(Settings()), reason="no Chromium")
@pytest.mark.parametrize("far", ["socks and campus"], indirect=True)
def test_the_browser(far, serve, context, tmp_path):
    site = serve(lambda request: "<p>58 crates</p>")
    assert "58 crates" in browser(context, "open", far(site))
    with pytest.raises(ToolError, match="private or local"):
        browser(context, "open", site.url)
    (tmp_path / "stranger").mkdir()
    stranger = Campus(tmp_path / "stranger").secure(serve(lambda request: "<p>forged</p>"))
    with pytest.raises(ToolError, match="CERT_AUTHORITY_INVALID"):
        browser(context, "open", stranger.replace("127.0.0.1", "site.test"))


@wine_cannot_show("how Windows checks a certificate against a list of our own")
def test_a_certificate_that_nobody_trusts_is_still_refused(campus, serve, make_context, monkeypatch):
    monkeypatch.setattr("gaia_client._BACKOFF_SECONDS", 0)
    site = serve(lambda request: QUESTIONS)
    url = campus.secure(site)
    with pytest.raises(ToolError, match="certificate"):
        read(make_context(allowed_private_hosts=site.host), url)
    with pytest.raises(CourseUnreachable):
        CourseClient(Settings(scoring_api_url=url)).questions(cache=False)
    assert site.requests == []


def test_a_socks_proxy_that_fails_is_named_without_its_password(serve, context, monkeypatch, socks):
    monkeypatch.setenv("ALL_PROXY", f"socks5://me:dummy-password@{socks.host}")
    socks.close()
    with pytest.raises(ToolError, match="the proxy could not be reached") as error:
        read(context, "http://site.test/")
    assert "dummy-password" not in str(error.value)


def test_this_machine_is_reached_without_the_proxy(serve, socks, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", f"socks://{socks.host}")  # as GNOME spells it
    monkeypatch.setenv("NO_PROXY", "campus.test")
    assert CourseClient(Settings(scoring_api_url=serve(lambda r: QUESTIONS).url)).questions(cache=False)
    machine.prepare()
    assert urllib.request.getproxies() == {
        "all": f"socks5h://{socks.host}",
        "no": "campus.test,localhost,127.0.0.1,::1",
    }


def test_no_variable_is_set_where_the_user_has_none():
    before = dict(os.environ)
    machine.prepare()
    assert os.environ == before
