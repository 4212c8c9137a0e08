"""Shows progress on standard error, which leaves standard output to results."""

import contextlib
import signal
import sys
import threading
from collections.abc import Iterator

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

from agent.runtime.events import Event
from cli.text import plain
from harness import status
from harness.runner import Listener
from harness.store.records import INTERRUPTED, Row, Task
from settings import Settings


class Terminal(Listener):
    """Prints a bar and a line for each question, or with `steps`, each step of one question."""

    def __init__(self, steps: bool = False) -> None:
        self._steps = steps
        self._console = Console(file=sys.stderr, markup=False, highlight=False, emoji=False, soft_wrap=True)
        columns = (BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
        self._bar = Progress(*columns, console=self._console, disable=steps, redirect_stdout=False)
        self._said: set[str] = set()
        self._waiting: set[str] = set()
        self.tasks: list[Task] = []
        self.had_work = False

    def close(self) -> None:
        if self._bar.tasks:
            self._bar.stop()

    def say(self, text: str, style: str = "") -> None:
        self._console.print(plain(text), style=style)

    def planned(self, tasks: list[Task], todo: list[Task]) -> None:
        self.tasks, self._waiting = tasks, {task.task_id for task in todo}
        self.had_work |= bool(todo)
        if not self._steps:
            for bar in self._bar.task_ids:  # that of the repeat before
                self._bar.remove_task(bar)
            self._bar.add_task("", total=len(tasks), completed=len(tasks) - len(todo))
            self._bar.start()

    def announce(self, text: str) -> None:
        self.say(text, "yellow")

    def warn(self, text: str) -> None:
        if self._steps or text not in self._said:
            self._said.add(text)
            self.say(text, "yellow")

    def event(self, event: Event) -> None:
        if self._steps and event["type"] == "start":
            self.say(event["question"][:2000], "bold")
        elif self._steps and event["type"] == "step":
            self.say("\n".join(filter(None, (event["thought"], event["code"]))), "cyan")
            if not event["final"]:
                self.say(event["observation"][:600], "dim")
        elif self._steps and event["type"] == "review" and event["objections"]:
            self.say(f"The answer is sent back: {' '.join(event['objections'])}", "yellow")
        elif text := status.of_event(event):
            self.warn(text)

    def finished(self, task: Task, row: Row | None) -> None:
        if not self._steps and task.task_id in self._waiting and not (row and row.stop_reason in INTERRUPTED):
            self._waiting.remove(task.task_id)
            self._bar.advance(self._bar.task_ids[0])
        if row and not self._steps:
            cost = f"{row.latency_seconds:.0f} s, {row.input_tokens + row.output_tokens:,} tokens"
            detail = row.prediction or (row.error if row.failed else "")
            self.say(f"{task.task_id}  {status.of_row(row)}  {detail}  ({cost})", "red" if row.failed else "")
        if row and row.attachment_error:
            self.say(f"{row.attachment_error} Or supply it: run --attach {task.task_id}=PATH", "yellow")


@contextlib.contextmanager
def watched(
    settings: Settings | None = None, steps: bool = False
) -> Iterator[tuple[Terminal, threading.Event]]:
    """Yield a Terminal, and an event that the first Ctrl-C sets. With settings, first say who answers."""
    stop = threading.Event()

    def on_interrupt(*_: object) -> None:
        stop.set()
        signal.signal(signal.SIGINT, previous)

    previous = signal.signal(signal.SIGINT, on_interrupt)
    try:
        with contextlib.closing(Terminal(steps)) as terminal:
            if settings:
                terminal.say(" ".join(status.readiness(settings)), "dim")
            for name, meant in Settings.misspelt().items():
                terminal.say(f"{name} in .env is not a setting. Did you mean {meant}?", "yellow")
            yield terminal, stop
    finally:
        signal.signal(signal.SIGINT, previous)
