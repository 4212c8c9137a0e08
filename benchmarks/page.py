"""How smooth the page is while 466 questions run: python -m benchmarks.page

The real app and Chromium run beside a scripted model, which takes two seconds for each reply.
"""

import shutil
import statistics
import tempfile
import time
from pathlib import Path
from typing import Any

from playwright.sync_api import Page, expect, sync_playwright

from tests.fakes.course import FakeCourse, doubler
from tests.fakes.model import FakeModel
from tests.fakes.server import Server
from tests.ui.driving import press, running_app

QUESTIONS = 466
_REPLY_SECONDS = 2
_ANSWERED_BEFORE_MEASURING = 20
_CLICKS = 10
_LATE_FRAME_MS = 34  # more than two frames at 60 Hz
# Scrolls the list for 600 frames. A list that was redrawn meanwhile is gone, or is back at its top.
_SCROLL = """async () => {
  const list = document.querySelector("#questions .list");
  const frameTimes = [];
  let last = performance.now();
  while (frameTimes.length < 600) {
    const now = await new Promise(requestAnimationFrame);
    frameTimes.push(now - last);
    last = now;
    list.scrollTop += 50;
  }
  const keptPlace = list.isConnected && list.scrollTop > 20000;
  return [frameTimes, keptPlace];
}"""


def slow_reply(body: dict[str, Any]) -> str:
    time.sleep(_REPLY_SECONDS)
    return doubler(body)


def start_run(page: Page, url: str) -> None:
    """Open the page, start the run, and wait until it is well under way."""
    page.route(lambda address: not address.startswith(url), lambda route: route.abort())
    page.goto(url)
    press(page, "Run only")
    question = page.locator("#questions li").nth(_ANSWERED_BEFORE_MEASURING)
    expect(question).to_contain_text("answered", timeout=120_000)


def seconds_to_open(page: Page, index: int) -> float:
    """Click a question in the list, and return how long it takes until its steps are shown."""
    page.locator("#questions button").nth(index).dispatch_event("click")
    clicked = time.monotonic()
    page.wait_for_function(f"steps.textContent.includes('double {index + 1}?')")
    return time.monotonic() - clicked


def main() -> None:
    variables = {
        **FakeCourse(Server, QUESTIONS).environment(),
        **FakeModel(Server, slow_reply).environment(),
        "CONCURRENCY": "4",
        "PROVIDER_FALLBACK_ORDER": "openai",
        "SEARCH_BACKENDS": "searxng",
    }
    with (
        tempfile.TemporaryDirectory() as folder,
        running_app(Path(folder), **variables) as (url, _),
        sync_playwright() as playwright,
    ):
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page()
        start_run(page, url)
        frame_ms, kept_place = page.evaluate(_SCROLL)
        waits = [seconds_to_open(page, index) for index in range(_CLICKS)]

    on_time = sum(ms < _LATE_FRAME_MS for ms in frame_ms) / len(frame_ms)
    print(f"Scrolling: {on_time:.0%} of frames within 33 ms, the longest {max(frame_ms):.0f} ms")
    print(f"The list kept its place: {kept_place}")
    print(f"From a click to its steps: median {statistics.median(waits):.2f} s, most {max(waits):.2f} s")


if __name__ == "__main__":
    main()
