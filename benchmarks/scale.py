"""Time, memory and leaks of scripted runs: python -m benchmarks.scale [SIZE ...]

Every task goes through the real runner, agent and sandbox, with a model on loopback that answers at once.
With --report in place of the sizes, it measures only `report`, on generated rows with repeats and reruns.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import psutil

from harness.listener import Listener
from harness.options import RunOptions
from harness.reports import summarize
from harness.running import Run
from harness.store import jsonl, run_info
from harness.store.records import Row, Task
from harness.store.run_folder import RunFolder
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
    Run(folder, RunOptions(source=str(file)), memory).execute(settings)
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


def generate(folder: RunFolder, size: int, repeats: int) -> None:
    """Write a run of GAIA-sized questions, in which a tenth of the tasks were rerun."""
    question = "Which of the ports in the attached table sold the most timber in that year? " * 6
    tasks = [
        Task(
            task_id=f"t{n}",
            question=question,
            reference_answer=f"Port {n}",
            level=n % 3 + 1,
            raw={"q": question},
        )
        for n in range(size)
    ]
    used = {"input_tokens": 30_000, "output_tokens": 900, "cost": 0.01, "steps": 6, "tools": {"read": 3}}
    for number in range(1, repeats + 1):
        with (repeat := folder.repeat(number)).writing():
            run_info.begin(repeat, "gaia", Settings(), tasks)
        with (repeat.path / "results.jsonl").open("wb") as file:
            for attempt, step in ((1, 1), (2, 10)):
                for n, task in enumerate(tasks[::step]):
                    answer = task.reference_answer if n * number % 5 else f"Harbour {number}"
                    fields = task.model_dump(include=set(Row.model_fields)) | used
                    row = Row(**fields, rule="gaia", prediction=answer, stop_reason="final", attempt=attempt)
                    file.write(jsonl.encode(row.model_dump()) + b"\n")
    folder.update_info(repeats=repeats)


def measure_report() -> None:
    """Print the CPU time and the peak memory of `report --json`, start-up included. It needs Linux."""
    script = "import sys, cli; cli.main(sys.argv[1:]); print(open('/proc/self/status').read())"
    print("| Tasks | Repeats | CPU seconds | Peak MB |\n" + "|---" * 4 + "|")
    for size, repeats in ((466, 3), (4660, 1), (4660, 3)):
        with tempfile.TemporaryDirectory() as scratch:
            generate(RunFolder(Path(scratch)), size, repeats)
            before = os.times()
            said = subprocess.check_output(
                [sys.executable, "-c", script, "report", scratch, "--json"], text=True
            )
            seconds = sum(os.times()[2:4]) - sum(before[2:4])
        peak = int(re.findall(r"VmHWM:\s+(\d+)", said)[0]) / 1024
        print(f"| {size} | {repeats} | {seconds:.2f} | {peak:.0f} |", flush=True)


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
    measure_report() if sys.argv[1:] == ["--report"] else main()
