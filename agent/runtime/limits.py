"""What ends work early: the user, a deadline, a budget, or a quota with nothing left."""

import contextlib
import math
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Literal, TypeVar

from agent.task import Usage
from common import in_thread, wait
from settings import Settings

T = TypeVar("T")
SUSPENDED_SECONDS = 15.0
"""Every wait looks at the clock many times a second. A gap this long means that the process was suspended."""


class Halt(BaseException):
    """Ends the work on a question. Like KeyboardInterrupt, it passes through every `except Exception`."""


class Stopped(Halt):
    """The user has stopped the run, or a vote has been decided."""


class Paused(Halt):
    """No question can go on for now. The message says what to do, or when to resume."""


class LimitReached(Halt):
    """The question must give its best answer now."""

    def __init__(self, reason: Literal["timeout", "budget"]) -> None:
        super().__init__(reason)
        self.reason = reason

    @property
    def setting(self) -> str:
        """The limit's name, for a message to the user."""
        if self.reason == "timeout":
            return "QUESTION_TIMEOUT_SECONDS"
        return "the question's budget"


class Spending:
    """A running total of usage, which threads can add to. It also counts towards `parent`, the run's."""

    def __init__(self, parent: "Spending | None" = None) -> None:
        self.parent = parent
        self.usage = Usage()
        self._known_cost = 0.0
        self._lock = threading.Lock()

    def add(self, usage: Usage) -> None:
        with self._lock:
            self.usage += usage
            self._known_cost += usage.cost or 0
        if self.parent:
            self.parent.add(usage)

    def reached(self, tokens: int | None, cost: float | None) -> bool:
        """Whether either budget is used up. None means no budget, and an unknown price counts as nothing."""
        if tokens is not None and self.usage.tokens >= tokens:
            return True
        return cost is not None and self._known_cost >= cost


class Allowance:
    """The requests that a run's second tries may still make, by model. A model that is not in it gets none.

    With None for `requests`, there is no limit.
    """

    def __init__(self, requests: dict[str, int] | None = None) -> None:
        self._requests = requests
        self._lock = threading.Lock()

    @property
    def total(self) -> float:
        """How many are left on all the models together."""
        if self._requests is None:
            return math.inf
        return sum(self._requests.values())

    def left(self, model: str) -> float:
        """Return how many are left on one model."""
        if self._requests is None:
            return math.inf
        return self._requests.get(model, 0)

    def take(self, model: str) -> bool:
        """Count a request that is about to be sent. Return False if none is left for it."""
        with self._lock:
            if not self.left(model):
                return False
            if self._requests is not None:
                self._requests[model] -= 1
            return True

    def give_back(self, model: str) -> None:
        """Undo a `take`, for a request that the provider did not count."""
        with self._lock:
            if self._requests is not None:
                self._requests[model] += 1


@dataclass(eq=False)
class Share:
    """The requests that a question may still make. models/ration.py hands it out."""

    left: int
    """Those to a strong model."""
    allowance: Allowance = field(default_factory=Allowance)
    """The limit on those to any model, which it has in common with the other second tries."""
    other_than: tuple[str, ...] = ()
    """The models that gave the first answer. A second try takes its steps on another, if there is one."""

    def spend(self) -> None:
        """Count one request to a strong model."""
        self.left -= 1

    def add(self, requests: int) -> None:
        """Allow more requests to a strong model."""
        self.left = max(self.left, 0) + requests


class Limits:
    """One attempt's clock, budget and stop signal. Use its `wait` and `call` for anything that blocks."""

    def __init__(self, settings: Settings, spending: Spending, *stops: threading.Event) -> None:
        self.spending = spending
        self.share: Share | None = None
        self.seconds = settings.question_timeout_seconds
        self._settings = settings
        self._stops = stops
        self._overtime: dict[object, float] = {}
        self._lock = threading.Lock()
        self._waiters = 0
        self._seconds_counted = 0.0
        self._last_count = time.monotonic()

    @property
    def elapsed(self) -> float:
        """Seconds of work, which leaves out waiting for a quota or a model, and time spent suspended."""
        return self._count()

    def branch(self, stop: threading.Event) -> "Limits":
        """Return limits for a parallel attempt: the same budget, a new clock, and one more stop signal."""
        limits = Limits(self._settings, self.spending, *self._stops, stop)
        limits.take_share(self.share)
        return limits

    def take_share(self, share: Share | None) -> None:
        """Let the attempt make these requests to a strong model."""
        self.share = share

    def set_time_limit(self, seconds: float) -> None:
        """Allow this many seconds of work, in place of QUESTION_TIMEOUT_SECONDS."""
        self.seconds = seconds

    def check(self) -> None:
        """Raise Stopped or LimitReached if the work must end."""
        if any(stop.is_set() for stop in self._stops):
            raise Stopped
        if self.elapsed > max([self.seconds, *self._overtime.values()]):
            raise LimitReached("timeout")

    def check_budget(self) -> None:
        """Raise Paused if the run's budget is spent, or LimitReached if the question's is."""
        settings = self._settings
        run = self.spending.parent
        if run and run.reached(settings.run_token_budget, settings.run_cost_budget):
            raise Paused("The run's budget is spent. Raise RUN_TOKEN_BUDGET or RUN_COST_BUDGET, then resume.")
        spent = self.spending.reached(settings.question_token_budget, settings.question_cost_budget)
        if spent and not self._overtime:
            raise LimitReached("budget")

    @contextlib.contextmanager
    def overtime(self, until: float = math.inf) -> Iterator[None]:
        """Lift the question's limits, to get its best answer, until `elapsed` is that many seconds."""
        holder = object()  # sub-agents can be in overtime at once
        self._overtime[holder] = until
        try:
            yield
        finally:
            del self._overtime[holder]

    @contextlib.contextmanager
    def clock_stopped(self) -> Iterator[None]:
        """Leave the time spent inside this block out of `elapsed`."""
        self._count(more_waiters=1)
        try:
            yield
        finally:
            self._count(more_waiters=-1)

    def discount(self, seconds: float) -> None:
        """Take the time that a failed request took out of `elapsed`."""
        with self._lock:
            self._seconds_counted -= seconds

    def wait(self, seconds: float, until: Callable[[], bool] | None = None) -> None:
        """Sleep with the clock stopped. A stop signal ends the sleep, and so does `until` returning True."""
        with self.clock_stopped():
            wait(until, seconds=seconds, check=self.check)

    def call(self, function: Callable[[], T], timeout: float | None = None) -> T:
        """Return `function()`. Give up on it at a limit, or with TimeoutError after `timeout` seconds."""
        start = self.elapsed

        def check() -> None:
            self.check()
            if timeout is not None and self.elapsed - start > timeout:
                raise TimeoutError

        future = in_thread(function)
        wait(future, check=check)
        return future.result()

    def _count(self, more_waiters: int = 0) -> float:
        """Add the time since the last call to the seconds of work, and return them."""
        with self._lock:
            now = time.monotonic()
            passed = now - self._last_count
            if not self._waiters and passed < SUSPENDED_SECONDS:
                self._seconds_counted += passed
            self._waiters += more_waiters
            self._last_count = now
            return self._seconds_counted
