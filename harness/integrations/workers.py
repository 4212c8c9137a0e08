"""Answers questions through any concurrent.futures executor, such as Dask's. No disk is shared.

worker_task.py is what runs on a worker, and worker_settings.py decides whose keys it uses.
"""

import contextlib
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future
from dataclasses import replace
from pathlib import Path
from typing import Any

from agent.runtime.events import Event
from agent.runtime.limits import Limits, Paused, Spending, Stopped
from agent.runtime.my_agent import skills_of
from agent.runtime.solver import Solver
from agent.runtime.steering import Steering
from agent.task import Question, Result
from common import wait
from harness.integrations import worker_task
from harness.integrations.worker_settings import values_to_send
from harness.integrations.worker_task import AgentSpec, Solved, StopFlag
from settings import Settings, UserError

CONNECT_SECONDS = 30
_GRACE_SECONDS = 5


class ExecutorAgent(Solver):
    """Sends each question to a worker.

    Args:
        make_agent: Called on each worker, to make the agent that answers there.
        capacity: How many questions the workers can take at once.
        workers: How many of them there are. With shared keys, each gets that part of the pace.
        new_flag: Makes a flag for one question. Without it, a worker cannot be told to stop.
    """

    def __init__(
        self,
        executor: Executor,
        settings: Settings,
        make_agent: Callable[[Settings], Solver],
        capacity: int,
        workers: int = 1,
        new_flag: Callable[[], StopFlag] | None = None,
    ) -> None:
        super().__init__(settings)
        self._executor = executor
        self._capacity = capacity
        self._new_flag = new_flag
        self.skills = skills_of(settings)
        self._spec = AgentSpec(make_agent, values_to_send(settings, workers), self.skills)

    def prepare(self) -> int:
        """Check that a worker can make the agent, and return how many questions to take at once."""
        try:
            future = self._executor.submit(worker_task.prepare, self._spec)
            wait(future)  # on Windows, Ctrl-C would not interrupt `result`
            future.result()
        except Exception as error:
            raise UserError(self.settings.redact(f"A worker is not ready: {error}")) from None
        return self._capacity

    def solve(
        self,
        question: Question,
        *,
        on_event: Callable[[Event], None] = lambda _: None,
        stop: threading.Event | None = None,
        output_folder: Path | None = None,
        steering: Steering | None = None,  # it cannot reach a worker, so its messages stay unheard
        **options: Any,
    ) -> Result:
        """Solve it on a worker. The trace arrives with the result, so a task that is restarted leaves one."""
        attachments = {path.name: path.read_bytes() for path in question.attachments}
        try:
            Limits(self.settings, Spending(parent=self.spending)).check_budget()
            solved = self._solve_on_worker(question, attachments, options, stop or threading.Event())
            self.spending.add(solved.result.usage)
            for event in solved.events:
                on_event(event)
            files: tuple[Path, ...] = ()
            if output_folder:
                files = worker_task.write_files(solved.files, output_folder)
            return replace(solved.result, files=files)
        except Stopped:
            return Result("stopped", error="Stopped before it had an answer.")
        except Paused as pause:
            return Result("paused", error=str(pause))
        except (BrokenExecutor, CancelledError, ConnectionError):
            return Result(
                "paused", error="The workers can no longer be reached. Start them again, then resume."
            )
        except Exception as error:
            return Result("exception", error=self.settings.redact(f"{type(error).__name__}: {error}"))

    def _solve_on_worker(
        self,
        question: Question,
        attachments: dict[str, bytes],
        options: dict[str, Any],
        stop: threading.Event,
    ) -> Solved:
        """Send the question and wait for what comes back. Raise Stopped if `stop` leaves nothing."""
        flag = self._new_flag() if self._new_flag else None
        without_paths = replace(question, attachments=())
        future = self._executor.submit(
            worker_task.solve, self._spec, without_paths, attachments, options, flag
        )

        def check_stop() -> None:
            if stop.is_set():
                raise Stopped

        try:
            wait(future, check=check_stop)
        except Stopped:
            if not _stops_in_time(future, flag):
                future.cancel()
                raise
        return future.result()


def _stops_in_time(future: Future[Solved], flag: StopFlag | None) -> bool:
    """Tell the worker to stop, and give it a moment to hand back its trace. Return whether it did."""
    if not flag:
        return future.done()
    flag.set()
    return wait(future, seconds=_GRACE_SECONDS)


@contextlib.contextmanager
def on_dask(settings: Settings, make_agent: Callable[[Settings], Solver]) -> Iterator[ExecutorAgent]:
    """Yield an agent that answers on the workers of DASK_SCHEDULER."""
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
        threads_by_worker = client.nthreads()
        yield ExecutorAgent(
            client.get_executor(pure=False),
            settings,
            make_agent,
            capacity=sum(threads_by_worker.values()),
            workers=len(threads_by_worker),
            new_flag=lambda: distributed.Event(client=client),
        )
