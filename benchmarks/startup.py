"""How soon --help answers and the page is up, beside a bare Gradio app: python -m benchmarks.startup"""

import contextlib
import os
import statistics
import subprocess
import sys
import time
import urllib.request

from tests.command import ROOT, free_port

BARE = "import gradio as gr\nwith gr.Blocks() as page: gr.Textbox()\npage.launch()"
ROUNDS = 5
TARGET_HELP_SECONDS = 0.3
TARGET_PAGE_RATIO = 1.5


def help_seconds() -> float:
    start = time.monotonic()
    subprocess.run([sys.executable, "-m", "cli", "--help"], cwd=ROOT, stdout=subprocess.DEVNULL, check=True)
    return time.monotonic() - start


def page_seconds(*arguments: str) -> float:
    port = free_port()
    environment = os.environ | {"GRADIO_SERVER_PORT": str(port), "GRADIO_ANALYTICS_ENABLED": "False"}
    command = [sys.executable, *arguments]
    start = time.monotonic()
    with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with contextlib.suppress(OSError), urllib.request.urlopen(f"http://127.0.0.1:{port}/"):
                process.kill()
                return time.monotonic() - start
            time.sleep(0.02)
    raise SystemExit("The page did not start.")


def main() -> None:
    help_times = []
    our_times = []
    bare_times = []
    for _ in range(ROUNDS):  # in turn, so that a busy moment slows all three
        help_times.append(help_seconds())
        our_times.append(page_seconds(str(ROOT / "app.py")))
        bare_times.append(page_seconds("-c", BARE))
    help_time = statistics.median(help_times)
    ours = statistics.median(our_times)
    bare = statistics.median(bare_times)
    print(f"--help: {help_time:.2f} s (target {TARGET_HELP_SECONDS})")
    print(f"page: {ours:.2f} s, bare Gradio {bare:.2f} s: {ours / bare:.2f}× (target {TARGET_PAGE_RATIO})")
    sys.exit(help_time >= TARGET_HELP_SECONDS or ours / bare > TARGET_PAGE_RATIO)


if __name__ == "__main__":
    main()
