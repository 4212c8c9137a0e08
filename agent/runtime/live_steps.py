"""Shows an agent's steps while it works: printed in a notebook, or handed to the caller one by one."""

import queue
import sys
import threading
from collections.abc import Callable, Generator
from dataclasses import replace

from agent.runtime.events import Event
from agent.runtime.kept_files import new_output_folder
from agent.runtime.solver import Solver
from agent.task import Question, Result, Step
from common import in_thread, wait


def print_in_notebook(step: Step | str) -> None:
    """Print the step if this is Jupyter or Colab, where a cell would otherwise be silent for minutes."""
    if "ipykernel" in sys.modules:
        print(step, end="\n\n", flush=True)


def run(
    solver: Solver,
    question: Question,
    on_step: Callable[[Step], None] = print_in_notebook,
    stop: threading.Event | None = None,
) -> Result:
    """Answer a question that belongs to no run. The result has its trace, and the files that it made."""
    events: list[Event] = []
    result = solver.solve(
        question,
        on_event=events.append,
        on_step=on_step,
        stop=stop,
        output_folder=new_output_folder(solver.settings),
    )
    if result.error and on_step is print_in_notebook:
        print_in_notebook(f"No answer: {result.error}")
    return replace(result, events=tuple(events))


def stream(solver: Solver, question: Question) -> Generator[Step | Result]:
    """Yield each Step, and then the Result. The agent waits for the caller, and stops if the caller does."""
    handed_over: queue.Queue[tuple[Step, threading.Event] | None] = queue.Queue()
    stop = threading.Event()

    def hand_over(step: Step) -> None:
        seen = threading.Event()
        handed_over.put((step, seen))
        wait(lambda: seen.is_set() or stop.is_set(), interval=0.01)

    work = in_thread(lambda: run(solver, question, hand_over, stop))
    work.add_done_callback(lambda _: handed_over.put(None))
    try:
        while True:
            wait(handed_over)  # unlike a plain `get`, Ctrl-C ends this on Windows
            item = handed_over.get()
            if item is None:
                break
            step, seen = item
            yield step
            seen.set()
    finally:
        stop.set()
        if not sys.is_finalizing():  # by then, no other thread runs
            wait(work)
    yield work.result()
