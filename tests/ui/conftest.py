import contextlib
import os
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
import requests
from playwright.sync_api import expect, sync_playwright

APP = Path(__file__).parents[2] / "app.py"
# On a Space, Gradio opens a code-reloading port to every network. A test must not.
START = """
import os, runpy, sys
if os.environ.get("SYSTEM") == "spaces":
    import spaces.reloading
    spaces.reloading.start_reload_server = lambda **options: None
sys.path.insert(0, os.path.dirname(sys.argv[1]))
runpy.run_path(sys.argv[1], run_name="__main__")
"""
QUIET = "--disable-background-networking --disable-component-update --disable-sync --disable-quic"
NO_OTHER_HOST = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"


@pytest.fixture
def app(tmp_path):
    """`app(**variables)` starts app.py as a Space does, and returns its address."""
    with contextlib.ExitStack() as stack:

        def start(**variables):
            with socket.create_server(("127.0.0.1", 0)) as free:
                port = free.getsockname()[1]
            environment = os.environ | {
                "GRADIO_SERVER_PORT": str(port),
                "GRADIO_TEMP_DIR": str(tmp_path / "gradio"),
            }
            start.process = stack.enter_context(
                subprocess.Popen([sys.executable, "-c", START, APP], env=environment | variables)
            )
            stack.callback(start.process.kill)
            while start.process.poll() is None:
                with contextlib.suppress(requests.ConnectionError):
                    requests.get(f"http://127.0.0.1:{port}/config", timeout=60).raise_for_status()
                    return f"http://127.0.0.1:{port}"
                time.sleep(0.1)
            pytest.fail("The app did not start.")

        yield start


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
