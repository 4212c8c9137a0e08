import contextlib
import functools
import os
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect, sync_playwright

from agent.models import catalogue
from tests.fakes.course import doubler
from tests.fakes.model import error
from tests.ui.driving import WRONG_KEY, forked_app, running_app
from tests.ui.played import World

QUIET = (
    "--disable-background-networking --disable-component-update --disable-sync --disable-quic --disable-gpu"
)
ONLY_LOOPBACK = "--host-resolver-rules=MAP *.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
_browser_open = contextlib.ExitStack()


@functools.cache
def _shared_browser():
    program = shutil.which("chromium") or shutil.which("google-chrome")
    if not program:
        pytest.skip("Chromium is not on PATH")
    expect.set_options(timeout=90_000)
    playwright = _browser_open.enter_context(sync_playwright())
    _browser_open.callback(_shared_browser.cache_clear)
    browser = playwright.chromium.launch(executable_path=program, args=[*QUIET.split(), ONLY_LOOPBACK])
    return _browser_open.enter_context(browser)


@pytest.hookimpl(trylast=True)
def pytest_runtest_teardown(nextitem):
    """Close the browser on leaving this folder: until then, Playwright's event loop stops `asyncio.run`."""
    if not nextitem or nextitem.path.parent != Path(__file__).parent:
        _browser_open.close()


@pytest.fixture(autouse=True)
def uploads(monkeypatch, tmp_path):
    monkeypatch.setenv("GRADIO_TEMP_DIR", str(tmp_path / "gradio"))


@pytest.fixture
def app(tmp_path):
    """`app(**variables)` starts app.py as a Space does, and returns its address.

    `new_interpreter` is slower. It is for a variable that a library reads while it is imported.
    """

    def start(*arguments, new_interpreter=False, **variables):
        if new_interpreter:
            url, _ = stack.enter_context(running_app(tmp_path, *arguments, **variables))
            return url
        return stack.enter_context(forked_app(tmp_path, *arguments, **variables))

    with contextlib.ExitStack() as stack:
        yield start


@pytest.fixture
def provider(serve, model, monkeypatch):
    """Stands in for every provider. It refuses WRONG_KEY, and passes other requests to `provider.model`."""
    fake, refusal = model(doubler), error("google", 400, "API key not valid.", "INVALID_ARGUMENT")
    server = serve(lambda sent: refusal if WRONG_KEY in str(sent.headers) else fake._handle(sent))
    server.model, server.base_url, rows = fake, f"{server.url}/v1", catalogue.providers()
    for name, row in rows.items():
        own = {"base_url": row.base_url and server.base_url, "key_check": "", "protocol": "chat"}
        monkeypatch.setitem(rows, name, row.model_copy(update=own))
    monkeypatch.setenv("FAKE_PROVIDERS_URL", server.base_url)
    return server


@pytest.fixture
def world(serve, monkeypatch, provider):
    """`world(count, files, name, **fields)` makes a World. With a name, it is a Space that `owner` owns."""
    worlds = []

    def start(*arguments, name=None, **fields):
        if name:
            monkeypatch.setenv("SYSTEM", "spaces")
            monkeypatch.setenv("SPACE_ID", "owner/agent")
            monkeypatch.setattr("gradio.LoginButton", lambda **_: None)
            monkeypatch.setattr("ui.users.level", lambda: SimpleNamespace(full=True))  # no code is run
        worlds.append(World(serve, monkeypatch, *arguments, name=name, **fields))
        return worlds[-1]

    yield start
    for one in worlds:
        one.course.may_answer.set()
        one.tab.jobs.stop_all()


@pytest.fixture
def new_page():
    """`new_page(**options)` opens a blank page in a new profile. Names under .test lead to this machine."""
    browser = _shared_browser()

    def open_page(**options):
        profile = browser.new_context(**{"viewport": {"width": 1280, "height": 900}, **options})
        profile.set_default_timeout(90_000)
        return profile.new_page()

    yield open_page
    for profile in browser.contexts:
        profile.close()


@pytest.fixture
def visit(new_page):
    """`visit(url)` opens the app in a new profile. `visit.shot(page, name)` saves to GAIA_TEST_SHOTS."""

    def open_app(url, **options):
        # Gradio would compress its scripts anew for each profile.
        page = new_page(extra_http_headers={"Accept-Encoding": "identity"}, **options)
        page.goto(url)
        expect(page.locator("#progress")).to_contain_text("Next:")
        return page

    def shot(page, name):
        if folder := os.environ.get("GAIA_TEST_SHOTS"):
            page.wait_for_timeout(1200)
            page.screenshot(path=Path(folder, f"{name}.png"), full_page=True)

    open_app.shot = shot
    return open_app
