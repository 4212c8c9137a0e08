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
from dataclasses import dataclass
from pathlib import Path

import psutil

from common import MEGABYTE, sizes
from tests.fakes.course import FakeCourse
from tests.fakes.model import code, completion, text_of
from tests.fakes.openid import FakeOpenId
from tests.fakes.server import Request, Server
from tests.ui.driving import Caller, running_app

VISITORS = 10
_SANDBOXES = 3 * VISITORS  # a visitor's run answers three questions at once
# Together these pass the sandboxes' share of the memory, but not the machine's memory.
_HELD_BYTES = int(psutil.virtual_memory().total * 0.85 / _SANDBOXES)
_SAMPLE_SECONDS = 0.25
_POLL_SECONDS = 1  # as the page does
_ANSWERED = re.compile(r"(\d+) of \d+ answered")  # as in "3 of 20 answered"
_VISITOR_IN_ANSWER = re.compile(r"by-(v\d)")  # as in "by-v7"
_COLUMNS = ("Load", "Answered", "Seconds", "Peak MB of memory", "Peak MB of disk", "Saw only their own")


@dataclass(frozen=True)
class Load:
    """What each visitor runs."""

    questions: int
    first_step: str
    """The code that the model runs for each question, before it answers."""


LOADS = {
    "ordinary": Load(
        20, "import pandas; pandas.DataFrame({'a': range(9999)}).to_csv('a.csv'); read('a.csv')"
    ),
    "memory": Load(3, f"import time; held = b'x' * {_HELD_BYTES}; time.sleep(40)"),
    "disk": Load(
        20, "open('a.txt', 'w').write('a line\\n' * 10**6); print([len(read('a.txt')) for _ in range(9)])"
    ),
}


@dataclass(frozen=True)
class Visit:
    """What one visitor saw when their run had ended."""

    answered: int
    saw_only_their_own: bool


class Peaks(threading.Thread):
    """Watches the memory of the app with all its processes, and the size of its folder, for their peaks."""

    def __init__(self, pid: int, folder: Path) -> None:
        super().__init__(daemon=True)
        self._app = psutil.Process(pid)
        self._folder = folder
        self._done = threading.Event()
        self.memory_mb = 0
        self.disk_mb = 0

    def run(self) -> None:
        while not self._done.wait(_SAMPLE_SECONDS):
            disk_bytes = sum(sizes(self._folder).values())
            self.disk_mb = max(self.disk_mb, disk_bytes // MEGABYTE)
            self.memory_mb = max(self.memory_mb, self._memory_bytes() // MEGABYTE)

    def finish(self) -> None:
        self._done.set()

    def _memory_bytes(self) -> int:
        total = 0
        for process in (self._app, *self._app.children(recursive=True)):
            with contextlib.suppress(psutil.Error):  # it has just ended
                total += process.memory_info().rss
        return total


def start_model(load: Load) -> Server:
    """Start a model that takes the load's step, and then answers with the name by which it was called."""

    def reply(request: Request) -> object:
        model.requests.clear()  # or this process would keep them all
        if request.method == "GET":
            return {"data": []}
        if "Observation:\n" not in text_of(request.json):
            return completion(code(load.first_step))
        return completion(code(f"final_answer('by-{request.json['model']}')"))

    model = Server(reply)
    return model


def visit(caller: Caller, name: str) -> Visit:
    """Run the questions to their end. The model is called by the visitor's name, and answers with it."""
    caller.start(model=name)
    seen = caller.sees()
    while "Running…" in seen:
        time.sleep(_POLL_SECONDS)
        seen = caller.sees()
    answered = int(_ANSWERED.findall(seen)[0])
    names_seen = set(_VISITOR_IN_ANSWER.findall(seen))
    return Visit(answered, saw_only_their_own=names_seen <= {name})


def measure(load: Load, folder: Path) -> list[str]:
    """Have all the visitors run a load at once, and return the cells of its line in the table."""
    model = start_model(load)
    login = FakeOpenId(Server)
    course = FakeCourse(Server, load.questions)
    variables = {
        **login.environment("owner"),
        **course.environment(),
        "TMPDIR": str(folder),  # so that the workspaces are counted
        "HF_BASE_URL": f"{model.url}/v1",
        "SEARCH_BACKENDS": "searxng",
        "GRADIO_ANALYTICS_ENABLED": "False",
    }
    names = [f"v{number}" for number in range(VISITORS)]
    with running_app(folder, **variables) as (url, app), ThreadPoolExecutor(VISITORS) as pool:
        callers = [Caller(url, login, name) for name in names]
        peaks = Peaks(app.pid, folder)
        started = time.monotonic()
        peaks.start()
        visits = list(pool.map(visit, callers, names))
        seconds = time.monotonic() - started
        peaks.finish()

    answered = sum(one.answered for one in visits)
    return [
        f"{answered} of {load.questions * VISITORS}",
        f"{seconds:.0f}",
        f"{peaks.memory_mb:,}",
        f"{peaks.disk_mb:,}",
        str(all(one.saw_only_their_own for one in visits)),
    ]


def table_line(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


def main() -> None:
    lines = [table_line(*_COLUMNS), "|---" * len(_COLUMNS) + "|"]
    for name in sys.argv[1:] or LOADS:
        with tempfile.TemporaryDirectory() as folder:
            cells = measure(LOADS[name], Path(folder))
        lines.append(table_line(name, *cells))
    print("\n".join(lines))


if __name__ == "__main__":
    main()
