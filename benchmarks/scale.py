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
from collections.abc import Iterator, Sequence
from pathlib import Path

import psutil

from benchmarks import loopback
from common import MEGABYTE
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
REPORT_SIZES_AND_REPEATS = ((466, 3), (4660, 1), (4660, 3))


class Memory(Listener):
    """Resident megabytes after each task."""

    def __init__(self) -> None:
        self.samples: list[float] = []

    def finished(self, task: Task, row: Row | None) -> None:
        self.samples.append(psutil.Process().memory_info().rss / MEGABYTE)


def held() -> tuple[int, int, int]:
    """Return how many child processes, open files and threads this process has."""
    time.sleep(1)  # lets the threads of the last sandboxes end
    me = psutil.Process()
    open_files = me.num_handles() if psutil.WINDOWS else me.num_fds()
    return len(me.children(recursive=True)), open_files, threading.active_count()


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(*names: str) -> None:
    print_row(*names)
    print("|---" * len(names) + "|")


def write_questions(file: Path, size: int) -> None:
    lines = []
    for number in range(size):
        task = {"task_id": f"t{number}", "question": f"Repeat {number}", "answer": number}
        lines.append(json.dumps(task | {"level": number % 3 + 1}))
    file.write_text("\n".join(lines))


def measure_run(size: int, scratch: Path, settings: Settings) -> list[object]:
    """Run that many tasks and report on them. Return the cells of a row of the table."""
    source = scratch / f"{size}.jsonl"
    write_questions(source, size)
    folder = RunFolder(scratch / str(size))
    memory = Memory()

    held_before = held()
    start = time.monotonic()
    Run(folder, RunOptions(source=str(source)), memory).execute(settings)
    seconds = time.monotonic() - start
    leaked = [after - before for before, after in zip(held_before, held(), strict=True)]

    report = [sys.executable, "-m", "cli", "report", str(folder.path), "--html", str(scratch / "report.html")]
    start = time.monotonic()
    subprocess.run(report, check=True, capture_output=True)
    report_seconds = time.monotonic() - start

    score = summarize(folder).score
    return [
        size,
        score and score.right,
        f"{seconds:.1f}",
        f"{1000 * seconds / size:.0f}",
        f"{memory.samples[size // 10]:.0f}",
        f"{memory.samples[-1]:.0f}",
        ", ".join(map(str, leaked)),
        f"{report_seconds:.2f}",
    ]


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
    for number in range(1, repeats + 1):
        repeat = folder.repeat(number)
        with repeat.writing():
            run_info.begin(repeat, "gaia", Settings(), tasks)
        with (repeat.path / "results.jsonl").open("wb") as file:
            file.writelines(result_lines(tasks, repeat=number, attempt=1))
            file.writelines(result_lines(tasks[::10], repeat=number, attempt=2))
    folder.update_info(repeats=repeats)


def result_lines(tasks: list[Task], repeat: int, attempt: int) -> Iterator[bytes]:
    """Yield a line of results.jsonl for each task. One answer in five is wrong."""
    for position, task in enumerate(tasks):
        is_wrong = position * repeat % 5 == 0
        row = Row(
            **task.model_dump(include=set(Row.model_fields)),
            rule="gaia",
            prediction=f"Harbour {repeat}" if is_wrong else task.reference_answer,
            stop_reason="final",
            attempt=attempt,
            input_tokens=30_000,
            output_tokens=900,
            cost=0.01,
            steps=6,
            tools={"read": 3},
        )
        yield jsonl.encode(row.model_dump()) + b"\n"


def cpu_seconds_of_children() -> float:
    times = os.times()
    return times.children_user + times.children_system


def measure_reports() -> None:
    """Print the CPU time and the peak memory of `report --json`, start-up included. It needs Linux."""
    script = "import sys, cli; cli.main(sys.argv[1:]); print(open('/proc/self/status').read())"
    print_header("Tasks", "Repeats", "CPU seconds", "Peak MB")
    for size, repeats in REPORT_SIZES_AND_REPEATS:
        with tempfile.TemporaryDirectory() as scratch:
            generate(RunFolder(Path(scratch)), size, repeats)
            command = [sys.executable, "-c", script, "report", scratch, "--json"]
            start = cpu_seconds_of_children()
            printed = subprocess.check_output(command, text=True)
            seconds = cpu_seconds_of_children() - start
        peak_kilobytes = int(re.findall(r"VmHWM:\s+(\d+)", printed)[0])
        print_row(size, repeats, f"{seconds:.2f}", f"{peak_kilobytes / 1024:.0f}")


def measure_runs(sizes: Sequence[int]) -> None:
    def reply(request: Request) -> object:
        server.requests.clear()  # or the fake's own log would pass for a leak
        if request.method == "GET":
            return {"data": [{"id": "scripted"}]}
        number = re.findall(r"Repeat (\d+)", text_of(request.json))[0]
        return completion(final(number))

    server = Server(reply)
    settings = Settings(
        providers={"openai": {"base_url": f"{server.url}/v1"}}, **loopback.settings_for(server)
    )
    print_header(
        "Tasks",
        "Right",
        "Seconds",
        "ms a task",
        "MB at 10%",
        "MB at end",
        "Leaked processes, descriptors, threads",
        "Report seconds",
    )
    with tempfile.TemporaryDirectory() as scratch:
        measure_run(8, Path(scratch), settings)  # loads what is loaded on first use
        for size in sizes:
            print_row(*measure_run(size, Path(scratch), settings))


if __name__ == "__main__":
    if sys.argv[1:] == ["--report"]:
        measure_reports()
    else:
        measure_runs([int(size) for size in sys.argv[1:]] or SIZES)
