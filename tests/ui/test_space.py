"""The app as a public Space, through Gradio's real OAuth flow. The checks go round the page, to its API."""

import io
import json
import re
import shutil
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import requests
from playwright.sync_api import expect

from agent.runtime.my_agent import with_agents_settings
from agent.sandbox.level import Level, level
from settings import Settings, UserError
from tests.command import ROOT
from tests.fakes.course import HF_TOKEN, doubler
from tests.fakes.model import KEY, text_of
from tests.fakes.openid import FakeOpenId, token_of
from tests.ui.driving import Caller, Tab, press, sign_in
from ui.state import Choices
from ui.users import Users

confined = pytest.mark.skipif(not level().full, reason="visitors are turned away without full confinement")
AS_OF_ANOTHER_SERVER = """() => {
  const key = "gaia-agent-glimpse-visitor";
  localStorage.setItem(key, JSON.stringify({ ...JSON.parse(localStorage.getItem(key)), server: "earlier" }));
}"""


@pytest.fixture
def space(app, serve, model, course):
    class Space:
        openid, owners, inference = FakeOpenId(serve), model(doubler), model(doubler)

        def open(self, count=2, files=None, **variables):
            self.course = course(count, files)
            self.url = app(
                **self.openid.environment("Owner"),
                **self.owners.environment(),
                **variables,
                HF_BASE_URL=self.inference.url,
                HF_TOKEN=HF_TOKEN,
                ALLOWED_USERS="friend",
                PROVIDER_FALLBACK_ORDER="openai",
            )
            return lambda name=None: Caller(self.url, self.openid, name)

    return Space()


def keys_used(server):
    return {request.headers["Authorization"].removeprefix("Bearer ") for request in server.requests}


@confined
def test_nobody_spends_or_sees_what_is_not_theirs(space, tmp_path):
    caller = space.open(files={"a.txt": b"gated"})
    stranger, visitor, owner, friend = caller(), caller("visitor"), caller("owner"), caller("friend")
    assert "Sign in" in stranger.start()["error"]
    assert requests.post(f"{space.url}/gradio_api/upload", files={"files": b"x"}).status_code == 403

    visitor.start("run_and_submit", username="owner")
    assert "1 without their file" in visitor.waits_for("Score: 100%")
    assert not space.owners.server.requests
    assert keys_used(space.inference.server) == keys_used(space.course.hub) == {token_of("visitor")}
    assert [(one["username"], one["agent_code"]) for one in space.course.submissions] == [
        ("visitor", "https://huggingface.co/spaces/Owner/agent/tree/main")
    ]

    assert "double" not in owner.sees() + stranger.sees()
    for name in ("course", "../visitor/course", "users/visitor/course"):
        assert owner.get(f"/download?run={name}").status_code == 403
        assert stranger.get(f"/download?run={name}").status_code == 403
    assert (
        "course/results.jsonl"
        in zipfile.ZipFile(io.BytesIO(visitor.get("/download?run=course").content)).namelist()
    )
    attachment = "/download?file=course/tasks/t1/files/a.txt"
    for name in (attachment, attachment.replace("=", "=../visitor/"), "/download?file=.page.json"):
        assert owner.get(name).status_code == stranger.get(name).status_code == 403
    uploaded = visitor.upload("a.txt", b"x")
    for path in (uploaded, tmp_path / ".runs/users/visitor/course/results.jsonl"):
        assert stranger.get(f"/gradio_api/file={path}").status_code == 403

    for trusted in (owner, friend):
        trusted.start()
        assert "without their file" not in trusted.waits_for("2 of 2 answered")
    assert keys_used(space.owners.server) == {KEY}
    assert len(space.owners.bodies) == 6  # each has two answers, and one goes back for ignoring its file
    stored = "".join(path.read_text() for path in Path(".runs").rglob("*.json*"))
    assert not re.search(f"{KEY}|{HF_TOKEN}|hf_oauth", stored + requests.get(f"{space.url}/config").text)


@confined
def test_ten_visitors_at_once_each_see_their_own_work(space, serve):
    release = threading.Event()
    space.inference.script[:] = [lambda body: release.wait(120) and f"FINAL ANSWER: by-{body['model']}"]
    device = serve(lambda request: {})
    caller = space.open(count=1, SPACES_ZERO_GPU="true", SPACES_ZERO_DEVICE_API_URL=device.url)
    *ten, eleventh = [caller(f"v{number}") for number in range(11)]
    with ThreadPoolExecutor(10) as pool:
        list(pool.map(lambda number: ten[number].start(model=f"m{number}"), range(10)))
    eleventh.start()
    assert "This Space is busy" in eleventh.sees()
    release.set()
    for number, visitor in enumerate(ten):
        assert set(re.findall(r"by-m\d", visitor.waits_for("1 of 1 answered"))) == {f"by-m{number}"}


def test_zerogpu_is_told_of_a_gpu_function(space, serve):
    device = serve(lambda request: {})
    caller = space.open(new_interpreter=True, SPACES_ZERO_GPU="true", SPACES_ZERO_DEVICE_API_URL=device.url)
    assert [request.path for request in device.requests] == ["/startup-report"]
    assert "Duplicate this Space" in caller().sees()


def test_a_sign_in_that_fails_can_be_tried_again(space):
    caller = space.open()
    stranger = caller()
    for failing, path in (
        ("/.well-known/openid-configuration", "/login/huggingface"),
        ("", "/login/callback?error=server_error"),
    ):
        space.openid.failing = failing
        response = stranger.get(path)
        assert response.status_code == 503 and "Try again" in response.text
    assert stranger.get("/login/callback?error=access_denied").url == f"{space.url}/"
    space.openid.failing = "/token"
    _, response = sign_in(space.url, space.openid, "visitor")
    assert response.status_code == 503 and "Try again" in response.text
    space.openid.failing = ""
    assert "Next: Paste a free" in caller("visitor").sees()


@confined
def test_a_visitor_signs_in_again_after_an_expiry_and_is_told_of_a_wiped_disk(space, visit):
    release = threading.Event()
    space.inference.script[:] = [lambda body: release.wait(500) and doubler(body)]
    space.open(1)
    page, space.openid.next_user = visit(space.url), "visitor"
    progress = page.locator("#progress")
    press(page, "Sign in with Hugging Face")
    expect(page.get_by_label("API key")).to_be_visible()
    press(page, "Run and submit")
    expect(progress).to_contain_text("Running…")
    page.context.clear_cookies()
    expect(progress).to_contain_text("A run goes on without you")
    release.set()
    press(page, "Sign in with Hugging Face")
    expect(progress).to_contain_text("Score: 100%")

    # As after a restart: the disk is empty, and what the browser remembers is of another server.
    page.goto(f"{space.url}/account")
    shutil.rmtree(".runs/users")
    page.evaluate(AS_OF_ANOTHER_SERVER)
    page.goto(space.url)
    expect(progress).to_contain_text("The Space restarted, which wiped its disk")
    visit.shot(page, "space-wiped")


def test_a_broken_secret_gives_way_to_the_owners_login(course, provider, monkeypatch):
    for name, value in {"SYSTEM": "spaces", "SPACE_ID": "owner/agent", "HF_TOKEN": "hf_revoked_0123"}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr("gradio.LoginButton", lambda **_: None)
    course(1, {"a.txt": b"gated"}).tokens = {"oauth"}
    tab = Tab(name="owner")
    assert "your token can fetch them" in tab.sees() and "as a secret" in tab.sees()
    tab.press("Run only")
    assert "1 of 1 answered" in tab.finish() and "without their file" not in tab.sees()
    assert "as a secret" not in Tab(name="visitor").sees()


@pytest.fixture
def users(monkeypatch):
    monkeypatch.setenv("SYSTEM", "spaces")
    monkeypatch.setenv("SPACE_ID", "owner/agent")
    owners = {
        "providers": {"groq": {"api_key": KEY}},
        "tavily_api_key": KEY,
        "allowed_private_hosts": "intranet",
    }
    owners |= {"external_agent": "theirs:Agent", "dask_scheduler": "cluster"}
    return Users(Settings(space_id="owner/agent", allowed_users="friend", browser_enabled=True, **owners))


def settings_of(users, name, **fields):
    user = users.find(name, "oauth")
    user.state.choices = Choices(**fields)
    return user.run_settings()


@confined
def test_a_pasted_key_is_all_that_a_visitor_spends(users):
    settings = settings_of(users, "visitor", provider="google", key=" pasted-key ", concurrency=32)
    assert {name: own.api_key.get_secret_value() for name, own in settings.providers.items()} == {
        "google": "pasted-key"
    }
    assert not (settings.tavily_api_key or settings.allowed_private_hosts)
    assert settings.browser_enabled and settings.sandbox_packages == "listed"
    assert not (settings.external_agent or settings.dask_scheduler)
    assert settings.concurrency == 3 and "pasted-key" not in json.dumps(settings.public())


def test_a_weak_sandbox_runs_only_for_the_owner_and_the_allow_list(users, monkeypatch):
    monkeypatch.setattr("ui.users.level", lambda: Level(("seccomp",)))
    assert all(settings_of(users, name).providers for name in ("owner", "friend"))
    with pytest.raises(UserError, match="only for its owner"):
        settings_of(users, "visitor", provider="google", key="pasted-key")


@pytest.mark.parametrize(("key", "provider"), [("AIza-pasted", "google"), ("sk-or-pasted", "openrouter")])
def test_the_owners_pasted_key_is_placed_by_its_prefix_and_goes_before_the_others(users, key, provider):
    settings = settings_of(users, "owner", key=key)
    assert (settings.llm_provider, set(settings.providers)) == (provider, {provider, "groq"})


def test_a_pasted_key_drops_the_model_of_the_settings_but_not_that_of_the_agents_file(monkeypatch):
    Path("mine.py").write_text(
        "from agent import GaiaAgent\nfrom settings import Settings\n"
        "agent = GaiaAgent(Settings.load().but(llm_model='in-file'))"
    )
    users = Users(Settings.load().but(my_agent="mine.py"))
    assert with_agents_settings(settings_of(users, "", key="AIza-pasted")).llm_model == ("in-file",)
    monkeypatch.setenv("LLM_MODEL", "another-providers")
    assert not settings_of(Users(Settings.load()), "", key="AIza-pasted").llm_model


@confined
def test_the_owners_agent_and_mcp_servers_are_not_a_visitors(space, tmp_path):
    server = {"command": "python", "args": [str(ROOT / "tests/fakes/mcp_server.py")]}
    (tmp_path / "mcp.json").write_text(json.dumps({"mcpServers": {"harbour": server}}))
    caller = space.open(1, MY_AGENT=str(ROOT / "examples/my_agent.py"), MCP_CONFIG="mcp.json")
    for name, fake in (("owner", space.owners), ("visitor", space.inference)):
        user = caller(name)
        user.start("run_and_submit")
        user.waits_for("Score: 100%")
        assert [f"- {tool}(" in text_of(fake.bodies[0]) for tool in ("add_days", "tide")] == [
            name == "owner"
        ] * 2
