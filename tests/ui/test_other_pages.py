"""The page on one's own machine, as other web pages and other names reach it. Every server is on loopback."""

import json
from pathlib import Path
from urllib.parse import urlsplit

import pytest
import requests
from gradio_client import Client
from playwright.sync_api import expect

from tests.fakes.course import doubler
from tests.platforms import wine_cannot_show
from tests.ui.driving import Caller, press

pytestmark = wine_cannot_show("which port a process listens on")

JOIN, UPLOAD, DOWNLOAD = "/gradio_api/queue/join", "/gradio_api/upload", "/download?run=course"
PICTURE = "/download?file=.drafts/dot.gif"
GIF = bytes.fromhex("47494638396101000100800000000000ffffff2c00000000010001000002024401003b")

# What another page can try. The result lists each attempt that worked.
ATTEMPTS = """async ([url, click, picture]) => {
  const form = new FormData();
  form.append("files", new Blob(["x"]), "planted.txt");
  const json = {"Content-Type": "application/json"};
  const asProxy = {...json, "X-Forwarded-Host": location.host};
  const requests = {
    config: ["/config", {}],
    download: ["/download?run=course", {}],
    upload: ["/gradio_api/upload", {method: "POST", body: form}],
    blindUpload: ["/gradio_api/upload", {method: "POST", body: form, mode: "no-cors"}],
    click: ["/gradio_api/queue/join", {method: "POST", body: click, headers: json}],
    blindClick: ["/gradio_api/queue/join", {method: "POST", body: new Blob([click]), mode: "no-cors"}],
    proxiedClick: ["/gradio_api/queue/join", {method: "POST", body: click, headers: asProxy}],
  };
  const worked = [];
  for (const [name, [path, options]] of Object.entries(requests)) {
    if (await fetch(url + path, options).then((reply) => reply.ok, () => false)) worked.push(name);
  }
  const image = new Image();
  image.src = url + picture;
  if (await image.decode().then(() => true, () => false)) worked.push("picture");
  return worked;
}"""


@pytest.fixture
def agent(model, course, monkeypatch):
    """The model behind a page that has one course question to answer."""
    course(1)
    fake = model(doubler)
    for name, value in fake.environment().items():
        monkeypatch.setenv(name, value)
    return fake


@pytest.fixture
def lab_page(agent, app):
    """The port of `gaia-agent ui --allow-host lab.test`."""
    return urlsplit(app("ui", "--no-browser", "--allow-host", "lab.test")).port


def click_on_run(caller):
    """Return the body of the request that the button Run only sends."""
    return {
        "data": [None, *caller.values()],
        "fn_index": caller.events.index("act"),
        "session_hash": "s",
        "event_data": {"click": {"do": "run"}},
    }


def statuses(caller, headers):
    """Return the statuses of a click, an upload, a download and the page's description."""
    replies = [
        requests.post(caller.url + JOIN, json=click_on_run(caller), headers=headers),
        requests.post(caller.url + UPLOAD, files={"files": b"x"}, headers=headers),
        requests.get(caller.url + DOWNLOAD, headers=headers),
        requests.get(caller.url + "/config", headers=headers),
    ]
    return {reply.status_code for reply in replies}


def test_only_its_own_host_and_origin_are_answered(app, agent):
    caller = Caller(app())
    port = caller.url.rpartition(":")[2]
    refused = [
        {"Host": "other.example"},
        {"Host": f"other.example:{port}", "Origin": f"http://other.example:{port}"},
        {"Host": "localhost.other.example", "X-Forwarded-Host": "localhost"},
        {"Origin": "https://other.example"},
        {"Origin": "https://other.example", "X-Forwarded-Host": "other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "http://localhost:1"},
        {"Origin": "https://7860-a.prod.colab.dev"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate"},
    ]
    for headers in refused:
        assert statuses(caller, headers) == {403}, headers
    assert not agent.bodies and not Path(".runs/course").exists()
    assert "--allow-host" in requests.get(caller.url, headers=refused[0]).text

    caller.start()
    caller.waits_for("1 of 1 answered")
    forwarded_by_ssh = {"Host": "localhost:8000", "Origin": "http://localhost:8000"}
    codespaces = {
        "Host": "a-7860.app.github.dev",
        "Origin": f"http://localhost:{port}",
        "Sec-Fetch-Site": "same-origin",
    }
    for headers in ({}, {"Origin": caller.url}, forwarded_by_ssh, codespaces):
        assert statuses(caller, headers) == {200}, headers

    followed_link = requests.get(caller.url, headers=refused[-1])
    assert followed_link.ok and followed_link.headers["Content-Security-Policy"] == "frame-ancestors 'none'"
    client = Client(caller.url, verbose=False, analytics_enabled=False)
    assert client.config["title"] == "gaia-agent"
    client.close()


def test_colab_may_frame_it_and_reach_it_through_its_proxy(app, agent):
    caller = Caller(app(COLAB_RELEASE_TAG="release"))
    caller.start()
    caller.waits_for("1 of 1 answered")
    inner = {"Host": "m-s-a.us-west1-b.c.codatalab-user-runtimes.internal:8007"}
    proxied = inner | {"Origin": "https://7860-m-s-a.us-west1-1.prod.colab.dev"}
    shared = {"Host": "a1.gradio.live", "Origin": "https://a1.gradio.live"}
    for headers in (proxied, proxied | {"Sec-Fetch-Site": "same-origin"}, shared):
        assert statuses(caller, headers) == {200}, headers
    for headers in (inner | {"Origin": "https://other.example"}, proxied | {"Sec-Fetch-Site": "cross-site"}):
        assert statuses(caller, headers) == {403}, headers
    in_frame = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate", "Sec-Fetch-Dest": "iframe"}
    framed = requests.get(caller.url, headers=inner | in_frame)
    assert framed.ok
    assert "X-Frame-Options" not in framed.headers and "Content-Security-Policy" not in framed.headers


def test_in_a_browser_other_pages_get_nothing_and_its_own_works(lab_page, agent, new_page, serve, tmp_path):
    local, lab = f"http://127.0.0.1:{lab_page}", f"http://lab.test:{lab_page}"
    click = json.dumps(click_on_run(Caller(local)))
    Path(".runs/.drafts").mkdir(parents=True, exist_ok=True)
    Path(".runs/.drafts/dot.gif").write_bytes(GIF)
    other = serve(lambda request: f'<a href="{lab}">link</a> <iframe src="{local}"></iframe>')
    port = other.host.partition(":")[2]
    page = new_page()

    for origin in (other.url, f"http://other.test:{port}", f"http://lab.test:{port}", "data:text/html,"):
        page.goto(origin)
        for url in (local, lab):
            assert page.evaluate(ATTEMPTS, [url, click, PICTURE]) == [], (origin, url)
    assert page.goto(f"http://rebound.test:{lab_page}").status == 403
    assert page.evaluate(ATTEMPTS, ["", click, PICTURE]) == []
    assert not agent.bodies and not list(tmp_path.rglob("planted.txt"))

    page.goto(other.url)
    assert page.frames[1].url.startswith("chrome-error:")
    page.get_by_role("link").click()
    press(page, "Run only")
    expect(page.locator("#progress")).to_contain_text("1 of 1 answered")
    assert {"download", "upload", "click", "picture"} <= set(page.evaluate(ATTEMPTS, [lab, click, PICTURE]))
