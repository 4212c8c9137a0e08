"""Time, memory and leaks of scripted runs: python -m benchmarks.scale [SIZE ...]

Every task goes through the real runner, agent and sandbox, with a model on loopback that answers at once.
"""

import json
import re
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import psutil

from harness import launch
from harness.records import Row, Task
from harness.reports import summarize
from harness.run_folder import RunFolder
from harness.runner import Listener
from harness.selection import Selection
from settings import Settings
from tests.fakes.model import completion, final, text_of
from tests.fakes.server import Request, Server

SIZES = (466, 4660)


class Memory(Listener):
    """Resident megabytes after each task."""

    def __init__(self) -> None:
        self.samples: list[float] = []

    def finished(self, task: Task, row: Row | None) -> None:
        self.samples.append(psutil.Process().memory_info().rss / 2**20)


def held() -> tuple[int, int, int]:
    time.sleep(1)  # lets the threads of the last sandboxes end
    me = psutil.Process()
    return (
        len(me.children(True)),
        me.num_handles() if psutil.WINDOWS else me.num_fds(),
        threading.active_count(),
    )


def measure(size: int, scratch: Path, settings: Settings) -> str:
    file, folder, memory = scratch / f"{size}.jsonl", RunFolder(scratch / str(size)), Memory()
    rows = (
        {"task_id": f"t{n}", "question": f"Repeat {n}", "answer": n, "level": n % 3 + 1} for n in range(size)
    )
    file.write_text("\n".join(map(json.dumps, rows)))
    before, start = held(), time.monotonic()
    launch.run_source(str(file), folder, settings, Selection(), memory, threading.Event())
    seconds = time.monotonic() - start
    leaked = ", ".join(str(now - then) for now, then in zip(held(), before, strict=True))
    start = time.monotonic()
    report = [sys.executable, "-m", "cli", "report", str(folder.path), "--html", str(scratch / "report.html")]
    subprocess.run(report, check=True, capture_output=True)
    report_seconds, score = time.monotonic() - start, summarize(folder).score
    return (
        f"| {size} | {score and score.right} | {seconds:.1f} | {1000 * seconds / size:.0f} | "
        f"{memory.samples[size // 10]:.0f} | {memory.samples[-1]:.0f} | {leaked} | {report_seconds:.2f} |"
    )


def main() -> None:
    def reply(request: Request) -> object:
        server.requests.clear()  # or the fake's own log would pass for a leak
        if request.method == "GET":
            return {"data": [{"id": "scripted"}]}
        return completion(final(re.findall(r"Repeat (\d+)", text_of(request.json))[0]))

    server = Server(reply)
    fakes = dict.fromkeys(("hf_endpoint", "scoring_api_url", "searxng_url"), server.url)
    settings = Settings().but(
        providers={"openai": {"base_url": f"{server.url}/v1"}}, search_backends="searxng", **fakes
    )
    print("| Tasks | Right | Seconds | ms a task | MB at 10% | MB at end | ", end="")
    print("Leaked processes, descriptors, threads | Report seconds |\n" + "|---" * 8 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        measure(8, Path(scratch), settings)  # loads what is loaded on first use
        for size in map(int, sys.argv[1:] or SIZES):
            print(measure(size, Path(scratch), settings), flush=True)


if __name__ == "__main__":
    main()
