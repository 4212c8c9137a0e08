"""What runs on a worker, and what travels there and back. workers.py has the other end."""

import functools
import threading
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Protocol

from agent.runtime.events import Event
from agent.runtime.solver import Solver
from agent.sandbox.workspace import workspace
from agent.skills import finding
from agent.skills.skill import Skill
from agent.task import Question, Result
from common import in_thread, wait
from harness.integrations.worker_settings import settings_on_worker
from settings import Settings
from tools.support.context import safe_name

_FLAG_POLL_SECONDS = 0.25  # each look at Dask's flag is a request to its scheduler


class StopFlag(Protocol):
    """Like a `threading.Event`, but it can be sent to a worker."""

    def set(self) -> object: ...

    def is_set(self) -> bool: ...


@dataclass(frozen=True)
class AgentSpec:
    """How a worker makes its agent. It makes one for each run, which keeps what it learns of quotas."""

    make_agent: Callable[[Settings], Solver] = field(compare=False)
    settings_values: dict[str, Any] = field(compare=False, repr=False)
    skills: tuple[Skill, ...] = field(compare=False, repr=False)
    run_id: str = field(default_factory=lambda: uuid.uuid4().hex)


@dataclass(frozen=True)
class Solved:
    """What a worker sends back."""

    result: Result
    events: list[Event]
    files: dict[str, bytes]
    """Those that the code wrote, by their names."""


def prepare(spec: AgentSpec) -> None:
    """Make the run's agent, and raise an error if it cannot answer."""
    _agent(spec).prepare()


def solve(
    spec: AgentSpec,
    question: Question,
    attachments: dict[str, bytes],
    options: dict[str, Any],
    flag: StopFlag | None,
) -> Solved:
    """Answer a question, until `flag` is set. The `options` are further arguments of `Solver.solve`."""
    events: list[Event] = []
    stop = threading.Event()

    def pass_on_stop() -> None:
        if flag and not stop.is_set() and flag.is_set():
            stop.set()

    with workspace() as inputs, workspace() as outputs:
        question = replace(question, attachments=write_files(attachments, inputs))

        def answer() -> Result:
            return _agent(spec).solve(
                question, on_event=events.append, stop=stop, output_folder=outputs, **options
            )

        work = in_thread(answer)
        try:
            wait(work, check=pass_on_stop, interval=_FLAG_POLL_SECONDS)
        except BaseException:  # the worker or its scheduler is going, so nobody waits for the answer
            stop.set()
            raise
        result = work.result()
        files = {path.relative_to(outputs).as_posix(): path.read_bytes() for path in result.files}
    return Solved(result, events, files)


def write_files(files: dict[str, bytes], folder: Path) -> tuple[Path, ...]:
    """Write files that came from another machine, and return their paths. None can leave the folder."""
    paths = []
    for name, content in files.items():
        safe_parts = [safe_name(part) for part in name.split("/")]
        path = folder.joinpath(*safe_parts)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        paths.append(path)
    return tuple(paths)


@functools.lru_cache(maxsize=4)
def _agent(spec: AgentSpec) -> Solver:
    settings = settings_on_worker(spec.settings_values)
    # Only the run's machine knows what all the workers have spent, so it keeps the budgets.
    with finding.using(spec.skills):
        return spec.make_agent(settings.but(run_token_budget=None, run_cost_budget=None))
