"""Chooses who answers a run's questions."""

import contextlib
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor

from agent.runtime.my_agent import make_agent
from agent.runtime.solver import Solver
from harness.integrations.external import ExternalAgent
from harness.integrations.workers import ExecutorAgent, on_dask
from settings import Settings, UserError

_QUESTIONS_ON_AN_EXECUTOR = 8  # it does not say how many workers it has


@contextlib.contextmanager
def open_agent(settings: Settings, executor: Executor | None = None) -> Iterator[Solver]:
    """Yield whoever the settings say is to answer: our agent, someone else's, or workers."""
    if settings.external_python and not settings.external_agent:
        raise UserError("--python is the interpreter for --agent. Pass that too.")
    if settings.external_agent:
        if executor or settings.dask_scheduler or settings.solver != "agent":
            raise UserError("--agent cannot be combined with --scheduler or --solver. Drop one of them.")
        with contextlib.closing(ExternalAgent(settings)) as external:
            yield external
    elif executor:
        if isinstance(executor, ThreadPoolExecutor | ProcessPoolExecutor):  # no key leaves this machine
            settings = settings.but(worker_keys="shared")
        yield ExecutorAgent(executor, settings, make_agent, _QUESTIONS_ON_AN_EXECUTOR)
    elif settings.dask_scheduler:
        with on_dask(settings, make_agent) as remote:
            yield remote
    else:
        yield make_agent(settings)
