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
from harness.listener import Listener
from harness.store.records import INTERRUPTED, Row, Task
from settings import Settings

_QUESTION_CHARS = 2000
_OBSERVATION_CHARS = 600


class Terminal(Listener):
    """Prints a bar and a line for each question, or with `show_steps`, each step of one question."""

    def __init__(self, show_steps: bool = False) -> None:
        self._show_steps = show_steps
        self._console = Console(file=sys.stderr, markup=False, highlight=False, emoji=False, soft_wrap=True)
        columns = (BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
        self._bar = Progress(*columns, console=self._console, disable=show_steps, redirect_stdout=False)
        self._warnings_given: set[str] = set()
        self._waiting_ids: set[str] = set()
        self.stop = threading.Event()
        """Set when the user asks to stop."""
        self.tasks: list[Task] = []
        """The tasks that the run selected."""
        self.had_work = False
        """Whether any of them needed an answer."""

    def close(self) -> None:
        if self._bar.tasks:
            self._bar.stop()

    def say(self, text: str, style: str = "") -> None:
        """Print a text, in one of Rich's styles."""
        self._console.print(plain(text), style=style)

    def planned(self, tasks: list[Task], todo: list[Task]) -> None:
        self.tasks = tasks
        self._waiting_ids = {task.task_id for task in todo}
        if todo:
            self.had_work = True
        if not self._show_steps:
            self._new_bar(len(tasks), completed=len(tasks) - len(todo))

    def second_try_began(self, todo: list[Task]) -> None:
        self._waiting_ids = {task.task_id for task in todo}
        self.had_work = True
        self.say(
            f"Second try: {len(todo)} to answer again, and a judge settles any that differ. "
            "The first answers are saved. To submit them now, press Ctrl-C, which keeps every answer.",
            "yellow",
        )
        self._new_bar(len(todo), completed=0)

    def _new_bar(self, total: int, completed: int) -> None:
        for bar in self._bar.task_ids:  # that of the repeat before, or of the first try
            self._bar.remove_task(bar)
        self._bar.add_task("", total=total, completed=completed)
        self._bar.start()

    def announce(self, text: str) -> None:
        self.say(text, "yellow")

    def warn(self, text: str) -> None:
        if self._show_steps or text not in self._warnings_given:
            self._warnings_given.add(text)
            self.say(text, "yellow")

    def event(self, event: Event) -> None:
        if self._show_steps:
            self._show_step(event)
        warning = status.of_event(event)
        if warning:
            self.warn(warning)

    def finished(self, task: Task, row: Row | None) -> None:
        if not self._show_steps:
            self._advance_bar(task, row)
            if row:
                self._show_row(row)
        if row and row.attachment_error:
            self.say(f"{row.attachment_error} Or supply it: run --attach {task.task_id}=PATH", "yellow")

    def _show_step(self, event: Event) -> None:
        if event["type"] == "start":
            self.say(event["question"][:_QUESTION_CHARS], "bold")
        elif event["type"] == "step":
            parts = [part for part in (event["thought"], event["code"]) if part]
            text = "\n".join(parts)
            if event["agent"] != "main":  # such as the critic, whose verdict is not the answer
                text = f"{event['agent']}: {text}"
            self.say(text, "cyan")
            if not event["final"]:
                self.say(event["observation"][:_OBSERVATION_CHARS], "dim")
        elif event["type"] == "review" and event["objections"]:
            self.say(f"The answer is sent back: {' '.join(event['objections'])}", "yellow")
        elif event["type"] == "evidence":
            self.say(f"The answer is sent back: {event['value']}", "yellow")
        elif event["type"] == "citations":
            self.say(f"The sources are sent back: {' '.join(event['value'])}", "yellow")

    def _advance_bar(self, task: Task, row: Row | None) -> None:
        was_interrupted = row is not None and row.stop_reason in INTERRUPTED
        if task.task_id in self._waiting_ids and not was_interrupted:
            self._waiting_ids.remove(task.task_id)
            self._bar.advance(self._bar.task_ids[0])

    def _show_row(self, row: Row) -> None:
        tokens = "tokens unknown"
        if row.tokens_known:
            tokens = f"{row.usage.tokens:,} tokens"
        cost = f"{row.latency_seconds:.0f} s, {tokens}"
        if row.double_check:
            self._show_second_try(row, cost)
        elif row.failed:
            self.say(f"{row.task_id}  {status.of_row(row)}  {row.error}  ({cost})", "red")
        else:
            self.say(f"{row.task_id}  {status.of_row(row)}  {row.prediction}  ({cost})")

    def _show_second_try(self, row: Row, cost: str) -> None:
        ending = status.of_second_try(row)
        if row.prediction:
            self.say(f"{row.task_id}  {status.of_row(row)}  {row.prediction}  {ending}  ({cost})")
        elif row.stop_reason not in INTERRUPTED:
            self.say(f"{row.task_id}  {ending}  ({cost})", "dim")


@contextlib.contextmanager
def open_terminal(settings: Settings | None = None, show_steps: bool = False) -> Iterator[Terminal]:
    """Yield a Terminal whose `stop` the first Ctrl-C sets. With settings, first say who answers."""
    terminal = Terminal(show_steps)

    def on_interrupt(*_: object) -> None:
        terminal.stop.set()
        signal.signal(signal.SIGINT, previous_handler)  # a second Ctrl-C ends the command at once

    previous_handler = signal.signal(signal.SIGINT, on_interrupt)
    try:
        with contextlib.closing(terminal):
            if settings:
                terminal.say(" ".join(status.readiness(settings)), "dim")
            for name, meant in Settings.misspelt().items():
                terminal.say(f"{name} in .env is not a setting. Did you mean {meant}?", "yellow")
            yield terminal
    finally:
        signal.signal(signal.SIGINT, previous_handler)
