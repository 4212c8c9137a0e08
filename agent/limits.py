"""What ends work early: the user, a deadline, a budget, or a quota with nothing left."""

import contextlib
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from typing import Literal, TypeVar

from settings import Settings

T = TypeVar("T")
POLL_SECONDS = 0.05


class Halt(BaseException):
    """Unwinds a question. Like KeyboardInterrupt, it passes through every `except Exception`."""


class Stopped(Halt):
    """The work is no longer wanted."""


class Paused(Halt):
    """No question can go on for now. The message says what to do, or when to resume."""


class LimitReached(Halt):
    """The question must give its best answer now."""

    def __init__(self, reason: Literal["timeout", "budget"]) -> None:
        super().__init__(reason)
        self.reason = reason
        self.setting = "QUESTION_TIMEOUT_SECONDS" if reason == "timeout" else "the question's budget"


@dataclass
class Spending:
    """What has been used. The tokens and dollars also count towards `parent`, the run's."""

    parent: "Spending | None" = None
    input_tokens: int = 0
    output_tokens: int = 0
    dollars: float = 0
    all_priced: bool = True
    steps: int = 0
    tool_calls: int = 0
    models: list[str] = field(default_factory=list)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def add(self, input_tokens: int, output_tokens: int, cost: float | None) -> None:
        with self._lock:
            self.input_tokens += input_tokens
            self.output_tokens += output_tokens
            self.dollars += cost or 0
            self.all_priced &= cost is not None
        if self.parent:
            self.parent.add(input_tokens, output_tokens, cost)

    def reached(self, tokens: int | None, cost: float | None) -> bool:
        over_tokens = tokens is not None and self.input_tokens + self.output_tokens >= tokens
        return over_tokens or (cost is not None and self.dollars >= cost)


class Control:
    """One attempt's clock and limits. Everything that can block goes through it."""

    def __init__(self, settings: Settings, spending: Spending, *stops: threading.Event) -> None:
        self.spending = spending
        self._settings, self._stops = settings, stops
        self._overtime: set[object] = set()
        self._lock = threading.Lock()
        self._waiters, self._counted, self._since = 0, 0.0, time.monotonic()

    @property
    def elapsed(self) -> float:
        """Seconds of work, which leaves out waiting for a quota or for a model to load."""
        with self._lock:
            return self._counted + (0 if self._waiters else time.monotonic() - self._since)

    def branch(self, stop: threading.Event) -> "Control":
        """For a parallel attempt: the same budget, a clock of its own, and one more way to be stopped."""
        return Control(self._settings, self.spending, *self._stops, stop)

    def check(self) -> None:
        if any(stop.is_set() for stop in self._stops):
            raise Stopped
        if not self._overtime and self.elapsed > self._settings.question_timeout_seconds:
            raise LimitReached("timeout")

    def check_budget(self) -> None:
        settings, run = self._settings, self.spending.parent
        if run and run.reached(settings.run_token_budget, settings.run_cost_budget):
            raise Paused("The run's budget is spent. Raise RUN_TOKEN_BUDGET or RUN_COST_BUDGET, then resume.")
        spent = self.spending.reached(settings.question_token_budget, settings.question_cost_budget)
        if spent and not self._overtime:
            raise LimitReached("budget")

    @contextlib.contextmanager
    def overtime(self) -> Iterator[None]:
        """Lift the question's limits, to get its best answer."""
        self._overtime.add(holder := object())  # sub-agents can be in overtime at once
        try:
            yield
        finally:
            self._overtime.remove(holder)

    @contextlib.contextmanager
    def off_the_clock(self) -> Iterator[None]:
        self._add_waiters(1)
        try:
            yield
        finally:
            self._add_waiters(-1)

    def give_back(self, seconds: float) -> None:
        """For time that a failed request took."""
        with self._lock:
            self._counted -= seconds

    def wait(self, seconds: float) -> None:
        """Sleep off the clock, ready to be stopped."""
        end = time.monotonic() + seconds
        with self.off_the_clock():
            while (left := end - time.monotonic()) > 0:
                self.check()
                time.sleep(min(left, POLL_SECONDS))

    def call(self, function: Callable[[], T], timeout: float | None = None) -> T:
        """Run something that blocks. It is abandoned on a halt, or with TimeoutError after `timeout`."""
        future, start = in_thread(function), self.elapsed
        while not wait([future], POLL_SECONDS).done:
            self.check()
            if timeout is not None and self.elapsed - start > timeout:
                raise TimeoutError
        return future.result()

    def _add_waiters(self, change: int) -> None:
        with self._lock:
            now = time.monotonic()
            self._counted += 0 if self._waiters else now - self._since
            self._waiters, self._since = self._waiters + change, now


def in_thread(function: Callable[[], T]) -> Future[T]:
    """Unlike a pool's threads, this one does not keep the program alive once it is abandoned."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(function())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future
