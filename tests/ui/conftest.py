import contextlib
import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.ui.driving import running_app

QUIET = "--disable-background-networking --disable-component-update --disable-sync --disable-quic"
NO_OTHER_HOST = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"


@pytest.fixture
def app(tmp_path):
    """`app(**variables)` starts app.py as a Space does, and returns its address."""
    with contextlib.ExitStack() as stack:
        yield lambda **variables: stack.enter_context(running_app(tmp_path, **variables))[0]


@pytest.fixture
def visit():
    """`visit(url)` opens a page in a new profile. `visit.shot(page, name)` saves to GAIA_TEST_SHOTS."""
    program = shutil.which("chromium") or shutil.which("google-chrome")
    if not program:
        pytest.skip("Chromium is not on PATH")
    expect.set_options(timeout=45_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=[*QUIET.split(), NO_OTHER_HOST])

        def open_page(url, **options):
            page = browser.new_context(**{"viewport": {"width": 1280, "height": 900}, **options}).new_page()
            page.goto(url)
            expect(page.locator("#readiness")).to_contain_text("Next:")
            return page

        def shot(page, name):
            if folder := os.environ.get("GAIA_TEST_SHOTS"):
                page.wait_for_timeout(1200)
                page.screenshot(path=Path(folder, f"{name}.png"), full_page=True)

        open_page.shot = shot
        yield open_page
        browser.close()
