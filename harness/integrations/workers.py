"""Questions answered through any concurrent.futures executor, such as Dask's. No disk is shared."""

import contextlib
import functools
import threading
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future, wait
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Protocol

from pydantic import SecretStr

from agent.events import Event
from agent.limits import Control, Paused, Spending, in_thread
from agent.sandbox.workspace import workspace
from agent.task import Answer, Assignment, Outcome, Question, StopReason
from harness.attempt import Agent
from settings import Settings, UserError

CONNECT_SECONDS = 30
_POLL_SECONDS = 0.25
_GRACE_SECONDS = 5


class Flag(Protocol):
    """An event that can be sent to a worker."""

    def set(self) -> object: ...

    def is_set(self) -> bool: ...


@dataclass(frozen=True)
class _Recipe:
    """How a worker makes its agent. One serves a whole run, to keep its pacing and what it learns."""

    make_agent: Callable[[Settings], Agent] = field(compare=False)
    values: dict[str, Any] = field(compare=False, repr=False)
    run: str = field(default_factory=lambda: uuid.uuid4().hex)


class ExecutorAgent:
    """`make_agent` is called on the workers. Without `new_flag`, they finish what they have begun."""

    def __init__(
        self,
        executor: Executor,
        settings: Settings,
        make_agent: Callable[[Settings], Agent],
        capacity: int,
        workers: int = 1,
        new_flag: Callable[[], Flag] | None = None,
    ) -> None:
        self.settings, self.spending = settings, Spending()
        self._executor, self._capacity, self._new_flag = executor, capacity, new_flag
        self._recipe = _Recipe(make_agent, _for_workers(settings, workers))

    def prepare(self) -> int:
        try:
            self._executor.submit(_prepare, self._recipe).result()
        except Exception as error:
            raise UserError(self.settings.redact(f"A worker is not ready: {error}")) from None
        return self._capacity

    def solve(self, assignment: Assignment) -> Outcome:
        """The trace arrives with the outcome, so a task that the executor had to start again leaves one."""
        question = assignment.question
        files = {path.name: path.read_bytes() for path in question.attachments}
        sent = replace(question, attachments=())
        parcel = (self._recipe, sent, files, assignment.attempt, list(assignment.interrupted))
        try:
            Control(self.settings, Spending(parent=self.spending)).check_budget()
            flag = self._new_flag() if self._new_flag else None
            future = self._executor.submit(_solve, *parcel, flag)
            if not _finishes(future, assignment.stop, flag):
                return _failure("stopped", "Stopped before it had an answer.")
            outcome, events = future.result()
            self.spending.add(outcome.input_tokens, outcome.output_tokens, outcome.cost)
            for event in events:
                assignment.on_event(event)
        except Paused as pause:
            return _failure("paused", str(pause))
        except (BrokenExecutor, CancelledError, ConnectionError):
            return _failure("paused", "The workers can no longer be reached. Start them again, then resume.")
        except Exception as error:
            return _failure("exception", self.settings.redact(f"{type(error).__name__}: {error}"))
        return outcome


@contextlib.contextmanager
def on_dask(settings: Settings, make_agent: Callable[[Settings], Agent]) -> Iterator[ExecutorAgent]:
    """Dask gives the tasks of a worker that dies to the others."""
    try:
        import distributed
    except ImportError:
        raise UserError("--scheduler needs Dask. Install gaia-agent with its dask extra.") from None
    address = settings.dask_scheduler
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise UserError(f"No Dask scheduler answers at {address}. Start one with: dask scheduler") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=CONNECT_SECONDS)
        except TimeoutError:
            raise UserError(f"{address} has no workers. Start one with: dask worker {address}") from None
        threads = client.nthreads()
        yield ExecutorAgent(
            client.get_executor(pure=False),
            settings,
            make_agent,
            capacity=sum(threads.values()),
            workers=len(threads),
            new_flag=lambda: distributed.Event(client=client),
        )


def _for_workers(settings: Settings, workers: int) -> dict[str, Any]:
    """What overrides a worker's own settings. Paths are its own, and the run's budget is kept here."""
    values = {name: value for name, value in settings if not isinstance(value, Path | SecretStr)}
    values |= {"dask_scheduler": "", "providers": None}
    if settings.worker_keys == "shared":
        values |= {name: value for name, value in settings if isinstance(value, SecretStr)}
        values["providers"] = {
            name: provider.model_copy(update={"request_interval": provider.request_interval * workers})
            for name, provider in settings.providers.items()
        }
    return values


def _finishes(future: Future[Any], stop: threading.Event, flag: Flag | None) -> bool:
    """After a stop, a worker has a moment to hand back its trace, so that resuming does not pay again."""
    while not (future.done() or stop.is_set()):
        wait([future], _POLL_SECONDS)
    if not future.done() and flag:
        flag.set()
        wait([future], _GRACE_SECONDS)
    if future.done():
        return True
    future.cancel()
    return False


def _failure(reason: StopReason, error: str) -> Outcome:
    return Outcome(Answer(reason, error=error))


# On the workers


@functools.lru_cache(maxsize=4)
def _agent(recipe: _Recipe) -> Agent:
    settings = Settings.load(**recipe.values)
    return recipe.make_agent(settings.but(run_token_budget=None, run_cost_budget=None))


def _prepare(recipe: _Recipe) -> None:
    _agent(recipe).prepare()


def _solve(
    recipe: _Recipe,
    question: Question,
    files: dict[str, bytes],
    attempt: int,
    interrupted: list[Event],
    flag: Flag | None,
) -> tuple[Outcome, list[Event]]:
    events: list[Event] = []
    stop = threading.Event()
    with workspace() as folder:
        for name, data in files.items():
            (folder / name).write_bytes(data)
        asked = replace(question, attachments=tuple(folder / name for name in files))
        assignment = Assignment(asked, events.append, stop, attempt, interrupted)
        work = in_thread(lambda: _agent(recipe).solve(assignment))
        try:
            while not wait([work], _POLL_SECONDS).done and not (flag and flag.is_set()):
                pass
        finally:
            if not work.done():
                stop.set()
        return work.result(), events
