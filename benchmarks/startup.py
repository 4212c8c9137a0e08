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


def help_seconds() -> float:
    start = time.monotonic()
    subprocess.run([sys.executable, "-m", "cli", "--help"], cwd=ROOT, stdout=subprocess.DEVNULL, check=True)
    return time.monotonic() - start


def page_seconds(*arguments: str) -> float:
    port = free_port()
    environment = os.environ | {"GRADIO_SERVER_PORT": str(port), "GRADIO_ANALYTICS_ENABLED": "False"}
    start = time.monotonic()
    with subprocess.Popen(
        [sys.executable, *arguments], env=environment, stdout=subprocess.DEVNULL
    ) as process:
        while process.poll() is None:
            with contextlib.suppress(OSError), urllib.request.urlopen(f"http://127.0.0.1:{port}/"):
                process.kill()
                return time.monotonic() - start
            time.sleep(0.02)
    raise SystemExit("The page did not start.")


if __name__ == "__main__":
    rounds = [
        (help_seconds(), page_seconds(str(ROOT / "app.py")), page_seconds("-c", BARE)) for _ in range(ROUNDS)
    ]
    quick, ours, bare = map(statistics.median, zip(*rounds, strict=True))
    print(f"--help: {quick:.2f} s (target 0.3)")
    print(f"page: {ours:.2f} s, bare Gradio {bare:.2f} s: {ours / bare:.2f}× (target 1.5)")
    sys.exit(quick >= 0.3 or ours / bare > 1.5)
