"""Memory and disk of a Space with ten visitors at once: python -m benchmarks.visitors [LOAD ...]

The real app runs in Space mode, with its login, course and model on loopback. It needs the full sandbox.
"""

import contextlib
import re
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil

from common import sizes
from tests.fakes.course import FakeCourse
from tests.fakes.model import code, completion, text_of
from tests.fakes.openid import FakeOpenId
from tests.fakes.server import Request, Server
from tests.ui.driving import Caller, running_app

VISITORS = 10
# Thirty of these pass the sandboxes' share of the memory, but not the machine's memory.
_HELD_BYTES = int(psutil.virtual_memory().total * 0.85 / 30)
# Each load's number of questions for one visitor, and the step that the model takes before it answers.
LOADS = {
    "ordinary": (20, "import pandas; pandas.DataFrame({'a': range(9999)}).to_csv('a.csv'); read('a.csv')"),
    "memory": (3, f"import time; held = b'x' * {_HELD_BYTES}; time.sleep(40)"),
    "disk": (
        20,
        "open('a.txt', 'w').write('a line\\n' * 10**6); print([len(read('a.txt')) for _ in range(9)])",
    ),
}


class Peaks(threading.Thread):
    """Megabytes of the app with all its processes, and of its runs, uploads and workspaces."""

    def __init__(self, pid: int, folder: Path) -> None:
        super().__init__(daemon=True)
        self.app, self.folder, self.done = psutil.Process(pid), folder, threading.Event()
        self.memory = self.disk = 0

    def run(self) -> None:
        while not self.done.wait(0.25):
            used = 0
            for process in (self.app, *self.app.children(recursive=True)):
                with contextlib.suppress(psutil.Error):
                    used += process.memory_info().rss
            self.memory = max(self.memory, used >> 20)
            self.disk = max(self.disk, sum(sizes(self.folder).values()) >> 20)


def visit(caller: Caller, name: str) -> tuple[int, bool]:
    """Run, and poll as the page does. Returns the answers, and whether all that was seen was its own."""
    caller.start(model=name)
    while "Running…" in (seen := caller.sees()):
        time.sleep(1)
    return int(re.findall(r"(\d+) of \d+ answered", seen)[0]), set(re.findall(r"by-(v\d)", seen)) <= {name}


def measure(load: str, folder: Path) -> str:
    count, step = LOADS[load]

    def reply(request: Request) -> object:
        model.requests.clear()
        if request.method == "GET":
            return {"data": []}
        answer = f"final_answer('by-{request.json['model']}')"
        return completion(code(answer if "Observation:\n" in text_of(request.json) else step))

    model, login, course = Server(reply), FakeOpenId(Server), FakeCourse(Server, count)
    variables = login.environment("owner") | course.environment() | {"TMPDIR": str(folder)}
    variables |= {"HF_BASE_URL": f"{model.url}/v1", "SEARCH_BACKENDS": "searxng"}
    variables |= {"GRADIO_ANALYTICS_ENABLED": "False"}
    with running_app(folder, **variables) as (url, app), ThreadPoolExecutor(VISITORS) as pool:
        names = [f"v{number}" for number in range(VISITORS)]
        callers, peaks = [Caller(url, login, name) for name in names], Peaks(app.pid, folder)
        start = time.monotonic()
        peaks.start()
        answered, own = zip(*pool.map(visit, callers, names), strict=True)
        peaks.done.set()
        return (
            f"| {load} | {sum(answered)} of {count * VISITORS} | {time.monotonic() - start:.0f} | "
            f"{peaks.memory:,} | {peaks.disk:,} | {all(own)} |"
        )


def main() -> None:
    rows = [
        "| Load | Answered | Seconds | Peak MB of memory | Peak MB of disk | Saw only their own |",
        "|---" * 6 + "|",
    ]
    for load in sys.argv[1:] or LOADS:
        with tempfile.TemporaryDirectory() as folder:
            rows.append(measure(load, Path(folder)))
    print("\n".join(rows))


if __name__ == "__main__":
    main()
